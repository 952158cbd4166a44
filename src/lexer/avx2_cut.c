// Finds where tokens start and end, 64 bytes at a time, with no branch that depends on a token.
//
// Bit i of a mask speaks of byte i of the block. Every rule looks back and never ahead, so a few
// carries are all that one block needs from the one before.

#include <stdbool.h>

#include "lexer/avx2.h"

// What each byte is, whether it stands in code, a string or a comment.
struct masks {
    uint64_t word; // With digits.
    uint64_t digit;
    uint64_t space;
    uint64_t line_end;
    uint64_t quote;
    uint64_t stop;    // Cannot be in a plain string: a line end, `$` or a backslash.
    uint64_t slashes; // The second of two.
    uint64_t joined;  // Makes an operator, or two quotes, with the byte before.
    uint64_t odd;     // Unless joined or white space, code that these rules do not cover.
};

// The previous 32 bytes.
struct behind {
    __m256i bytes;
    __m256i left;
};

// What the last byte of the previous block was.
struct carries {
    uint64_t word, token, joined;
    uint64_t in_string; // All ones or none.
    uint64_t in_comment, in_number;
};

struct cuts {
    uint64_t starts;
    uint64_t ends; // The first byte after a token.
    uint64_t hard; // From the first of these on, the other two may be wrong.
};

enum {
    FIRST_JOINED_PAIR = 1 << 3, // The bits of a pair below this one are the hard pairs.
};

VECTOR __m256i shift_in(__m256i bytes, __m256i before) {
    return _mm256_alignr_epi8(bytes, _mm256_permute2x128_si256(before, bytes, 0x21), 15);
}

VECTOR uint64_t top_bits(__m256i bytes) {
    return (uint32_t)_mm256_movemask_epi8(bytes);
}

VECTOR struct masks classify_half(const uint8_t *text, struct behind *behind, __m256i quote) {
    const struct avx2_tables *t = &lexer_avx2_tables;
    __m256i bytes = load(text);
    __m256i high = high_nibbles(bytes);
    __m256i word = word_classes(bytes, high);
    __m256i left = look_up(t->left_low, bytes) & look_up(t->left_high, high);
    __m256i right = look_up(t->right_low, bytes) & look_up(t->right_high, high);
    __m256i pair = shift_in(left, behind->left) & right;
    __m256i repeated = equal(shift_in(bytes, behind->bytes), bytes);
    *behind = (struct behind){bytes, left};

    // Adding 2 makes `~` and DEL negative, as bytes that are not ASCII are.
    __m256i unprintable = _mm256_cmpgt_epi8(splat(' ' + 2), _mm256_add_epi8(bytes, splat(2)));
    __m256i other_quote = equal(bytes, quote ^ splat('\'' ^ '"'));
    __m256i doubled = repeated & is_member(t->doubled, bytes);
    return (struct masks){
        .word = top_bits(at_least(word, 1)),
        .digit = top_bits(word),
        .space = top_bits(is_member(t->space, bytes)),
        .line_end = top_bits(is_member(t->line_end, bytes)),
        .quote = top_bits(equal(bytes, quote)),
        .stop = top_bits(is_member(t->stop, bytes)),
        .slashes = top_bits(repeated & equal(bytes, splat('/'))),
        .joined = top_bits(at_least(pair, FIRST_JOINED_PAIR) | doubled),
        .odd = top_bits(at_least(pair, 1) | unprintable | other_quote),
    };
}

VECTOR struct masks classify(const uint8_t *text, struct behind *behind, __m256i quote) {
    struct masks low = classify_half(text, behind, quote);
    struct masks high = classify_half(text + BLOCK / 2, behind, quote);
    return (struct masks){
        .word = low.word | high.word << 32,
        .digit = low.digit | high.digit << 32,
        .space = low.space | high.space << 32,
        .line_end = low.line_end | high.line_end << 32,
        .quote = low.quote | high.quote << 32,
        .stop = low.stop | high.stop << 32,
        .slashes = low.slashes | high.slashes << 32,
        .joined = low.joined | high.joined << 32,
        .odd = low.odd | high.odd << 32,
    };
}

// The bytes that follow one in `mask`.
VECTOR uint64_t after(uint64_t mask, uint64_t *carry) {
    uint64_t shifted = 2 * mask + *carry;
    *carry = mask >> 63;
    return shifted;
}

// Bit i is the parity of bits 0 to i.
VECTOR uint64_t prefix_xor(uint64_t mask) {
    __m128i bits = _mm_cvtsi64_si128((long long)mask);
    return (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(bits, _mm_set1_epi8(-1), 0));
}

VECTOR struct cuts cut_block(const struct masks *m, struct carries *carry) {
    // A borrow ripples from a line's first `//` to its end. That takes the slashes for a comment
    // even in a string, which is then hard.
    uint64_t opened = m->slashes | carry->in_comment;
    uint64_t comment = ((m->line_end - opened) | opened) & ~m->line_end;
    carry->in_comment = comment >> 63;

    uint64_t quote = m->quote & ~comment;
    uint64_t in_string = prefix_xor(quote) ^ carry->in_string;
    carry->in_string = (uint64_t)((int64_t)in_string >> 63);
    uint64_t string = in_string ^ quote; // With its closing quote, less its opening one.

    uint64_t body = string | comment;
    uint64_t after_word = after(m->word, &carry->word);
    uint64_t continues = body | m->joined | (m->word & after_word);
    uint64_t starts = ~(m->space | continues);
    uint64_t ends = after(starts | continues, &carry->token) & ~continues;

    // A carry ripples from a number's first digit to the byte after its last.
    uint64_t number = m->digit + ((m->digit & starts) | carry->in_number);
    carry->in_number = (m->digit & ~number) >> 63;

    uint64_t hard = m->odd & ~(m->space | m->joined);
    hard |= m->joined & after(m->joined, &carry->joined); // An operator of three bytes.
    hard |= number & ~m->digit & m->word;                 // 0x1, 1e3, 1_000
    hard |= quote & (after_word | m->joined);             // r' and '''
    return (struct cuts){starts, ends, (hard & ~body) | (string & (m->stop | comment))};
}

// Keeps the tokens that nothing from `hard` on can change. A token's extent depends on at most the
// two bytes after it, as in `1.5`.
static void close_run(struct run *run, size_t started, size_t ended, size_t hard, size_t most) {
    size_t count = ended < most ? ended : most;
    while (count > 0 && run->ends[count - 1] + 2U > hard) {
        count--;
    }
    run->count = count;
    run->resume = count < started ? run->starts[count] : hard;
    run->hard = count == most ? run->resume : hard;
}

void lexer_avx2_cut(struct run *run, size_t size, size_t most, uint8_t quote) {
    const uint8_t *text = run->text;
    __m256i quotes = splat(quote);
    struct behind behind = {0};
    struct carries carries = {0};
    uint16_t *starts = run->starts;
    uint16_t *ends = run->ends;
    __m128i base = _mm_setzero_si128();
    size_t offset = 0;
    do {
        __builtin_prefetch(text + offset + 1024);
        struct masks masks = classify(text + offset, &behind, quotes);
        struct cuts cuts = cut_block(&masks, &carries);
#pragma GCC unroll 8
        for (int shift = 0; shift < BLOCK; shift += 8) {
            starts = append_places(starts, (uint8_t)(cuts.starts >> shift), base);
            ends = append_places(ends, (uint8_t)(cuts.ends >> shift), base);
            base = _mm_add_epi16(base, _mm_set1_epi16(8));
        }
        if (cuts.hard) {
            uint64_t sound = _blsmsk_u64(cuts.hard) >> 1;
            starts -= _mm_popcnt_u64(cuts.starts & ~sound);
            ends -= _mm_popcnt_u64(cuts.ends & ~sound);
            offset += _tzcnt_u64(cuts.hard);
            break;
        }
        offset += BLOCK;
    } while (offset + BLOCK <= size && ends < run->ends + most);
    close_run(run, (size_t)(starts - run->starts), (size_t)(ends - run->ends), offset, most);
}
