// Turns bytes into bit planes: for each bit of a byte, a mask with that bit of 128 bytes.
//
// LD4 starts the work: it deals bytes out to four registers, so that swapping bits between registers
// puts four neighbours in one nibble. These macros need 0xaa in each byte of v22 and 0xcc in each of
// v23, and change v4 to v6.

// Exchanges the bits of `low` that are in `upper` with the bits of `high` that lie `shift` below.
.macro swap_bits low, high, shift, upper
.if \shift == 1
    add     v4.16b, \high\().16b, \high\().16b  // Unlike a shift, this can use any pipe.
.else
    shl     v4.16b, \high\().16b, #\shift
.endif
    ushr    v5.16b, \low\().16b, #\shift
    bit     \low\().16b, v4.16b, \upper\().16b
    bif     \high\().16b, v5.16b, \upper\().16b
.endm

// Leaves, in the nibbles of register i, bits i and i + 4 of four bytes in a row.
.macro transpose a, b, c, d
    swap_bits \a, \b, 1, v22
    swap_bits \c, \d, 1, v22
    swap_bits \a, \c, 2, v23
    swap_bits \b, \d, 2, v23
.endm

// Joins the nibbles of two blocks of 64 bytes: v4 becomes the plane of the low ones, v5 of the high.
.macro join_nibbles first, second
    uzp1    v4.16b, \first\().16b, \second\().16b
    uzp2    v5.16b, \first\().16b, \second\().16b
    mov     v6.16b, v4.16b
    sli     v4.16b, v5.16b, #4
    sri     v5.16b, v6.16b, #4
.endm
