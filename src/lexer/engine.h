// The vector lexer, for every language and instruction set. Each of those compiles it over its own
// kernels, and a source goes through it in chunks of about 7 KB, in three stages:
//
// 1. Mark. A kernel turns bytes into bit planes, and the language's rules turn those into masks, as
// if
//    every byte were code. Nothing is carried from one lane to the next.
// 2. Cut. One pass over the masks, 64 bytes at a time, carves out line comments and one-line
// strings
//    and keeps the starts and ends of the tokens that are left. At a hard byte it backs up to the
//    start of that token and calls the language's scalar lexer. It goes on right after, with the
//    same masks, so a hard token costs only its own reading.
// 3. Name. A kernel turns the bits into offsets, and gives each token a kind by its first bytes and
// a
//    table of spellings. The lengths and kinds that the scalar lexer found are then put in.
//
// The scalar lexer keeps going while any level is open, as inside `${`. It also takes a source's
// first and last few bytes, so that no load passes either end.
//
// Time is linear. The scalar lexer always passes the byte at which cutting stopped, and reads again
// only the one token that holds it.

#pragma once

#include "lexer/cut.h"
#include "lexer/kernels.h"
#include "lexer/masks.h"
#include "lexer/scan.h"

enum {
    STEPS_AT_ONCE = 4 * MOST_LANES / MASK_LANES,
    SHORTEST_CHUNK = 32,
    LEAST_ROOM = 4 * NAME_GROUP, // With less, the scalar lexer does all.
};

// Stores the masks of `steps` steps, from the mask byte `offset` on.
typedef void mark_function(struct chunk_masks *masks, size_t offset, const struct planes *planes,
                           size_t steps);

struct engine_language {
    const struct kernels *kernels;
    mark_function *mark;
    scan_function *scan;
    const struct token_tables *tables;
    bool needs_previous_end;
};

VECTOR void mark_steps(struct chunk_masks *masks, size_t offset, const struct planes *planes,
                       size_t steps, rule_function *rules_of, store_kernel *store) {
    for (const struct planes *p = planes; p < planes + steps; p++, offset += STEP_BYTES / 8) {
        struct rule_masks rules = rules_of(p);
        mask joined = rules.joined | rules.stops;
        mask comment_stops = rules.line_ends | rules.stops;
        mask escaped = after(is(p, '\\')) & rules.quotes;
        store(masks->starts + offset, ~(joined | rules.spaces));
        store(masks->ends + offset, ~(joined | after(rules.spaces)));
        store(masks->hard + offset, rules.hard | rules.stops);
        store(masks->quotes + offset, rules.quotes);
        store(masks->other_quotes + offset, rules.other_quotes);
        store(masks->comments + offset, rules.comments);
        store(masks->comment_stops + offset, comment_stops);
        store(masks->string_stops + offset,
              comment_stops | rules.comments | escaped | rules.hard_in_strings);
    }
}

// Marks the first `size` bytes of `text`. The source has `left` from there on.
SCALAR void mark_chunk(struct chunk_masks *masks, const uint8_t *text, size_t size, size_t left,
                       const struct engine_language *language) {
    struct planes planes[STEPS_AT_ONCE];
    size_t steps = (size + STEP_BYTES - 1) / STEP_BYTES;
    size_t whole_steps = (left - LOOK_AHEAD) / STEP_BYTES;
    for (size_t first = 0; first < steps; first += STEPS_AT_ONCE) {
        size_t count = smaller(steps - first, STEPS_AT_ONCE);
        size_t whole = smaller(whole_steps - first, count);
        language->kernels->planes(planes, text + first * STEP_BYTES - LOOK_BACK, whole);
        if (whole < count) { // Only the last step can reach past the source.
            size_t offset = whole_steps * STEP_BYTES;
            uint8_t padded[STEP_READS];
            memcpy(padded, text + offset - LOOK_BACK, LOOK_BACK + left - offset);
            language->kernels->planes(planes + whole, padded, 1);
        }
        language->mark(masks, first * STEP_BYTES / 8, planes, count);
    }
}

SCALAR bool in_plain_code(const rf_lexer *lexer) {
    return (lexer->mode | lexer->depth) == 0;
}

SCALAR void append_token(struct token_arrays *out, const struct scan_state *scan, uint8_t kind) {
    *out->start++ = (uint32_t)(scan->token - scan->lexer->source);
    *out->length++ = (uint32_t)(scan->at - scan->token);
    *out->kind++ = kind;
}

// Lexes one chunk of `size` bytes, and then one token more. Returns false at the end of the source.
SCALAR bool lex_chunk(struct scan_state *scan, size_t size, struct token_arrays *out, size_t room,
                      const struct engine_language *language) {
    rf_lexer *lexer = scan->lexer;
    struct engine_scratch *scratch = &lexer->scratch;
    const uint8_t *text = scan->at;
    uint32_t base = (uint32_t)(text - lexer->source);
    mark_chunk(&scratch->masks, text, size, (size_t)(scan->end - text), language);

    struct cutter cutter = cutter_of(scratch, size, smaller(room, CHUNK_TOKENS) - 2 * NAME_GROUP);
    struct known_token *known = scratch->known;
    uint8_t kind = 0;
    size_t hard = 0;
    for (size_t at = 0;;) {
        if (at >= hard && in_plain_code(lexer) && cutter_may_resume(&cutter, at)) {
            size_t before = cutter.count;
            hard = cut_plain(&cutter, &at) + 1;
            if (language->needs_previous_end) {
                size_t end = cutter_last_code_end(&cutter, cutter.count - before, text, at);
                lexer->previous_end = end ? base + (uint32_t)end : lexer->previous_end;
            }
            scan->at = text + at;
        }
        kind = language->scan(scan);
        at = (size_t)(scan->at - text);
        if (at >= size || cutter_is_full(&cutter)) {
            break;
        }
        *known++ =
            (struct known_token){(uint16_t)cutter.count, (uint16_t)(scan->at - scan->token), kind};
        cutter_add(&cutter, (size_t)(scan->token - text));
    }

    size_t window_count = (size_t)(cutter.last - cutter.first);
    language->kernels->name(scratch->windows + 1, window_count, text, base, language->tables, out);
    struct token_arrays named = *out;
    for (const struct known_token *each = scratch->known; each < known; each++) {
        named.length[each->index] = each->length;
        named.kind[each->index] = each->kind;
    }
    *out = (struct token_arrays){named.start + cutter.count, named.length + cutter.count,
                                 named.kind + cutter.count};
    if (kind) {
        append_token(out, scan, kind);
    }
    return kind;
}

SCALAR size_t engine_next(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                          size_t capacity, const struct engine_language *language) {
    struct token_arrays out = {start, length, kind};
    struct scan_state scan = scan_state_of(lexer);
    for (size_t room = capacity; room > 0; room = capacity - (size_t)(out.kind - kind)) {
        size_t left = (size_t)(scan.end - scan.at);
        bool may_mark = capacity >= LEAST_ROOM && left >= NAME_READ_AHEAD + SHORTEST_CHUNK &&
                        scan.at - lexer->source >= LOOK_BACK;
        if (!may_mark) {
            uint8_t next = language->scan(&scan);
            if (!next) {
                break;
            }
            append_token(&out, &scan, next);
            continue;
        }
        if (room < CHUNK_TOKENS && room + 8 < capacity) {
            break; // The next call has room for a longer chunk.
        }
        // What is marked and not cut is wasted, so the chunk is no longer than is likely to fit.
        size_t size = smaller(smaller(left - NAME_READ_AHEAD, CHUNK_BYTES), 4 * room);
        if (!lex_chunk(&scan, size, &out, room, language)) {
            break;
        }
    }
    lexer->position = (uint32_t)(scan.at - lexer->source);
    return (size_t)(out.kind - kind);
}

// Defines NAME_lex(), for EACH_LEXER, over the includer's constant `kernels`.
#define DEFINE_VECTOR_LEXER(name, tables, needs_previous_end)                                      \
    static void name##_mark(struct chunk_masks *masks, size_t offset, const struct planes *planes, \
                            size_t steps) {                                                        \
        mark_steps(masks, offset, planes, steps, name##_rules, kernels.store);                     \
    }                                                                                              \
    static __attribute__((noinline)) uint8_t name##_scan_one(struct scan_state *scan) {            \
        return name##_scan(scan);                                                                  \
    }                                                                                              \
    static size_t name##_lex(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,    \
                             size_t capacity) {                                                    \
        static const struct engine_language language = {&kernels, name##_mark, name##_scan_one,    \
                                                        &(tables), needs_previous_end};            \
        return engine_next(lexer, start, length, kind, capacity, &language);                       \
    }
