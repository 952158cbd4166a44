// What the engine's stages hand to each other while they lex one chunk. See engine.h.

#pragma once

#include <stdalign.h>
#include <stdint.h>

// A mask is made in lanes of 64 bits, a bit for each byte. The lanes overlap, so that a plain shift
// tells what stands before or after a byte, and only the middle of each is kept.
enum {
    LOOK_BACK = 6,
    LOOK_AHEAD = 2,
    LANE_BYTES = 64 - LOOK_BACK - LOOK_AHEAD,
    MOST_LANES = 8, // In the vector of any instruction set.
};

enum {
    CHUNK_BYTES = 16 * MOST_LANES * LANE_BYTES,
    CHUNK_TOKENS = 2048,
    CHUNK_WINDOWS = 384,
    MASK_BYTES = CHUNK_BYTES / 8 + 2 * 64, // Stores and loads overshoot by less than a vector.
    NAME_GROUP = 64,                       // Kernels write tokens up to a multiple of this.
    NAME_READ_AHEAD = 8, // They read this many bytes from a token's start, however short it is.
};

// A bit for each byte of the chunk, as if it were all plain code.
struct chunk_masks {
    uint8_t starts[MASK_BYTES];
    uint8_t ends[MASK_BYTES]; // The byte after a token.
    uint8_t hard[MASK_BYTES];
    uint8_t quotes[MASK_BYTES];
    uint8_t other_quotes[MASK_BYTES];
    uint8_t comments[MASK_BYTES];
    uint8_t comment_stops[MASK_BYTES];
    uint8_t string_stops[MASK_BYTES];
};

// Where tokens truly start and end, in the 64 bytes from `offset` in the chunk. Windows may
// overlap. Taken in order, their bits alternate between a start and an end, and at one bit the end
// comes first.
struct token_window {
    uint64_t starts;
    uint64_t ends;
    uint64_t offset;
};

// A token that the scalar lexer read, by its place among the chunk's.
struct known_token {
    uint16_t index;
    uint16_t length;
    uint8_t kind;
};

struct token_arrays {
    uint32_t *start;
    uint32_t *length;
    uint8_t *kind;
};

struct engine_scratch {
    struct chunk_masks masks;
    struct token_window windows[CHUNK_WINDOWS];
    struct known_token known[CHUNK_TOKENS];
};
