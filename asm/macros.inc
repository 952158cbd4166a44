// Symbols, frames and ELF notes: what any ARM64 assembly needs, and nothing about a language.

// Gives register `number` the names `name` and `w_name`.
.macro alias name, number
    \name   .req x\number
    w_\name .req w\number
.endm

// Starts code that only direct branches reach. Its name shows in profiles.
.macro routine name
    .type   \name, %function
\name:
.endm

// Starts a function that C calls, perhaps through a pointer.
.macro function name
    .global \name
    .hidden \name
    .balign 64
    routine \name
    .cfi_startproc
    hint    #34                             // BTI C. Each of these hints is a NOP on older cores.
.endm

.macro end name
    .size   \name, . - \name
.endm

// Signs the return address and opens a frame, which must be smaller than a stack's 64 KiB guard.
.macro enter size
    hint    #25                             // PACIASP
    .cfi_negate_ra_state
    sub     sp, sp, #\size
    .cfi_def_cfa_offset \size
    stp     x29, x30, [sp]
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov     x29, sp
.endm

.macro leave size
    ldp     x29, x30, [sp]
    .cfi_restore x29
    .cfi_restore x30
    add     sp, sp, #\size
    .cfi_def_cfa_offset 0
    hint    #29                             // AUTIASP
    .cfi_negate_ra_state
    ret
.endm

.macro save first, second, offset
    stp     \first, \second, [sp, #\offset]
    .cfi_rel_offset \first, \offset
    .cfi_rel_offset \second, \offset + 8
.endm

.macro restore first, second, offset
    ldp     \first, \second, [sp, #\offset]
    .cfi_restore \first
    .cfi_restore \second
.endm

#define SAVED_SIZE 160

// `action` is save or restore.
.macro callee_saved action
    \action x19, x20, 16
    \action x21, x22, 32
    \action x23, x24, 48
    \action x25, x26, 64
    \action x27, x28, 80
    \action d8, d9, 96
    \action d10, d11, 112
    \action d12, d13, 128
    \action d14, d15, 144
.endm

.macro address register, symbol
    adrp    \register, \symbol
    add     \register, \register, :lo12:\symbol
.endm

// The number of zero bits below the lowest one, or 64.
.macro ctz count, bits
    rbit    \count, \bits
    clz     \count, \count
.endm

// One object without these would turn BTI off, and the stack executable, for a whole program.
.macro elf_notes
    .section .note.GNU-stack, "", %progbits
    .section .note.gnu.property, "a"
    .balign 8
    .long   4, 16, 5                        // Name and content sizes; NT_GNU_PROPERTY_TYPE_0.
    .asciz  "GNU"
    .long   0xc0000000, 4                   // GNU_PROPERTY_AARCH64_FEATURE_1_AND, and its size.
    .long   3, 0                            // BTI and PAC; padding.
.endm
