// The kernels that cross the body of a string or a comment, for skip_to() and skip_to_comment_end()
// in src/lexer/scan.h. Each returns the first byte that it looks for, or the place from which too
// few are left to load.

#include "macros.inc"

alias at, 0
alias last, 1                               // The end of the source, and then the last place to load.
alias found, 3

// Leaves in `found` a nibble for each byte of `matches`.
.macro narrow matches
    shrn    \matches\().8b, \matches\().8h, #4
    umov    found, \matches\().d[0]
.endm

.macro return_first_found
    ctz     found, found
    add     at, at, found, lsr #2
    ret
.endm

    .text
// x2 points at the byte_set.
function lexer_neon_skip_to
    ldr     q2, [x2]
    movi    v3.16b, #15
    sub     last, last, #16
    cmp     at, last
    b.hi    2f
1:  ldr     q0, [at]
    and     v1.16b, v0.16b, v3.16b
    orr     v0.16b, v0.16b, v3.16b
    tbl     v1.16b, {v2.16b}, v1.16b
    cmeq    v0.16b, v0.16b, v1.16b
    narrow  v0
    cbnz    found, 3f
    add     at, at, #16
    cmp     at, last
    b.ls    1b
2:  ret
3:  return_first_found
    .cfi_endproc
end lexer_neon_skip_to

function lexer_neon_skip_to_comment_end
    movi    v3.16b, #'*'
    movi    v4.16b, #'/'
    movi    v5.16b, #0x5c                   // A backslash.
    sub     last, last, #17
    cmp     at, last
    b.hi    2f
1:  ldr     q0, [at]
    ldur    q1, [at, #1]
    cmeq    v2.16b, v0.16b, v3.16b
    cmeq    v1.16b, v1.16b, v4.16b
    cmeq    v0.16b, v0.16b, v5.16b
    bit     v0.16b, v1.16b, v2.16b          // After a star, all depends on the next byte.
    narrow  v0
    cbnz    found, 3f
    add     at, at, #16
    cmp     at, last
    b.ls    1b
2:  ret
3:  return_first_found
    .cfi_endproc
end lexer_neon_skip_to_comment_end

elf_notes
