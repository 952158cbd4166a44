// size_t checked_call(six arguments, void (*function)(void), uint64_t *damage)
//
// Calls the function with a known value in each register that it must preserve. `damage` gets
// a bit for each that changed: bit n for xn, and bit 32 + n for dn.

#include "macros.inc"

#define FRAME_DAMAGE SAVED_SIZE
#define FRAME_SIZE (FRAME_DAMAGE + 16)

.macro pattern register, number
    mov     \register, #0x1234 + \number
    movk    \register, #0xfe00 + \number, lsl #48
.endm

.macro check register, number
    pattern x9, \number
    cmp     \register, x9
    cset    x9, ne
    orr     x11, x11, x9, lsl #\number
.endm

    .text
function checked_call
    enter   FRAME_SIZE
    callee_saved save
    str     x7, [sp, #FRAME_DAMAGE]
.irp n, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    pattern x\n, \n
.endr
.irp n, 8, 9, 10, 11, 12, 13, 14, 15
    pattern x9, (32 + \n)
    fmov    d\n, x9
.endr

    blr     x6

    mov     x11, #0
.irp n, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
    check   x\n, \n
.endr
.irp n, 8, 9, 10, 11, 12, 13, 14, 15
    fmov    x10, d\n
    check   x10, (32 + \n)
.endr
    ldr     x5, [sp, #FRAME_DAMAGE]
    str     x11, [x5]
    callee_saved restore
    leave   FRAME_SIZE
    .cfi_endproc
end checked_call

    elf_notes
