// Text as a JSON string. Source has a character to escape every 25 bytes or so. Between two of
// them, a whole block is copied, and the next write covers what was too much.

#pragma once

#include <sys/param.h>

#include "column/kernels/block.h"
#include "column/kernels/kernels.h"

enum {
    QUOTE_STEP_BYTES = 16 << 10,
    LONGEST_ESCAPE = 6,
};

// The letter that follows the backslash, where JSON has one.
static const char escape_letters[256] = {
    ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
    ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\',
};

// Writes the character at `*text` that has no such letter, or else its first byte, and moves on.
__attribute__((noinline)) static char *quote_rare(char *out, const uint8_t **text) {
    const uint8_t *bytes = (*text)++;
    unsigned code = bytes[0];
    if (code == 0xc2 && bytes[1] >= 0x80 && bytes[1] < 0xa0) {
        code = bytes[1];
        *text += 1;
    } else if (code == 0xe2 && bytes[1] == 0x80 && (bytes[2] | 1) == 0xa9) {
        code = 0x2000 | (bytes[2] & 0x3f);
        *text += 2;
    } else if (code >= 0x80) {
        *out = (char)code;
        return out + 1;
    }
    out = mempcpy(out, "\\u", 2);
    for (int shift = 12; shift >= 0; shift -= 4) {
        *out++ = "0123456789abcdef"[code >> shift & 15];
    }
    return out;
}

BLOCK_FUNCTION void copy_block(char *out, const uint8_t *text) {
    struct block block = block_load(text);
    for (int i = 0; i < BLOCK_PARTS; i++) {
        memcpy(out + i * VECTOR_BYTES, &block.part[i], VECTOR_BYTES);
    }
}

// Quotes the `size` bytes, at most a block, at `*text`, where two blocks can be read. It moves
// `*text` on by that much, or to the end of a character that starts in them.
BLOCK_FUNCTION char *quote_block(char *out, const uint8_t **text, size_t size) {
    const uint8_t *first = *text;
    struct block block = block_load(first);
    struct block controls = block_or(block_between(block, 0, 0x1f), block_equal(block, 0x7f));
    struct block marks = block_or(block_equal(block, '"'), block_equal(block, '\\'));
    struct block leads = block_or(block_equal(block, 0xc2), block_equal(block, 0xe2));
    uint64_t stops = block_mask(block_or(controls, block_or(marks, leads)));
    const uint8_t *from = first;
    for (; stops; stops &= stops - 1) {
        const uint8_t *stop = first + __builtin_ctzll(stops);
        copy_block(out, from);
        out += stop - from;
        char letter = escape_letters[*stop];
        if (__builtin_expect(letter != 0, 1)) {
            *out++ = '\\';
            *out++ = letter;
            from = stop + 1;
        } else {
            const uint8_t *next = stop;
            out = quote_rare(out, &next);
            from = next;
        }
    }
    *text = MAX(from, first + size);
    copy_block(out, from);
    return out + (*text - from);
}

static void quote_json(struct buffer *out, const uint8_t *text, size_t size) {
    enum {
        READ_AHEAD = 2 * BLOCK_BYTES + 2,
    };
    const uint8_t *end = text + size;
    buffer_append(out, "\"", 1);
    while (text < end) {
        size_t step = MIN((size_t)(end - text), QUOTE_STEP_BYTES);
        char *next = buffer_reserve(out, (step + READ_AHEAD) * LONGEST_ESCAPE);
        if (!next) {
            return;
        }
        if (step >= READ_AHEAD) {
            for (const uint8_t *last = text + step - READ_AHEAD; text <= last;) {
                next = quote_block(next, &text, BLOCK_BYTES);
            }
        } else {
            uint8_t padded[2 * READ_AHEAD];
            memset(mempcpy(padded, text, step), ' ', READ_AHEAD);
            for (const uint8_t *at = padded; at < padded + step;) {
                next = quote_block(next, &at, MIN((size_t)(padded + step - at), BLOCK_BYTES));
            }
            text = end;
        }
        out->size = (size_t)(next - out->data);
    }
    buffer_append(out, "\"", 1);
}
