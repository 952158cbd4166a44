// The loops that touch every byte of a file. Each is written once, in the headers beside this one,
// over the few operations of block.h, and is compiled for each instruction set. All give the same
// results, and none reads outside the bytes that it is given.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "ringfeed/columns.h"

enum {
    KERNEL_HASH_SIZE = 16,
    KERNEL_TOKENS = 4096,         // Lexed at once.
    KERNEL_SLACK = 16,            // How far past their counts the kernels use their arrays.
    KERNEL_LINES = 1024,          // Listed at once.
    QUOTE_ROOM_BYTES = 100 << 10, // The most that quote_json() reserves at a time.
    SKETCH_STEP_BYTES = 4096,
    SKETCH_SHINGLES = 4096,
    SKETCH_SHINGLE_WORDS = 5,
};

struct text_measures {
    uint64_t lines, longest_line;
};

struct lexed_run {
    size_t count;
    uint32_t start[KERNEL_TOKENS + KERNEL_SLACK];
    uint32_t length[KERNEL_TOKENS];
    uint8_t kind[KERNEL_TOKENS + KERNEL_SLACK];
};

// What has touched a line.
enum line_mark {
    LINE_COMMENT = 1,
    LINE_CODE = 2,
};

// Counts a file's lines by the tokens that touch them. line_counter_start() readies it.
struct line_counter {
    const uint8_t *text;
    uint32_t size;
    const uint8_t *marks; // For each kind, its enum line_mark.
    uint32_t code, comment;
    unsigned open_marks; // Of the line in which the last run ended. It is not counted yet.

    uint32_t listed_bytes;
    size_t next, count;
    uint32_t line_ends[KERNEL_LINES + 64 + KERNEL_SLACK]; // Each just past its LF.
    uint32_t token_ends[KERNEL_TOKENS + KERNEL_SLACK];
};

// What sketching works in. sketcher_init() readies it for any number of files.
struct sketcher {
    uint32_t multipliers[RF_MINHASH_VALUES];
    uint64_t bins[RF_MINHASH_VALUES];
    uint32_t stand_ins[RF_MINHASH_VALUES]; // For the bins into which no shingle falls.
    uint32_t edges[SKETCH_STEP_BYTES + 2 + KERNEL_SLACK];
    uint64_t words[SKETCH_SHINGLE_WORDS + SKETCH_STEP_BYTES / 2 + 1];
    uint64_t shingles[SKETCH_SHINGLES + SKETCH_STEP_BYTES / 2 + 1];
};

struct kernel_set {
    // XXH3-128, with its most significant byte first.
    void (*hash)(const uint8_t *data, size_t size, uint8_t hash[KERNEL_HASH_SIZE]);
    void (*seeded_hash)(const uint8_t *data, size_t size, uint64_t seed,
                        uint8_t hash[KERNEL_HASH_SIZE]);

    // Returns false if the bytes hold a NUL or are not UTF-8.
    bool (*measure_text)(const uint8_t *text, size_t size, struct text_measures *measures);

    uint64_t (*count_alphanumeric)(const uint8_t *data, size_t size);

    // Takes the next tokens of the counter's file, and overwrites what lies past them in `run`.
    void (*count_lines)(struct line_counter *counter, struct lexed_run *run);

    // Returns false if the text has too few words for one shingle.
    bool (*sketch)(struct sketcher *sketcher, const uint8_t *text, size_t size,
                   uint16_t sketch[RF_MINHASH_VALUES]);

    unsigned (*count_equal)(const uint16_t left[RF_MINHASH_VALUES],
                            const uint16_t right[RF_MINHASH_VALUES]);

    // Appends UTF-8 as a JSON string, with its quotes. Control characters are escaped, and so are
    // U+2028 and U+2029, at which some readers end a line.
    void (*quote_json)(struct buffer *out, const uint8_t *text, size_t size);
};

extern const struct kernel_set kernels_portable, kernels_avx2, kernels_neon;

// The fastest that run here.
const struct kernel_set *kernels_best(void);

// `size` is below UINT32_MAX.
void line_counter_start(struct line_counter *counter, const uint8_t *text, uint32_t size,
                        const uint8_t marks[256]);

// Counts the last line, after the last run.
void line_counter_finish(struct line_counter *counter);

void sketcher_init(struct sketcher *sketcher);
