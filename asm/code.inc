// One token of code, by rule: the choice of the rule, and the rules for operators and words.

// `pos` is at the token's first byte, and there is room for it.
routine by_rule
    mov     token, pos
    look
    and     kind, ahead, #0xff
    ldrb    w_t4, [classes, kind]
    tbnz    t4, #QUOTE_BIT, string
    tbz     t4, #OPERATOR_BIT, not_operator
    and     w_t0, w_ahead, #0xffff
    mov     w_t1, #0x2f2f                   // Two slashes.
    cmp     w_t0, w_t1
    b.eq    line_comment
    mov     w_t1, #0x2a2f                   // A slash, then a star.
    cmp     w_t0, w_t1
    b.eq    block_comment
    cmp     w_kind, #'.'
    b.ne    operator
    class_ahead t0, 1
    tbnz    t0, #DIGIT_BIT, fraction_alone
end by_rule

// Runs the operator automaton. `ahead` is enough, since no operator is longer than four bytes.
routine operator
    address t1, lexer_operator_columns
    address t2, lexer_operator_steps
1:  add     pos, pos, #1
    tbnz    kind, #OPERATOR_FINAL_BIT, emit_in_code
    mov     w_t3, w_kind
    lsr     w_ahead, w_ahead, #8
    and     t0, ahead, #0xff
    ldrb    w_t0, [t1, t0]
    add     t0, t0, kind, lsl #OPERATOR_ROW_SHIFT
    ldrb    w_kind, [t2, t0]
    cbnz    kind, 1b
    add     w_kind, w_t3, #OPERATOR_DRAFT
    cbz     depth, emit_in_code
    b       count_brace
end operator

routine not_operator
    tbnz    t4, #DIGIT_BIT, number
    cbz     t4, bad_characters
    cmp     w_kind, #'r'
    b.ne    word
    class_ahead t0, 1
    tbnz    t0, #QUOTE_BIT, raw_string
end not_operator

// Makes `kind`, a word's first byte, IDENTIFIER if the word is too long for a keyword: kinds.inc
// sees only the low byte of a length.
.macro rule_out_long_word
    sub     t0, pos, token
    mov     w_t1, #KIND_IDENTIFIER
    cmp     t0, #KEYWORD_MAX
    csel    w_kind, w_kind, w_t1, ls
.endm

routine word
    find    MASK_WORD, not
    rule_out_long_word
    tst     t4, #1 << DOLLAR_BIT
    csel    w_kind, w_kind, w_t1, eq
    b       emit_in_code
end word

routine bad_characters
    add     pos, pos, #1
    look
    class_ahead t0, 0
    cbz     t0, bad_characters
    mov     w_kind, #ERROR_CHARACTER
    b       emit_in_code
end bad_characters

// Inside an interpolation, or with little room, every token is read by rule.
routine without_window
    cmp     pos, size
    csel    pos, pos, size, lo              // A window may have run into the padding.
    cmp     kinds, kinds_end
    b.eq    finish_in_code
    cmp     kinds, first_kind
    ccmp    depth, #0, #0, ne
    b.eq    finish_in_code                  // The next call will have room for windows.

1:  cmp     pos, size
    b.eq    2f
    ldrb    w_t0, [source, pos]
    ldrb    w_t0, [classes, t0]
    tbz     t0, #SPACE_BIT, by_rule
    add     pos, pos, #1
    b       1b

2:  cbz     depth, finish_in_code
    mov     depth, #0
    mov     token, pos
    emit_kind ERROR_OPEN_INTERPOLATION
    b       finish_in_code
end without_window
