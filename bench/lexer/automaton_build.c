// Builds the transition table of the table-driven lexer, one family of tokens at a time.

#include "automaton.h"
#include "peer.h"

#include <ctype.h>
#include <ringfeed/lexer.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"

struct automaton automaton;

static void accept(int state, enum action action, int argument) {
    automaton.action[state] = action;
    automaton.argument[state] = argument;
}

static int new_state(enum action action, int argument) {
    accept(++automaton.states, action, argument);
    return automaton.states;
}

static int new_token(const char *kind) {
    return new_state(ACTION_TOKEN, peer_kind(kind));
}

static int new_error(void) {
    return new_state(ACTION_TOKEN, RF_TOKEN_FIRST_ERROR);
}

static int on(int from, const char *bytes, int to) {
    for (; *bytes; bytes++) {
        automaton.next[from][(uint8_t)*bytes] = to;
    }
    return to;
}

static int on_all_but(int from, const char *bytes, int to) {
    for (int byte = 0; byte < 256; byte++) {
        if (byte == 0 || !strchr(bytes, byte)) {
            automaton.next[from][byte] = to;
        }
    }
    return to;
}

// The state after `text`. Where its path would enter `shared`, it gets a copy of that state.
static int spell(int state, const char *text, int shared) {
    for (; *text; text++) {
        uint16_t *next = &automaton.next[state][(uint8_t)*text];
        if (*next == shared) {
            *next = new_state(automaton.action[shared], automaton.argument[shared]);
            memcpy(automaton.next[*next], automaton.next[shared], sizeof automaton.next[0]);
        }
        state = *next;
    }
    return state;
}

static void add_words(int start, const char *first, const char *rest) {
    int identifier = on(start, first, new_token("IDENTIFIER"));
    on(identifier, rest, identifier);
    for (int kind = 0; kind < RF_TOKEN_FIRST_ERROR; kind++) {
        const char *text = peer_fixed_text(kind);
        if (text && isalpha(text[0])) {
            accept(spell(start, text, identifier), ACTION_TOKEN, kind);
        }
    }
}

static void add_operators(int code) {
    for (int kind = 0; kind < RF_TOKEN_FIRST_ERROR; kind++) {
        const char *text = peer_fixed_text(kind);
        if (text && !isalpha(text[0])) {
            accept(spell(code, text, DEAD), ACTION_TOKEN, kind);
        }
    }
    automaton.action[spell(code, "{", DEAD)] = ACTION_OPEN_BRACE;
    automaton.action[spell(code, "}", DEAD)] = ACTION_CLOSE_BRACE;
    on(spell(code, "==", DEAD), "=", new_error());
    on(spell(code, "!=", DEAD), "=", new_error());
}

// A run of digits has two states: before its number's first separator, and after.
struct run {
    int state[2];
};

static struct run add_run(const char *digits, const char *plain, const char *separated) {
    struct run run = {{new_token(plain), new_token(separated)}};
    int separator = new_error();
    on(separator, "_", separator);
    on(separator, digits, run.state[1]);
    for (int i = 0; i < 2; i++) {
        on(run.state[i], digits, run.state[i]);
        on(run.state[i], "_", separator);
    }
    return run;
}

static void add_numbers(int code) {
    struct run whole = add_run(DIGITS, "INT", "INT_WITH_SEPARATORS");
    struct run fraction = add_run(DIGITS, "DOUBLE", "DOUBLE_WITH_SEPARATORS");
    struct run exponent = add_run(DIGITS, "DOUBLE", "DOUBLE_WITH_SEPARATORS");
    struct run hex = add_run(DIGITS "abcdefABCDEF", "HEXADECIMAL", "HEXADECIMAL_WITH_SEPARATORS");
    for (int i = 0; i < 2; i++) {
        on(on(whole.state[i], ".", new_state(ACTION_NONE, 0)), DIGITS, fraction.state[i]);
        int letter = on(whole.state[i], "eE", new_error());
        on(fraction.state[i], "eE", letter);
        on(letter, DIGITS, exponent.state[i]);
        on(on(letter, "+-", new_error()), DIGITS, exponent.state[i]);
    }
    on(code, DIGITS, whole.state[0]);
    on(spell(code, ".", DEAD), DIGITS, fraction.state[0]);
    int prefix = on(spell(code, "0", whole.state[0]), "xX", new_error());
    on(prefix, DIGITS "abcdefABCDEF", hex.state[0]);
}

static void add_comments(int code) {
    int slashes = on(spell(code, "/", DEAD), "/", new_token("SINGLE_LINE_COMMENT"));
    int line = on_all_but(slashes, "\n\r", new_token("SINGLE_LINE_COMMENT"));
    on_all_but(line, "\n\r", line);
    int doc = on(slashes, "/", new_token("SINGLE_LINE_DOC_COMMENT"));
    on_all_but(doc, "\n\r", doc);

    // Inside a block comment, a match runs to the next opener or closer.
    int opener = on(spell(code, "/", DEAD), "*", new_state(ACTION_OPEN_COMMENT, 0));
    int text = automaton.comment = new_state(ACTION_NONE, 0);
    int slash = new_state(ACTION_NONE, 0);
    int star = new_state(ACTION_NONE, 0);
    for (int state = text; state <= star; state++) {
        on_all_but(state, "", text);
        on(state, "/", slash);
        on(state, "*", star);
    }
    on(slash, "*", opener);
    on(star, "/", new_state(ACTION_CLOSE_COMMENT, 0));
}

// `opener` is one quote or three. A match in the text runs to the closer or an interpolation.
static void add_string(int code, const char *opener, bool raw) {
    int quotes = (int)strlen(opener);
    const char *line_ends = quotes == 1 ? "\n\r" : "";
    int escape = new_state(ACTION_NONE, 0);
    int dollar = new_state(ACTION_NONE, 0);
    on(dollar, LETTERS, new_state(ACTION_INTERPOLATE_NAME, 0));
    on(dollar, "{", new_state(ACTION_INTERPOLATE_CODE, 0));

    int text = on_all_but(escape, line_ends, new_state(ACTION_NONE, 0));
    int state = text;
    for (int seen = 0; seen < quotes; seen++) {
        on_all_but(state, line_ends, text);
        if (!raw) {
            on(state, "\\", escape);
            on(state, "$", dollar);
        }
        state = on(state, opener, new_state(ACTION_NONE, 0));
    }
    accept(state, ACTION_TOKEN, automaton.kinds.string);
    accept(spell(spell(code, raw ? "r" : "", DEAD), opener, DEAD), ACTION_OPEN_STRING, text);
}

void automaton_build(void) {
    automaton.kinds.string = peer_kind("STRING");
    automaton.kinds.dollar = peer_kind("$");
    automaton.kinds.dollar_brace = peer_kind("${");
    automaton.kinds.script_tag = peer_kind("SCRIPT_TAG");
    automaton.kinds.language_version = peer_kind("LANGUAGE_VERSION");
    automaton.kinds.line_comment = peer_kind("SINGLE_LINE_COMMENT");
    automaton.kinds.line_doc = peer_kind("SINGLE_LINE_DOC_COMMENT");
    automaton.kinds.block_comment = peer_kind("MULTI_LINE_COMMENT");
    automaton.kinds.block_doc = peer_kind("MULTI_LINE_DOC_COMMENT");

    int code = automaton.code = new_state(ACTION_NONE, 0);
    int space = on(code, " \t\n\r", new_state(ACTION_SKIP, 0));
    on(space, " \t\n\r", space);
    add_words(code, LETTERS "$", LETTERS DIGITS "$");
    add_operators(code);
    add_numbers(code);
    add_comments(code);
    const char *openers[] = {"'", "\"", "'''", "\"\"\""};
    for (size_t i = 0; i < sizeof openers / sizeof *openers; i++) {
        add_string(code, openers[i], false);
        add_string(code, openers[i], true);
    }
    automaton.name = new_state(ACTION_NONE, 0);
    add_words(automaton.name, LETTERS, LETTERS DIGITS);
}
