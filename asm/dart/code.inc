// Code by rule, a token at a time: the choice of the rule, and the rules for operators and words.

// Writes the token that a rule has read, and goes on in code.
routine emit_in_code
    emit
in_code:
    cmp     pos, hard_end
    ccmp    depth, #0, #0, hs
    b.eq    try_run                         // Masks cannot count an interpolation's braces.
end emit_in_code

routine by_rule
    cmp     kinds, kinds_end
    b.eq    finish_in_code
    find    MASK_SPACE, not
    cmp     pos, size
    b.eq    end_of_source
    mov     token, pos
    look
    and     kind, ahead, #0xff
    ldrb    w_t4, [classes, kind]
    tbnz    t4, #QUOTE_BIT, string
    tbz     t4, #OPERATOR_BIT, not_operator
    and     w_t0, w_ahead, #0xffff
    mov     w_t1, #PAIR(SLASH, SLASH)
    cmp     w_t0, w_t1
    b.eq    line_comment
    mov     w_t1, #PAIR(SLASH, STAR)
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
    mov     w_kind, w_t3
    cbz     depth, emit_in_code
    b       count_brace
end operator

routine not_operator
    tbnz    t4, #DIGIT_BIT, number
    cbz     t4, bad_characters
    cmp     w_kind, #'r'
    b.ne    any_word
    class_ahead t0, 1
    tbnz    t0, #QUOTE_BIT, raw_string
end not_operator

routine any_word
    find    MASK_WORD, not
    bl      word_kind
    b       emit_in_code
end any_word

routine bad_characters
    advance 1
    class_ahead t0, 0
    cbz     t0, bad_characters
    mov     w_kind, #ERROR_CHARACTER
    b       emit_in_code
end bad_characters

routine end_of_source
    cbz     depth, finish_in_code
    mov     depth, #0
    mov     token, pos
    emit_kind ERROR_OPEN_INTERPOLATION
    b       finish_in_code
end end_of_source
