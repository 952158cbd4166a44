// The kernel that turns source into bit planes. See planes_kernel in src/lexer/kernels.h.

#include "layout.h"
#include "macros.inc"
#include "transpose.inc"

alias planes, 0
alias text, 1
alias steps, 2
alias stride, 3

.macro store_planes index, first, second
    join_nibbles \first, \second
    str     q4, [planes, #\index * PLANE_SIZE]
    str     q5, [planes, #(\index + 4) * PLANE_SIZE]
.endm

    .text
function lexer_neon_planes
    cbz     steps, 1f
    mov     stride, #LANE_STRIDE
    movi    v22.16b, #0xaa
    movi    v23.16b, #0xcc
end lexer_neon_planes

routine planes_of_step
    ld4     {v0.16b - v3.16b}, [text], stride
    ld4     {v16.16b - v19.16b}, [text], stride
    transpose v0, v1, v2, v3
    transpose v16, v17, v18, v19
    store_planes 0, v0, v16
    store_planes 1, v1, v17
    store_planes 2, v2, v18
    store_planes 3, v3, v19
    add     planes, planes, #8 * PLANE_SIZE
    subs    steps, steps, #1
    b.ne    planes_of_step
end planes_of_step

1:  ret
    .cfi_endproc

elf_notes
