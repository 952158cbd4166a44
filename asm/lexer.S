// The Dart lexer for ARM64. It gives the same tokens as src/lexer/scalar.h on any bytes.
//
// Nine tokens in ten are plain: a word, or an operator of one byte. Those are never scanned. NEON
// first turns a chunk of source into bit masks, one bit a byte (masks.inc). A little logic on 64
// bits of each mask then shows where every token of that window starts and ends, and where the
// first one lies that is not plain (window.inc). The plain tokens before it are written with no
// branch on what they are. That one is read by its own rule (code.inc, numbers.inc, comments.inc,
// strings.inc), which jumps through the masks to the end of a long text, and the next window
// opens behind it. Last, one pass over the output names the tokens, sixteen at a time, and looks
// up the few words that could be keywords (kinds.inc).
//
// Until that pass a token is a draft: its length is one short, and a word's kind is its first byte.
//
// All of this is one function, with the registers and the frame of registers.inc. Its routines
// jump to each other, so input cannot make the stack grow.

#include "layout.h"

#include "macros.inc"
#include "registers.inc"

    .text

// kinds.inc works in whole batches. A caller with less room than that gets one token a call,
// through arrays on the stack.
#define SPARE_STARTS 48
#define SPARE_LENGTHS (SPARE_STARTS + 4 * BATCH)
#define SPARE_KINDS (SPARE_LENGTHS + 4 * BATCH)
#define SPARE_SIZE (SPARE_KINDS + BATCH)

// size_t lexer_neon_next(rf_lexer *, uint32_t *start, uint32_t *length, uint8_t *kind, size_t room)
function lexer_neon_next
    ands    x4, x4, #-BATCH
    b.ne    lex
    enter   SPARE_SIZE
    stp     starts, lengths, [sp, #16]
    str     kinds, [sp, #32]
    add     starts, sp, #SPARE_STARTS
    add     lengths, sp, #SPARE_LENGTHS
    add     kinds, sp, #SPARE_KINDS
    mov     x4, #1
    bl      lex
    ldp     starts, lengths, [sp, #16]
    ldr     kinds, [sp, #32]
    ldr     w_t0, [sp, #SPARE_STARTS]
    ldr     w_t1, [sp, #SPARE_LENGTHS]
    ldrb    w_t2, [sp, #SPARE_KINDS]
    str     w_t0, [starts]
    str     w_t1, [lengths]
    strb    w_t2, [kinds]
    leave   SPARE_SIZE
    .cfi_endproc
end lexer_neon_next

// The same arguments, with arrays that hold a whole number of batches.
routine lex
    .cfi_startproc
    ldp     w_size, w_pos, [lexer, #LEXER_SIZE]
    ldp     w_t0, w_t1, [lexer, #LEXER_MODE]
    ldr     w_t2, [lexer, #LEXER_DEPTH]
    orr     w_t3, w_t0, w_t2
    cmp     pos, size
    ccmp    w_t3, #0, #0, eq
    b.ne    1f
    mov     x0, #0                          // Every source ends with this call: keep it cheap.
    ret

1:  enter   FRAME_SIZE
    callee_saved save
    mov     w_quote, w_t1
    mov     w_depth, w_t2
    mov     w_kind, w_t0
    ldr     source, [lexer, #LEXER_SOURCE]
    mov     first_kind, kinds
    add     kinds_end, kinds, x4
    address classes, lexer_classes
    mov     top_bit, #1 << 63
    mov     masked_end, #0
    copy_tail
    allow_windows

    cmp     w_kind, #IN_CODE
    b.eq    window
    cmp     w_kind, #AT_DOLLAR
    b.eq    dollar
    b.hi    interpolated_name
    b       resume_string
end lex

#include "window.inc"

#include "code.inc"
#include "comments.inc"
#include "numbers.inc"
#include "strings.inc"

#include "masks.inc"

// Ends the call between two tokens of code.
routine finish_in_code
    mov     w_kind, #IN_CODE
// Ends the call. `kind` is the mode in which the next one starts.
finish:
    stp     w_pos, w_kind, [lexer, #LEXER_POSITION]
    stp     w_quote, w_depth, [lexer, #LEXER_QUOTE]
    subs    x0, kinds, first_kind
    b.eq    return
end finish_in_code

#include "kinds.inc"

routine return
    callee_saved restore
    leave   FRAME_SIZE
    .cfi_endproc
end return

    .section .rodata
    .balign 64
#include "tables.inc"
    kinds_constants

    elf_notes
