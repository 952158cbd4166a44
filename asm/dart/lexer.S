// The Dart lexer for ARM64. It gives the same tokens as src/lexer/languages/dart/scalar.h on any
// bytes, by the same plan as src/lexer/languages/dart/avx2/avx2.c.
//
// Nearly all of a Dart file is plain code: words, whole numbers, operators of one or two bytes,
// line comments, and one-line strings with no escape or interpolation. NEON turns the source into
// bit masks, one bit a byte (masks.inc). Arithmetic on the masks carves out comments and strings
// and shows where each token of a run of plain code starts and ends (cut.inc). The run's tokens
// then get their kinds sixteen at a time, and the few that may be keywords are looked up together
// (name.inc). None of that branches on what a token is.
//
// Everything else is "hard". The masks only have to notice the first hard byte: the run ends just
// before it, rules take one token at a time until they have passed it (code.inc, comments.inc,
// keywords.inc, numbers.inc, strings.inc), and a new run starts there. The rules too cross a long
// text by its masks. A run looks again at no more than a window of the one before, so time is
// linear.
//
// All of this is one function, with the registers and the frame of registers.inc. Its routines
// jump to each other, so no input makes the stack grow.

#include "layout.h"

#include "../macros.inc"
#include "../transpose.inc"
#include "registers.inc"

    .text

// size_t lexer_neon_next(rf_lexer *, uint32_t *start, uint32_t *length, uint8_t *kind, size_t room)
function lexer_neon_next
    ldp     w_size, w_pos, [lexer, #LEXER_SIZE]
    ldp     w_kind, w_t1, [lexer, #LEXER_MODE]
    ldr     w_t2, [lexer, #LEXER_DEPTH]
    orr     w_t3, w_kind, w_t2
    cmp     pos, size
    ccmp    w_t3, #0, #0, eq
    b.ne    1f
    mov     x0, #0                          // Every source ends with this call: keep it cheap.
    ret

1:  enter   FRAME_SIZE
    callee_saved save
    mov     w_quote, w_t1
    mov     w_depth, w_t2
    ldr     source, [lexer, #LEXER_SOURCE]

    // Masks do not outlast the call, so make few at a time if there is room for few tokens.
    mov     t0, #CHUNK / 8
    cmp     x4, t0
    csel    t0, x4, t0, lo
    lsl     t0, t0, #3
    stp     kinds, t0, [sp, #FRAME_FIRST_KIND]
    add     kinds_end, kinds, x4
    address classes, lexer_classes
    mov     masked_end, #0
    mov     hard_end, #0
    str     xzr, [sp, #FRAME_BACK_OFF]
    mov     quote_mask, #MASK_SINGLE
    copy_tail

    cmp     w_kind, #IN_CODE
    b.eq    in_code
    cmp     w_kind, #AT_DOLLAR
    b.eq    dollar
    b.hi    interpolated_name
    b       resume_string
end lexer_neon_next

#include "keywords.inc"
#include "masks.inc"

#include "cut.inc"
#include "name.inc"

#include "code.inc"
#include "comments.inc"
#include "numbers.inc"
#include "strings.inc"

// Ends the call between two tokens of code.
routine finish_in_code
    mov     w_kind, #IN_CODE
// Ends the call. `kind` is the mode in which the next one starts.
finish:
    stp     w_pos, w_kind, [lexer, #LEXER_POSITION]
    stp     w_quote, w_depth, [lexer, #LEXER_QUOTE]
    ldr     t0, [sp, #FRAME_FIRST_KIND]
    sub     x0, kinds, t0
    callee_saved restore
    leave   FRAME_SIZE
    .cfi_endproc
end finish_in_code

    .section .rodata
    .balign 64
#include "tables.inc"
    cut_constants
    keyword_constants
    name_constants

    elf_notes
