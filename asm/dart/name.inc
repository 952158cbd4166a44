// Writes a run's tokens with their kinds, in three loops.
//
// The first bytes decide, but for keywords and operators of two bytes. NEON has no gather, so the
// first loop collects four bytes of each token in the caller's array of lengths, where LD4 can
// transpose them. The second names a batch at once, and a filter lists the few tokens that may be
// keywords or such operators. The third looks those up.

alias candidates, 15                        // Their list overwrites `end_offsets`.
alias batch_kinds, 16
alias left, 17                              // Tokens, in the first two loops.

.macro name_constants
bit_weights:
    .byte   1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128
short_prefixes:
    prefix_masks 8, 8
.endm

routine name_run
    ldp     lexer, starts, [sp, #FRAME_LEXER]
    ldr     lengths, [sp, #FRAME_LENGTHS]
    cbz     count, end_run
    dup     v7.4s, w_origin
    mov     t2, offsets
    mov     t3, starts
    mov     t4, lengths
    mov     left, count
end name_run

routine gather_heads
    ldp     q4, q5, [t2], #32
    uaddw   v0.4s, v7.4s, v4.4h
    uaddw2  v1.4s, v7.4s, v4.8h
    uaddw   v2.4s, v7.4s, v5.4h
    uaddw2  v3.4s, v7.4s, v5.8h
    st1     {v0.4s - v3.4s}, [t3]
.irp offset, 0, 8, 16, 24, 32, 40, 48, 56
    ldp     w_t0, w_t1, [t3, #\offset]
    ldr     w_t0, [source, t0]
    ldr     w_t1, [source, t1]
    stp     w_t0, w_t1, [t4, #\offset]
.endr
    add     t3, t3, #4 * BATCH
    add     t4, t4, #4 * BATCH
    subs    left, left, #BATCH
    b.hi    gather_heads
end gather_heads

// Narrows the filter's bits in v4 by the low nibbles of `bytes`.
.macro filter bytes, table
    and     \bytes\().16b, \bytes\().16b, v9.16b
    tbl     \bytes\().16b, {\table\().16b}, \bytes\().16b
    and     v4.16b, v4.16b, \bytes\().16b
.endm

routine prepare_names
    address t0, first_kinds
    ld1     {v24.16b - v27.16b}, [t0], #64
    ld1     {v28.16b - v31.16b}, [t0]
    address t0, keyword_filter
    ld1     {v16.16b - v19.16b}, [t0], #64  // By first byte,
    ld1     {v12.16b - v15.16b}, [t0]       // by the next three, and by length.
    adrp    t0, bit_weights
    ldr     q11, [t0, :lo12:bit_weights]
    movi    v9.16b, #15
    movi    v21.16b, #64
    movi    v10.16b, #SLASH
    movi    v22.16b, #KIND_LINE_COMMENT
    movi    v20.8h, #0
    ldr     batch_kinds, [sp, #FRAME_KINDS]
    mov     t3, candidates
    mov     t4, lengths
    mov     left, count
end prepare_names

routine name_batch
    ld4     {v0.16b - v3.16b}, [t4]         // Byte i of vn is byte n of token i.
    sub     v4.16b, v0.16b, v21.16b
    tbl     v23.16b, {v24.16b - v27.16b}, v0.16b
    tbx     v23.16b, {v28.16b - v31.16b}, v4.16b
    tbl     v4.16b, {v16.16b - v19.16b}, v4.16b
    cmeq    v5.16b, v0.16b, v10.16b
    cmeq    v6.16b, v1.16b, v10.16b
    cmeq    v7.16b, v2.16b, v10.16b
    and     v5.16b, v5.16b, v6.16b
    sub     v7.16b, v22.16b, v7.16b         // A third slash adds KIND_DOC.
    bit     v23.16b, v7.16b, v5.16b
    str     q23, [batch_kinds], #BATCH

    filter  v1, v12
    filter  v2, v13
    filter  v3, v14
    cmeq    v0.16b, v0.16b, v23.16b         // An operator passes if its length does.
    orr     v4.16b, v4.16b, v0.16b

    ldr     q2, [offsets, #STARTS_TO_ENDS]
    ldr     q3, [offsets, #STARTS_TO_ENDS + 16]
    ldp     q0, q1, [offsets], #32
    sub     v5.8h, v2.8h, v0.8h
    sub     v6.8h, v3.8h, v1.8h
    uxtl    v0.4s, v5.4h
    uxtl2   v1.4s, v5.8h
    uxtl    v2.4s, v6.4h
    uxtl2   v3.4s, v6.8h
    stp     q0, q1, [t4]                    // With ST1's write-back, the next LD4 would wait.
    stp     q2, q3, [t4, #32]
    add     t4, t4, #4 * BATCH
    uqxtn   v5.8b, v5.8h
    uqxtn2  v5.16b, v6.8h
    tbl     v5.16b, {v15.16b}, v5.16b
    cmtst   v4.16b, v4.16b, v5.16b

    and     v4.16b, v4.16b, v11.16b
    addp    v4.16b, v4.16b, v4.16b
    addp    v4.16b, v4.16b, v4.16b
    addp    v4.16b, v4.16b, v4.16b
    umov    w_t0, v4.b[0]
    umov    w_t1, v4.b[1]
    append_places t3, t0
    add     v20.8h, v20.8h, v8.8h
    append_places t3, t1
    add     v20.8h, v20.8h, v8.8h
    subs    left, left, #BATCH
    b.hi    name_batch
end name_batch

alias index, 8
alias candidates_end, 14
alias spellings, 17                         // These three are the parts of lexer_short_hash.
alias spelled_kinds, 24
alias multiplier, 25
alias prefixes, 26

routine prepare_lookups
    cmp     t3, candidates
    b.eq    end_run
    mov     candidates_end, t3
    ldr     kinds, [sp, #FRAME_KINDS]
    address spellings, lexer_short_hash
    add     spelled_kinds, spellings, #SHORT_KINDS
    ldr     multiplier, [spellings, #SHORT_MULTIPLIER]
    address prefixes, short_prefixes
end prepare_lookups

routine look_up_candidate
    ldrh    w_index, [candidates], #2
    ldr     w_t0, [starts, index, lsl #2]
    ldr     w_t1, [lengths, index, lsl #2]
    cmp     t1, #8
    b.hi    look_up_long
    ldr     t0, [source, t0]
    ldr     t1, [prefixes, t1, lsl #3]
    and     t0, t0, t1
    mul     t1, t0, multiplier
    lsr     t1, t1, #64 - SLOT_BITS
    ldr     t2, [spellings, t1, lsl #3]
    ldrb    w_kind, [spelled_kinds, t1]
    cmp     t0, t2
    kind_or_identifier
keep_kind:
    strb    w_kind, [kinds, index]
    cmp     candidates, candidates_end
    b.lo    look_up_candidate
end look_up_candidate

routine end_run
    ldp     kinds, kinds_end, [sp, #FRAME_KINDS]
    add     starts, starts, count, lsl #2
    add     lengths, lengths, count, lsl #2
    add     kinds, kinds, count
    mov     depth, #0
    address classes, lexer_classes
    b       in_code
end end_run

// Few keywords are longer than eight bytes.
routine look_up_long
    add     t0, source, t0
    bl      spelled_kind
    b       keep_kind
end look_up_long
