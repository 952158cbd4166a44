// The last step of naming on x86-64: looking up the tokens that may be keywords or long operators.

#pragma once

#include <immintrin.h>

#include "lexer/scratch.h"
#include "lexer/token_tables.h"

// `a == b ? yes : no`, for a choice that no processor predicts. GCC would make it a branch.
static inline uint64_t choose_if_equal(uint64_t a, uint64_t b, uint64_t yes, uint64_t no) {
    __asm__("cmp %1, %2; cmovne %3, %0" : "+r"(yes) : "r"(a), "r"(b), "r"(no) : "cc");
    return yes;
}

// `candidates` has a word for each 64 of the `count` tokens, whose starts count from `source`.
static inline void look_up_spellings(const uint64_t *candidates, size_t count,
                                     const uint8_t *source, const struct token_tables *tables,
                                     struct token_arrays out) {
    uint64_t multiplier = tables->multiplier;
    for (size_t first = 0; first < count; first += 64) {
        for (uint64_t bits = *candidates++; bits; bits &= bits - 1) {
            size_t i = first + _tzcnt_u64(bits);
            const uint8_t *token = source + out.start[i];
            uint32_t length = out.length[i];
            if (__builtin_expect(length > 8, 0)) {
                uint8_t kind = long_spelling_kind(tables, token, length);
                out.kind[i] = kind ? kind : out.kind[i];
                continue;
            }
            uint64_t head = _bzhi_u64(load_eight(token), 8 * length);
            uint8_t kind = tables->slots[head * multiplier >> (64 - SPELLING_BITS)];
            out.kind[i] = (uint8_t)choose_if_equal(head, tables->heads[kind], kind, out.kind[i]);
        }
    }
}
