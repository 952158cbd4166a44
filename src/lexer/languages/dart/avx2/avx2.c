// The AVX2 lexer.
//
// Nearly all of a Dart file is plain code: words, simple numbers, operators of one or two bytes,
// line comments, and one-line strings with no interpolation. A run of that goes through
// three stages: bit masks mark where its tokens lie (mark.c), the marks become a list of
// offsets (list.c), and the tokens get their kinds in groups (name.c).
//
// Everything else is "hard". The masks only have to notice the first hard byte: the run ends just
// before it, the scalar rules take the tokens up to and over it, and a new run starts there with no
// carries. The last bytes of a source are scalar too, so that no load passes its end.
//
// Time is linear: the scalar rules always pass the byte at which a run stopped, so the next run
// looks again at no more than one step.

#include "lexer/languages/dart/avx2/avx2.h"

#include "lexer/isa/avx2/skips.h"

#include "lexer/languages/dart/scalar.h"

enum {
    SHORTEST_RUN = READ_AHEAD + 16, // Fewer bytes left than this go to the scalar rules.
    GOOD_RUN = 128,                 // A shorter run costs more than it saves.
    MOST_PATIENCE = 1024,
};

struct token_output {
    uint32_t *start;
    uint32_t *length;
    uint8_t *kind;
    size_t count;
    size_t capacity;
};

static bool in_plain_code(const rf_lexer *lexer) {
    return lexer->mode == MODE_CODE && lexer->depth == 0;
}

// Returns the offset that the scalar rules must pass before the next run.
static size_t take_run(rf_lexer *lexer, struct token_output *out, uint8_t quote) {
    uint32_t base = lexer->position;
    size_t left = lexer->size - base;
    size_t room = (out->capacity - out->count) / GROUP * GROUP;
    if (left < SHORTEST_RUN || room == 0) {
        return lexer->size;
    }
    size_t most = smaller(room, RUN_TOKENS);
    struct marks marks;
    struct token_run run;
    run.text = lexer->source + base;
    lexer_avx2_mark(&marks, run.text, left, most, quote);
    lexer_avx2_list(&run, &marks, most);
    lexer_avx2_name(&run, base, out->start + out->count, out->length + out->count,
                    out->kind + out->count);
    out->count += run.count;
    lexer->position = base + (uint32_t)run.resume;
    return base + run.hard;
}

// Takes tokens until it is past `hard` and in plain code. Returns false if the source or the room
// ended first.
static bool take_scalar(rf_lexer *lexer, struct token_output *out, size_t hard) {
    const uint8_t *source = lexer->source;
    struct scan_state scan = scan_state_of(lexer);
    struct token_output o = *out;
    bool passed = false;
    while (!passed && o.count < o.capacity) {
        uint8_t kind = dart_scan(&scan);
        if (!kind) {
            break;
        }
        o.start[o.count] = (uint32_t)(scan.token - source);
        o.length[o.count] = (uint32_t)(scan.at - scan.token);
        o.kind[o.count++] = kind;
        passed = (size_t)(scan.at - source) > hard && in_plain_code(lexer);
    }
    out->count = o.count;
    lexer->position = (uint32_t)(scan.at - source);
    return passed;
}

size_t lexer_avx2_next(rf_lexer *lexer, uint32_t *start, uint32_t *length, uint8_t *kind,
                       size_t capacity) {
    struct token_output out = {start, length, kind, 0, capacity};
    // The masks know one kind of quote, and the other is hard. A file mostly keeps to one.
    uint8_t quote = '\'';
    // Where hard bytes crowd, as in a table of hexadecimals, the scalar rules go on for longer.
    size_t patience = 0;
    for (;;) {
        size_t from = lexer->position;
        size_t hard = in_plain_code(lexer) ? take_run(lexer, &out, quote) : from;
        if (hard < lexer->size && lexer_classes[lexer->source[hard]] & CLASS_QUOTE) {
            quote = lexer->source[hard];
        }
        patience = hard - from < GOOD_RUN ? smaller(2 * patience + 4, MOST_PATIENCE) : 0;
        if (!take_scalar(lexer, &out, hard + patience) || capacity - out.count < GROUP) {
            return out.count;
        }
    }
}
