// Drafts to tokens, a batch at a time. x0 is their count, and the scanning registers are free.
//
// NEON gives every word the kind IDENTIFIER, and marks those whose first byte and length are a
// keyword's. Only these are hashed and compared, with no branch on the outcome.

alias remaining, 4
alias marked, 6                             // A bit for each token of the batch, the first on top.
alias index, 7
alias multiplier, 8
alias slots, 21
alias spellings, 22
alias prefixes, 23

.macro kinds_constants
low_bytes:
    .byte   0, 4, 8, 12, 16, 20, 24, 28, 32, 36, 40, 44, 48, 52, 56, 60
bit_weights:
    .byte   1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128
// By length: 16 bytes that keep that much of a text.
prefix_masks:
    .set    .Llength, 0
    .rept   KEYWORD_MAX + 1
    .fill   .Llength, 1, 0xff
    .fill   16 - .Llength, 1, 0
    .set    .Llength, .Llength + 1
    .endr
.endm

// Finishes the 16 tokens from number `first` of the batch. Leaves in `marks` the bit_weights of
// those that could be keywords.
.macro name_tokens first, marks
    ldr     q4, [kinds, #\first]
    ld1     {v0.4s - v3.4s}, [t0]
    tbl     \marks\().16b, {v0.16b - v3.16b}, v17.16b
    add     v0.4s, v0.4s, v19.4s
    add     v1.4s, v1.4s, v19.4s
    add     v2.4s, v2.4s, v19.4s
    add     v3.4s, v3.4s, v19.4s
    st1     {v0.4s - v3.4s}, [t0], #64
    sub     v0.16b, v4.16b, v20.16b
    cmgt    v1.16b, v21.16b, v4.16b         // Signed: above 127, and below the errors.
    tbx     v4.16b, {v24.16b - v27.16b}, v0.16b
    mla     v4.16b, v1.16b, v22.16b
    str     q4, [kinds, #\first]
    tbl     v0.16b, {v28.16b - v31.16b}, v0.16b
    tbl     \marks\().16b, {v16.16b}, \marks\().16b
    cmtst   \marks\().16b, \marks\().16b, v0.16b
    and     \marks\().16b, \marks\().16b, v18.16b
.endm

routine name_drafts
    mov     remaining, x0
    sub     starts, starts, x0, lsl #2
    sub     lengths, lengths, x0, lsl #2
    mov     kinds, first_kind
    address t0, plain_kinds
    ld1     {v24.16b - v27.16b}, [t0]
    address t0, keyword_lengths
    ld1     {v28.16b - v31.16b}, [t0]
    address t0, length_bits
    ldr     q16, [t0]
    address t0, low_bytes
    ldp     q17, q18, [t0]
    movi    v19.4s, #1
    movi    v20.16b, #64
    movi    v21.16b, #KIND_FIRST_ERROR
    movi    v22.16b, #OPERATOR_DRAFT
    address slots, lexer_hash_slots
    address spellings, lexer_spellings
    address prefixes, prefix_masks
    address t0, lexer_hash_multiplier
    ldr     w_multiplier, [t0]
end name_drafts

routine name_batch
    mov     t0, lengths
    name_tokens 0, v5
    name_tokens 16, v6
    name_tokens 32, v7
    name_tokens 48, v23
    addp    v5.16b, v5.16b, v6.16b
    addp    v7.16b, v7.16b, v23.16b
    addp    v5.16b, v5.16b, v7.16b
    addp    v5.16b, v5.16b, v5.16b
    fmov    marked, d5

    mov     t0, #-1                         // What lies past the last token is not ours to follow.
    lsl     t0, t0, remaining
    cmp     remaining, #BATCH
    csel    t0, t0, xzr, lo
    bics    marked, marked, t0
    b.eq    next_batch
    rbit    marked, marked
end name_batch

// Hashes as spelling_candidate does, then compares with the spelling and its length at once.
routine look_up_keyword
    clz     index, marked
    lsr     t0, top_bit, index
    eor     marked, marked, t0
    ldr     w_t0, [starts, index, lsl #2]
    ldr     w_t1, [lengths, index, lsl #2]
    padded  t2, t0
    add     t0, t2, t0
    ldp     t2, t3, [t0]
    add     t0, t0, t1
    ldurh   w_t0, [t0, #-2]
    bfi     w_t0, w_t2, #16, #8
    orr     w_t0, w_t0, w_t1, lsl #24
    mul     w_t0, w_t0, w_multiplier
    lsr     w_t0, w_t0, #HASH_SHIFT
    ldrb    w_kind, [slots, t0]
    add     t0, prefixes, t1, lsl #4
    ldp     t4, t5, [t0]
    and     t2, t2, t4
    and     t3, t3, t5
    orr     t3, t3, t1, lsl #8 * (SPELLING_LENGTH - 8)
    add     t0, spellings, kind, lsl #SPELLING_SHIFT
    ldp     t4, t5, [t0]
    cmp     t2, t4
    ccmp    t3, t5, #0, eq
    csinc   w_kind, w_kind, wzr, eq         // 1 is KIND_IDENTIFIER.
    strb    w_kind, [kinds, index]
    cbnz    marked, look_up_keyword
end look_up_keyword

.if KIND_IDENTIFIER != 1
    .error "look_up_keyword makes IDENTIFIER by adding 1 to 0"
.endif

routine next_batch
    add     starts, starts, #4 * BATCH
    add     lengths, lengths, #4 * BATCH
    add     kinds, kinds, #BATCH
    subs    remaining, remaining, #BATCH
    b.hi    name_batch
end next_batch
