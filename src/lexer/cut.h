// The engine's second stage: from a chunk's masks to the windows that hold its tokens.

#pragma once

#include "lexer/scan.h"
#include "lexer/scratch.h"

#ifndef VECTOR_PREFIX_PARITY
#define VECTOR_PREFIX_PARITY prefix_parity
#endif

// Offsets count from the start of the chunk.
struct cutter {
    const struct chunk_masks *masks;
    struct token_window *first, *last; // The first holds nothing, and lies before the chunk.
    size_t size;                       // Cutting stops here,
    size_t most;                       // or within a window of having more tokens than this.
    size_t count;
};

// What is open at the end of a window.
struct cut_carries {
    uint64_t comment;      // 0 or 1.
    uint64_t string;       // All ones, or none.
    uint64_t other_string; // 0 or 1: that string is in the other quote.
};

// Bit i becomes the parity of bits 0 to i.
SCALAR uint64_t prefix_parity(uint64_t bits) {
#pragma GCC unroll 6
    for (int distance = 1; distance < 64; distance *= 2) {
        bits ^= bits << distance;
    }
    return bits;
}

SCALAR struct cutter cutter_of(struct engine_scratch *scratch, size_t size, size_t most) {
    scratch->windows[0] = (struct token_window){.offset = (uint64_t)-64};
    return (struct cutter){&scratch->masks, scratch->windows, scratch->windows, size, most, 0};
}

// Whether the masks agree that no token goes on across `at`.
SCALAR bool cutter_may_resume(const struct cutter *cutter, size_t at) {
    return (cutter->masks->starts[at / 8] | cutter->masks->ends[at / 8]) >> at % 8 & 1;
}

// Whether there may be no room for one more token, or no windows for the rest of the chunk.
SCALAR bool cutter_is_full(const struct cutter *cutter) {
    return cutter->count > cutter->most ||
           cutter->last - cutter->first > CHUNK_WINDOWS - CHUNK_BYTES / 64 - 8;
}

// Fills in the window at `offset`, leaving out the bytes that are not `live`. Returns its hard
// bytes.
SCALAR uint64_t cut_window(struct token_window *window, const struct chunk_masks *masks,
                           size_t offset, uint64_t live, struct cut_carries *open) {
    size_t at = offset / 8;
    // A borrow ripples from a comment's first byte to the line's end. One that starts in a string
    // counts too, and makes that string hard.
    uint64_t stops = load_eight(masks->comment_stops + at);
    uint64_t opens = (load_eight(masks->comments + at) & live) | open->comment;
    uint64_t comment = ((stops - opens) | opens) & ~stops;
    uint64_t after_comment = comment << 1 | open->comment;
    open->comment = comment >> 63;

    // A string has an odd count of quotes up to each byte, but for the closing quote.
    uint64_t quotes = load_eight(masks->quotes + at) & live & ~comment;
    uint64_t string = VECTOR_PREFIX_PARITY(quotes) ^ open->string;
    uint64_t after_string = string ^ quotes;
    open->string = (uint64_t)((int64_t)string >> 63);

    // A carry ripples from an opening quote of the other kind to where one should close it.
    uint64_t others = load_eight(masks->other_quotes + at) & quotes;
    uint64_t rippled = 0;
    open->other_string =
        __builtin_add_overflow(string, (others & string) | open->other_string, &rippled);
    uint64_t mismatched = (rippled ^ others) & ~string;

    uint64_t inside = after_string | (comment & after_comment);
    window->offset = offset;
    window->starts = load_eight(masks->starts + at) & live & ~inside;
    window->ends = (load_eight(masks->ends + at) & ~inside) | (after_comment & ~comment);
    return (load_eight(masks->hard + at) & live & ~(after_string | comment)) |
           (load_eight(masks->string_stops + at) & after_string) | mismatched;
}

// The bits up to `place`, and that one.
SCALAR uint64_t bits_through(unsigned place) {
    return (UINT64_C(2) << place) - 1;
}

SCALAR unsigned highest_bit(uint64_t bits) {
    return 63 - (unsigned)__builtin_clzll(bits);
}

// Cuts from `*at`, where the scalar lexer stands, up to the first hard byte, and returns its
// offset. Moves `*at` to where the scalar lexer is to go on: the start of the last token before or
// at that byte, which is not kept.
SCALAR size_t cut_plain(struct cutter *cutter, size_t *at) {
    struct token_window *window = cutter->last + 1;
    struct cut_carries open = {0};
    size_t offset = *at / 8 * 8;
    uint64_t first = UINT64_C(1) << *at % 8;
    uint64_t hard = cut_window(window, cutter->masks, offset, -first, &open);
    window->ends &= -first << 1;

    size_t count = cutter->count;
    while (!hard && offset + 64 < cutter->size) {
        size_t more = count + (size_t)__builtin_popcountll(window->starts);
        if (more > cutter->most) {
            break;
        }
        count = more;
        hard = cut_window(++window, cutter->masks, offset += 64, UINT64_MAX, &open);
    }
    // Any byte can be taken for a hard one.
    hard |= UINT64_C(1) << smaller(cutter->size - 1 - offset, 63);
    unsigned place = (unsigned)__builtin_ctzll(hard);
    window->starts &= bits_through(place);
    count += (size_t)__builtin_popcountll(window->starts);

    if (count > cutter->count) {
        while (!window->starts) {
            window--;
        }
        unsigned start = highest_bit(window->starts);
        window->starts ^= UINT64_C(1) << start;
        window->ends &= bits_through(start);
        *at = window->offset + start;
        cutter->last = window;
        cutter->count = count - 1;
    }
    return offset + place;
}

// Holds a place for a token of the scalar lexer's, as if it were one byte long.
SCALAR void cutter_add(struct cutter *cutter, size_t start) {
    struct token_window *window = cutter->last;
    size_t place = start - window->offset;
    if (place >= 63 || window->ends >> place > 1) { // The second is so after an empty token.
        *++window = (struct token_window){.offset = start};
        place = 0;
    }
    window->starts |= UINT64_C(1) << place;
    window->ends |= UINT64_C(2) << place;
    cutter->last = window;
    cutter->count++;
}

// Of the last `count` tokens, which are plain and stand before `next`: the end of the last that is
// no comment, or 0.
SCALAR size_t cutter_last_code_end(const struct cutter *cutter, size_t count, const uint8_t *text,
                                   size_t next) {
    const struct token_window *window = cutter->last;
    for (uint64_t starts = window->starts; count > 0; count--) {
        while (!starts) {
            starts = (--window)->starts;
        }
        size_t start = window->offset + highest_bit(starts);
        if (text[start] != '/') {
            while (text[next - 1] <= ' ') {
                next--;
            }
            return next;
        }
        starts ^= UINT64_C(1) << highest_bit(starts);
        next = start;
    }
    return 0;
}
