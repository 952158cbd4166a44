// The tables of the table-driven lexer: automaton_build.c fills them and automaton.c runs them.

#ifndef BENCH_AUTOMATON_H
#define BENCH_AUTOMATON_H

#include <stdint.h>

enum {
    MAX_STATES = 1024,
    DEAD = 0
};

// What to do about the longest match.
enum action {
    ACTION_NONE,
    ACTION_TOKEN,
    ACTION_SKIP,
    ACTION_OPEN_BRACE,
    ACTION_CLOSE_BRACE,
    ACTION_OPEN_STRING,
    ACTION_INTERPOLATE_NAME,
    ACTION_INTERPOLATE_CODE,
    ACTION_OPEN_COMMENT,
    ACTION_CLOSE_COMMENT,
};

struct automaton {
    uint16_t next[MAX_STATES][256];
    uint8_t action[MAX_STATES];
    uint16_t argument[MAX_STATES]; // A kind, or for ACTION_OPEN_STRING the state of its text.
    uint16_t states;
    uint16_t code, name, comment; // Start states.
    struct {
        uint8_t string, dollar, dollar_brace, script_tag, language_version;
        uint8_t line_comment, line_doc, block_comment, block_doc;
    } kinds;
};

extern struct automaton automaton;

#endif
