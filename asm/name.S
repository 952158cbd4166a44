// The kernel that lists a chunk's tokens and gives them their kinds. See name_kernel in
// src/lexer/kernels.h.
//
// It is four short loops, each over the whole chunk, so that few of its branches are hard to foresee.

#include "layout.h"
#include "macros.inc"

#define GROUP 16                            // Tokens that are named at once.

#define FRAME_STARTS 64                     // Offsets of 16 bits; later, the candidates' numbers.
#define FRAME_ENDS (FRAME_STARTS + 2 * (MOST_TOKENS + GROUP))
#define FRAME_HEADS 12288                   // Each token's first four bytes.
#define FRAME_SIZE (FRAME_HEADS + 4 * MOST_TOKENS)

alias window, 0
alias left, 1                               // Windows, tokens or candidates.
alias text, 2
alias base, 3
alias tables, 4
alias arrays, 5
alias places, 6
alias sizes, 7
alias starts, 8                             // These four move along their lists or arrays.
alias ends, 9
alias heads, 10
alias kinds, 11
alias count, 12
alias t0, 13
alias t1, 14
alias t2, 15
alias t3, 16
alias t4, 17

// Appends to `list` the places of the bits in one byte of `bits`, each plus v31. It stores eight,
// and keeps as many as there are.
.macro list_byte list, bits, byte, row
    ubfx    t0, \bits, #8 * \byte, #8
    ldr     q\row, [places, t0, lsl #4]
    ldrb    w_t0, [sizes, t0]
    add     v\row\().8h, v\row\().8h, v31.8h
    st1     {v\row\().8h}, [\list], t0
.endm

.macro next_byte
    add     v31.8h, v31.8h, v30.8h
.endm

// Narrows the filter's verdict, in v4, by the low nibble of each of `bytes`.
.macro filter row, bytes
    and     v5.16b, \bytes\().16b, v29.16b
    tbl     v5.16b, {\row\().16b}, v5.16b
    and     v4.16b, v4.16b, v5.16b
.endm

// `action` is save or restore.
.macro vectors action
    \action d8, d9, 16
    \action d10, d11, 32
    \action d12, d13, 48
.endm

    .text
function lexer_neon_name_tokens
    enter   FRAME_SIZE
    vectors save
    address places, lexer_bit_places
    address sizes, list_sizes
    movi    v30.8h, #8
    movi    v29.16b, #15
    add     starts, sp, #FRAME_STARTS
    mov     ends, #FRAME_ENDS
    add     ends, sp, ends
    mov     heads, ends                     // Kept here, while `ends` moves.
    mov     t3, #WINDOW_SIZE - WINDOW_OFFSET
    cbz     left, name_done
end lexer_neon_name_tokens

// Windows to two lists of offsets.
routine list_window
    ldp     t1, t2, [window], #WINDOW_OFFSET
    ld1r    {v31.8h}, [window], t3
    orr     t0, t1, t2
    cbz     t0, 1f
.irp byte, 0, 1, 2, 3, 4, 5, 6, 7
    list_byte starts, t1, \byte, 0
    list_byte ends, t2, \byte, 1
.if \byte < 7
    next_byte
.endif
.endr
1:  subs    left, left, #1
    b.ne    list_window
end list_window

routine prepare_extents
    sub     count, ends, heads
    lsr     count, count, #1
    cbz     count, name_done
    movi    v0.16b, #0                      // Empty tokens fill the last group. They are safe to
    stp     q0, q0, [starts]                // read, and pass no filter.
    stp     q0, q0, [ends]
    add     starts, sp, #FRAME_STARTS
    mov     ends, heads
    add     heads, sp, #FRAME_HEADS
    ldp     t3, t4, [arrays]
    ldr     kinds, [arrays, #ARRAYS_KIND]
    dup     v31.4s, w_base
    sub     text, text, w_base, uxtw        // From here on, it is the whole source.
    mov     left, count
end prepare_extents

// Writes a group's starts and lengths, and gathers its heads. The array of kinds holds the lengths
// for now, 15 at most.
routine write_extents
    ldp     q0, q1, [starts], #2 * GROUP
    ldp     q2, q3, [ends], #2 * GROUP
    sub     v2.8h, v2.8h, v0.8h
    sub     v3.8h, v3.8h, v1.8h
    uaddw   v4.4s, v31.4s, v0.4h
    uaddw2  v5.4s, v31.4s, v0.8h
    uaddw   v6.4s, v31.4s, v1.4h
    uaddw2  v7.4s, v31.4s, v1.8h
    st1     {v4.4s - v7.4s}, [t3]
    uxtl    v4.4s, v2.4h
    uxtl2   v5.4s, v2.8h
    uxtl    v6.4s, v3.4h
    uxtl2   v7.4s, v3.8h
    st1     {v4.4s - v7.4s}, [t4], #4 * GROUP
    uqxtn   v2.8b, v2.8h
    uqxtn2  v2.16b, v3.8h
    umin    v2.16b, v2.16b, v29.16b
    str     q2, [kinds], #GROUP
.irp at, 0, 8, 16, 24, 32, 40, 48, 56
    ldp     w_t0, w_t1, [t3, #\at]
    ldr     w_t0, [text, t0]
    ldr     w_t1, [text, t1]
    stp     w_t0, w_t1, [heads, #\at]
.endr
    add     t3, t3, #4 * GROUP
    add     heads, heads, #4 * GROUP
    subs    left, left, #GROUP
    b.hi    write_extents
end write_extents

routine prepare_guesses
    add     t0, tables, #32                 // No token starts with a byte under 32.
    ld1     {v16.16b - v18.16b}, [t0], #48
    ld1     {v19.16b - v21.16b}, [t0], #48  // The filter follows.
    ld1     {v22.16b - v24.16b}, [t0], #48
    ld1     {v25.16b - v27.16b}, [t0]
    add     t0, tables, #TABLES_SLASHES_KIND
    ld2r    {v8.16b, v9.16b}, [t0]
    movi    v10.16b, #'/'
    movi    v11.16b, #32
    movi    v12.16b, #32 + 48
    movi    v13.16b, #1
    ldr     q28, [sizes, #bit_values - list_sizes]
    movi    v31.8h, #0
    add     starts, sp, #FRAME_STARTS
    add     heads, sp, #FRAME_HEADS
    ldr     kinds, [arrays, #ARRAYS_KIND]
end prepare_guesses

// Gives a group the kinds that its heads tell, and lists the candidates: the tokens that may be
// keywords or operators of two bytes or more.
routine guess_kinds
    ld4     {v0.16b - v3.16b}, [heads], #4 * GROUP
    ldr     q7, [kinds]

    tbl     v4.16b, {v22.16b}, v7.16b
    ushr    v5.16b, v0.16b, #4
    tbl     v5.16b, {v23.16b}, v5.16b
    and     v4.16b, v4.16b, v5.16b
    filter  v24, v0
    filter  v25, v1
    filter  v26, v2
    filter  v27, v3

    sub     v5.16b, v0.16b, v11.16b
    tbl     v6.16b, {v16.16b - v18.16b}, v5.16b
    sub     v5.16b, v0.16b, v12.16b
    tbx     v6.16b, {v19.16b - v21.16b}, v5.16b
    cmeq    v5.16b, v0.16b, v10.16b
    cmeq    v1.16b, v1.16b, v10.16b
    cmeq    v2.16b, v2.16b, v10.16b
    and     v5.16b, v5.16b, v1.16b
    bsl     v2.16b, v9.16b, v8.16b
    bit     v6.16b, v2.16b, v5.16b
    str     q6, [kinds], #GROUP

    cmeq    v6.16b, v6.16b, v0.16b          // An operator's first byte is a kind.
    cmhi    v7.16b, v7.16b, v13.16b
    bit     v4.16b, v7.16b, v6.16b
    cmtst   v4.16b, v4.16b, v4.16b
    and     v4.16b, v4.16b, v28.16b
    addp    v4.16b, v4.16b, v4.16b
    addp    v4.16b, v4.16b, v4.16b
    addp    v4.16b, v4.16b, v4.16b
    fmov    w_t1, s4
    list_byte starts, t1, 0, 0
    next_byte
    list_byte starts, t1, 1, 1
    next_byte
    subs    count, count, #GROUP
    b.hi    guess_kinds
end guess_kinds

alias candidate, 0
alias multiplier, 3
alias slots, 6
alias head_masks, 7
alias lengths, 9
alias number, 12

routine prepare_look_ups
    add     candidate, sp, #FRAME_STARTS
    subs    left, starts, candidate
    b.eq    name_done
    ldp     starts, lengths, [arrays]
    ldr     kinds, [arrays, #ARRAYS_KIND]
    ldr     multiplier, [tables, #TABLES_MULTIPLIER]
    add     slots, tables, #TABLES_SLOTS
    add     heads, tables, #TABLES_HEADS
    add     head_masks, sizes, #first_bytes - list_sizes
end prepare_look_ups

// Does as spelling_kind() in src/lexer/token_tables.h.
routine look_up_spelling
    ldrh    w_number, [candidate], #2
    ldr     w_t0, [starts, number, lsl #2]
    ldr     w_t1, [lengths, number, lsl #2]
    ldr     t2, [text, t0]
    cmp     t1, #8
    b.hi    look_up_long_spelling
    ldr     t1, [head_masks, t1, lsl #3]
    and     t2, t2, t1
    mul     t3, t2, multiplier
    lsr     t3, t3, #64 - TABLES_SLOT_BITS
    ldrb    w_t3, [slots, t3]
    ldr     t4, [heads, t3, lsl #3]
    cmp     t4, t2
1:  ldrb    w_t4, [kinds, number]
    csel    w_t3, w_t3, w_t4, eq
    strb    w_t3, [kinds, number]
    subs    left, left, #2
    b.ne    look_up_spelling
end look_up_spelling

routine name_done
    .cfi_remember_state
    vectors restore
    leave   FRAME_SIZE
    .cfi_restore_state
end name_done

routine look_up_long_spelling
    add     t0, t0, t1
    add     t0, text, t0
    ldur    t0, [t0, #-8]                   // The tail.
    add     t3, t2, t0, lsl #1
    mul     t3, t3, multiplier
    lsr     t3, t3, #64 - TABLES_SLOT_BITS
    ldrb    w_t3, [slots, t3]
    add     t4, tables, t3
    ldrb    w_t4, [t4, #TABLES_LENGTHS]
    cmp     t4, t1
    add     t4, tables, t3, lsl #3
    ldr     t1, [t4, #TABLES_HEADS]
    ldr     t4, [t4, #TABLES_TAILS]
    mvn     t2, t2
    ccmp    t1, t2, #0, eq
    ccmp    t4, t0, #0, eq
    b       1b
end look_up_long_spelling
    .cfi_endproc

    .section .rodata
    .balign 64
// For each byte, how far list_byte moves: two for each bit that is set.
list_sizes:
    .set    value, 0
.rept 256
    .set    pairs, value - (value >> 1 & 0x55)
    .set    nibbles, (pairs & 0x33) + (pairs >> 2 & 0x33)
    .byte   2 * ((nibbles & 15) + (nibbles >> 4))
    .set    value, value + 1
.endr
bit_values:
    .byte   1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128
// Masks that keep from none to all eight of a word's bytes.
first_bytes:
    .quad   0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff, -1

elf_notes
