// Whether bytes are text, and how long its lines are.

#pragma once

#include <sys/param.h>

#include "base/bom.h"
#include "column/kernels/block.h"
#include "column/kernels/kernels.h"

struct text_scan {
    uint64_t column; // The characters of the open line.
    uint64_t longest;
    uint64_t owed; // The continuation bytes with which the next block must start.
};

BLOCK_FUNCTION uint64_t mask_between(struct block block, uint8_t first, uint8_t last) {
    return block_mask(block_between(block, first, last));
}

// Four first bytes allow only some second ones, lest a character be overlong, a surrogate, or past
// U+10FFFF. `before` is the byte before the block.
BLOCK_FUNCTION uint64_t bytes_after(struct block block, uint8_t before, uint8_t first) {
    return block_mask(block_equal(block, first)) << 1 | (before == first);
}

static bool is_utf8(struct block block, uint8_t before, uint64_t continuations, uint64_t *owed) {
    uint64_t two = mask_between(block, 0xc2, 0xf4);
    uint64_t three = mask_between(block, 0xe0, 0xf4);
    uint64_t four = mask_between(block, 0xf0, 0xf4);
    uint64_t below_90 = mask_between(block, 0x80, 0x8f);
    uint64_t below_a0 = mask_between(block, 0x80, 0x9f);
    uint64_t wrong = (mask_between(block, 0xc0, 0x00) & ~two) |
                     (continuations ^ (*owed | two << 1 | three << 2 | four << 3)) |
                     (bytes_after(block, before, 0xe0) & below_a0) |
                     (bytes_after(block, before, 0xed) & ~below_a0) |
                     (bytes_after(block, before, 0xf0) & below_90) |
                     (bytes_after(block, before, 0xf4) & ~below_90);
    *owed = two >> 63 | three >> 62 | four >> 61;
    return wrong == 0;
}

// `characters` are the first bytes of the characters of the block at `at`.
static void measure_each_line(struct text_scan *scan, const uint8_t *text, size_t at,
                              uint64_t line_feeds, uint64_t characters) {
    for (; line_feeds; line_feeds &= line_feeds - 1) {
        uint64_t through = line_feeds ^ (line_feeds - 1);
        uint64_t length = scan->column + __builtin_popcountll(characters & through) - 1;
        length -= length > 0 && text[at + __builtin_ctzll(line_feeds) - 1] == '\r';
        scan->longest = MAX(scan->longest, length);
        scan->column = 0;
        characters &= ~through;
    }
    scan->column += __builtin_popcountll(characters);
}

static bool measure_text(const uint8_t *text, size_t size, struct text_measures *measures) {
    size_t mark = bom_size(text, size);
    text += mark;
    size -= mark;
    struct text_scan scan = {0};
    uint64_t lines = 0;
    size_t at = 0;
    for (; at < size; at += BLOCK_BYTES) {
        struct block block = block_at(text, size, at);
        uint64_t line_feeds = block_mask(block_equal(block, '\n'));
        lines += __builtin_popcountll(line_feeds);
        if (__builtin_expect((mask_between(block, 0x80, 0x00) | scan.owed) != 0, 0)) {
            uint64_t continuations = mask_between(block, 0x80, 0xbf);
            if (!is_utf8(block, at > 0 ? text[at - 1] : 0, continuations, &scan.owed)) {
                return false;
            }
            measure_each_line(&scan, text, at, line_feeds, ~continuations);
            continue;
        }
        // Once some line is as long as a block, only a block's first line can be the longest.
        uint64_t first_line = scan.column + lowest_bit(line_feeds);
        if (__builtin_expect(MAX(first_line, BLOCK_BYTES - 2) > scan.longest, 0)) {
            measure_each_line(&scan, text, at, line_feeds, UINT64_MAX);
        } else {
            uint64_t goes_on = -(uint64_t)(line_feeds == 0);
            scan.column = ((scan.column + 1) & goes_on) + __builtin_clzll(line_feeds | 1);
        }
    }
    measures->lines = lines + (size > 0 && text[size - 1] != '\n');
    measures->longest_line = MAX(scan.longest, scan.column - (at - size));
    return scan.owed == 0;
}

static uint64_t count_alphanumeric(const uint8_t *data, size_t size) {
    uint64_t count = 0;
    for (size_t at = 0; at < size; at += BLOCK_BYTES) {
        count += __builtin_popcountll(block_mask(block_alphanumeric(block_at(data, size, at))));
    }
    return count;
}
