// Strings and their interpolations. The strings that wait for a `}` are on the lexer's own stack.

// Sets Z if the next three bytes are the same.
.macro test_triple
    eor     w_t0, w_ahead, w_ahead, lsr #8
    tst     w_t0, #0xffff
.endm

routine raw_string
    add     pos, pos, #1
    lsr     w_ahead, w_ahead, #8
    byte_ahead kind, 0
    orr     w_kind, w_kind, #1 << RAW_BIT
end raw_string

// `pos` is at the opening quote, which is also in `kind`.
routine string
    mov     w_quote, w_kind
    test_triple
    b.ne    skip_stop
    orr     w_quote, w_quote, #1 << TRIPLE_BIT
    add     pos, pos, #2
skip_stop:
    add     pos, pos, #1
text:
    find    MASK_STOP
    look
    cmp     w_quote, w_ahead, uxtb          // Equal only in a string neither raw nor triple.
    b.ne    other_stop
close_string:
    add     pos, pos, #1
    mov     w_kind, #KIND_STRING
    b       emit_in_code
end string

routine other_stop
    byte_ahead t1, 0
    cmp     w_t1, #CARRIAGE_RETURN
    b.ls    2f
    and     w_t0, w_quote, #(1 << TRIPLE_BIT) - 1
    cmp     w_t1, w_t0
    b.eq    1f
    tbnz    quote, #RAW_BIT, skip_stop
    cmp     w_t1, #'$'
    b.eq    interpolation
    cmp     w_t1, #BACKSLASH                // It hides the next byte, but no line end.
    b.ne    skip_stop
    class_ahead t0, 1
    tst     t0, #1 << SPACE_BIT
    cinc    pos, pos, eq
    b       skip_stop

1:  tbz     quote, #TRIPLE_BIT, close_string
    test_triple
    b.ne    skip_stop
    add     pos, pos, #2
    b       close_string

    // A line end, or the end of the source.
2:  mov     w_kind, #ERROR_OPEN_STRING
    tbz     quote, #TRIPLE_BIT, emit_in_code
    cmp     pos, size
    b.lo    skip_stop
    b       emit_in_code
end other_stop

routine interpolation
    emit_kind KIND_STRING
    need_room AT_DOLLAR
dollar:
    mov     token, pos
    look
    add     pos, pos, #1
    byte_ahead t0, 1
    cmp     w_t0, #'{'
    b.eq    open_brace
    ldrb    w_t0, [classes, t0]
    tbnz    t0, #LETTER_BIT, 1f
    emit_kind ERROR_DOLLAR
    b       after_interpolation

1:  emit_kind KIND_DOLLAR
    need_room AT_NAME
interpolated_name:
    mov     token, pos
2:  advance 1                               // MASK_WORD would run on through a `$`.
    class_ahead t0, 0
    tst     t0, #1 << LETTER_BIT | 1 << DIGIT_BIT
    b.ne    2b
    bl      word_kind
    emit
after_interpolation:
    need_room IN_TEXT
resume_string:
    mov     token, pos
    b       text
end interpolation

// The address of the innermost open interpolation, less OPEN_TOP.
#define OPEN_TOP (LEXER_OPEN - (1 << OPEN_SHIFT))
.macro innermost register
    add     \register, lexer, depth, lsl #OPEN_SHIFT
.endm

routine open_brace
    cmp     depth, #MAX_NESTING
    b.eq    1f
    add     depth, depth, #1
    innermost t0
    str     wzr, [t0, #OPEN_TOP + OPEN_BRACES]
    str     w_quote, [t0, #OPEN_TOP + OPEN_QUOTE]
    add     pos, pos, #1
    mov     w_kind, #KIND_DOLLAR_BRACE
    b       emit_in_code

1:  mov     depth, #0
    mov     pos, size
    emit_kind ERROR_TOO_DEEP
    b       finish_in_code
end open_brace

// Writes an operator inside an interpolation, and finds the `}` that ends it.
routine count_brace
    emit
    innermost t1
    ldr     w_t0, [t1, #OPEN_TOP + OPEN_BRACES]
    cmp     w_kind, #'}'
    b.eq    2f
    cmp     w_kind, #'{'
    cinc    w_t0, w_t0, eq
1:  str     w_t0, [t1, #OPEN_TOP + OPEN_BRACES]
    b       by_rule

2:  subs    w_t0, w_t0, #1
    b.hs    1b
    ldr     w_quote, [t1, #OPEN_TOP + OPEN_QUOTE]
    sub     depth, depth, #1
    b       after_interpolation
end count_brace
