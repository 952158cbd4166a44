// A plain table-driven Dart lexer: one look-up a byte, and the longest match wins.

#include "automaton.h"
#include "peer.h"

#include <ringfeed/lexer.h>

struct scan {
    const uint8_t *data;
    size_t size;
    size_t cursor;
    struct token_arrays tokens;
    size_t count;
    long braces;
    size_t nesting;
    struct interpolation {
        long braces;
        int text_state;
    } *outer;
};

// Moves past the longest match, and returns its state. Without one, moves past the byte that
// ended the attempt, and returns DEAD.
static inline int match(struct scan *scan, int state) {
    int accepted = DEAD;
    size_t next = scan->cursor;
    size_t end = next;
    while (next < scan->size && (state = automaton.next[state][scan->data[next++]]) != DEAD) {
        if (automaton.action[state] != ACTION_NONE) {
            accepted = state;
            end = next;
        }
    }
    scan->cursor = accepted == DEAD ? next : end;
    return accepted;
}

static inline void emit(struct scan *scan, size_t start, size_t end, uint8_t kind) {
    scan->tokens.start[scan->count] = start;
    scan->tokens.length[scan->count] = end - start;
    scan->tokens.kind[scan->count++] = kind;
}

// Lexes from inside a string's text to its end, or to the code of an interpolation.
static inline void lex_string(struct scan *scan, size_t start, int text_state) {
    int state;
    while (automaton.action[state = match(scan, text_state)] == ACTION_INTERPOLATE_NAME) {
        size_t name = --scan->cursor;
        emit(scan, start, name - 1, automaton.kinds.string);
        emit(scan, name - 1, name, automaton.kinds.dollar);
        state = match(scan, automaton.name);
        emit(scan, name, scan->cursor, automaton.argument[state]);
        start = scan->cursor;
    }
    if (automaton.action[state] == ACTION_TOKEN) {
        emit(scan, start, scan->cursor, automaton.kinds.string);
    } else if (state == DEAD || scan->nesting == PEER_MAX_NESTING) {
        emit(scan, start, scan->cursor, RF_TOKEN_FIRST_ERROR);
    } else {
        emit(scan, start, scan->cursor - 2, automaton.kinds.string);
        emit(scan, scan->cursor - 2, scan->cursor, automaton.kinds.dollar_brace);
        scan->outer[scan->nesting++] = (struct interpolation){scan->braces, text_state};
        scan->braces = 0;
    }
}

static inline void lex_block_comment(struct scan *scan, size_t start) {
    uint8_t kind =
        scan->data[scan->cursor] == '*' ? automaton.kinds.block_doc : automaton.kinds.block_comment;
    for (size_t depth = 1; depth > 0;) {
        int state = match(scan, automaton.comment);
        if (state == DEAD) {
            kind = RF_TOKEN_FIRST_ERROR;
            break;
        }
        depth += automaton.action[state] == ACTION_OPEN_COMMENT ? 1 : -1;
    }
    emit(scan, start, scan->cursor, kind);
}

static inline void lex_token(struct scan *scan) {
    size_t start = scan->cursor;
    int state = match(scan, automaton.code);
    switch (automaton.action[state]) {
    case ACTION_SKIP:
        break;
    case ACTION_OPEN_BRACE:
        scan->braces++;
        // fall through
    case ACTION_TOKEN:
        emit(scan, start, scan->cursor, automaton.argument[state]);
        break;
    case ACTION_CLOSE_BRACE:
        emit(scan, start, scan->cursor, automaton.argument[state]);
        if (scan->braces-- <= 0 && scan->nesting > 0) {
            struct interpolation outer = scan->outer[--scan->nesting];
            scan->braces = outer.braces;
            lex_string(scan, scan->cursor, outer.text_state);
        }
        break;
    case ACTION_OPEN_STRING:
        lex_string(scan, start, automaton.argument[state]);
        break;
    case ACTION_OPEN_COMMENT:
        lex_block_comment(scan, start);
        break;
    default:
        emit(scan, start, scan->cursor, RF_TOKEN_FIRST_ERROR);
    }
}

static void mark_language_versions(const uint8_t *data, const struct token_arrays *tokens,
                                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint8_t kind = tokens->kind[i];
        if (kind == automaton.kinds.line_comment) {
            if (peer_is_language_version(data + tokens->start[i], tokens->length[i])) {
                tokens->kind[i] = automaton.kinds.language_version;
            }
        } else if (kind != automaton.kinds.script_tag && kind != automaton.kinds.line_doc &&
                   kind != automaton.kinds.block_comment && kind != automaton.kinds.block_doc) {
            return;
        }
    }
}

// Flattened, so that the scan's fields can live in registers.
__attribute__((flatten)) size_t automaton_lex(const struct source *source,
                                              const struct token_arrays *tokens) {
    struct interpolation outer[PEER_MAX_NESTING];
    struct scan scan = {
        .data = source->data, .size = source->size, .tokens = *tokens, .outer = outer};
    scan.cursor = peer_script_tag_length(source);
    if (scan.cursor > 0) {
        emit(&scan, 0, scan.cursor, automaton.kinds.script_tag);
    }
    scan.cursor += peer_bom_length(source);
    while (scan.cursor < scan.size) {
        lex_token(&scan);
    }
    if (scan.nesting > 0) {
        emit(&scan, scan.size, scan.size, RF_TOKEN_FIRST_ERROR);
    }
    mark_language_versions(scan.data, tokens, scan.count);
    return scan.count;
}
