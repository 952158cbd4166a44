// Numbers. `ahead` always holds the bytes at `pos`.

alias separators, 13                        // KIND_WITH_SEPARATORS once a `_` was seen, or 0.

// Reads one digit or more, with runs of `_` between them, and leaves the byte after them in t1.
// `pos` is at the first digit.
.macro digits class_bit
.Ldigit\@:
    advance 1
    byte_ahead t1, 0
    ldrb    w_t0, [classes, t1]
    tbnz    t0, #\class_bit, .Ldigit\@
    cmp     w_t1, #'_'
    b.ne    .Ldone\@
    bl      skip_separators
    tbnz    t0, #\class_bit, .Ldigit\@
    b       misplaced_separator
.Ldone\@:
.endm

.macro required_digits class_bit
    class_ahead t0, 0
    tbz     t0, #\class_bit, missing_digit
    digits  \class_bit
.endm

routine number
    mov     separators, #0
    and     w_t0, w_ahead, #0xffff
    orr     w_t0, w_t0, #0x2000             // The second byte in lower case.
    mov     w_t1, #PAIR('0', 'x')
    cmp     w_t0, w_t1
    b.eq    hexadecimal
    mov     w_kind, #KIND_INT
    digits  DIGIT_BIT
    cmp     w_t1, #'.'
    b.ne    exponent
    class_ahead t0, 1
    tbz     t0, #DIGIT_BIT, end_number
fraction:
    mov     w_kind, #KIND_DOUBLE
    add     pos, pos, #1
    digits  DIGIT_BIT
exponent:
    orr     w_t1, w_t1, #0x20
    cmp     w_t1, #'e'
    b.eq    1f
end_number:
    add     w_kind, w_kind, w_separators
    b       emit_in_code

1:  mov     w_kind, #KIND_DOUBLE
    byte_ahead t0, 1
    mov     w_t1, #'-'
    cmp     w_t0, #'+'
    ccmp    w_t0, w_t1, #4, ne
    cinc    pos, pos, eq
    advance 1
    required_digits DIGIT_BIT
    b       end_number

fraction_alone:
    mov     separators, #0
    b       fraction

hexadecimal:
    mov     w_kind, #KIND_HEXADECIMAL
    advance 2
    required_digits HEX_BIT
    b       end_number
end number

// Called with BL at a `_`. Leaves the class of the first other byte in t0.
routine skip_separators
    mov     separators, #KIND_WITH_SEPARATORS
1:  advance 1
    byte_ahead t0, 0
    cmp     w_t0, #'_'
    b.eq    1b
    ldrb    w_t0, [classes, t0]
    ret
end skip_separators

// A bad number takes the rest of its word with it.
routine missing_digit
    mov     w_kind, #ERROR_MISSING_DIGIT
    byte_ahead t0, 0
    cmp     w_t0, #'_'
    b.ne    1f
misplaced_separator:
    mov     w_kind, #ERROR_SEPARATOR
1:  find    MASK_WORD, not
    b       emit_in_code
end missing_digit
