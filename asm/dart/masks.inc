// Source to bit masks.
//
// NEON cannot gather one bit from each byte, and the usual stand-ins cost six instructions or more
// a mask. So each byte is looked up once, which gives its bit for all eight masks, and that matrix
// of bits is transposed.

// ASCII's 128 entries would take a TBL and a TBX of four registers, which Neoverse cores split into
// eight operations. So generate.py folds them into three registers, and a first lookup tells how
// far each byte's entry has moved. Past ASCII, both lookups miss and give 0.
.macro look_up classes, bytes
    ushr    \classes\().16b, \bytes\().16b, #2
    tbl     \classes\().16b, {v24.16b, v25.16b}, \classes\().16b
    add     \classes\().16b, \classes\().16b, \bytes\().16b
    tbl     \classes\().16b, {v26.16b - v28.16b}, \classes\().16b
.endm

// Stores 128 bits of mask `index` and of `index` + 4.
.macro store_masks index, first, second
    join_nibbles \first, \second
    str     q4, [t1, #\index * MASK_SIZE]
    str     q5, [t1, #(\index + 4) * MASK_SIZE]
.endm

// Called with BL when `pos` has reached `masked_end`. Makes the masks of the next chunk, or, at
// the end of the source, sets `pos` to `size`. Changes t0 to t3, and all vectors but v8 to v15
// and v20.
routine classify
    cmp     pos, size
    b.lo    1f
    mov     pos, size
    ret

1:  and     t0, pos, #-8                    // The next block's offset,
    add     t1, sp, #FRAME_MASKS            // and the place of its bits.
    sub     masks, t1, t0, lsr #3

    ldr     t2, [sp, #FRAME_CHUNK]
    add     t2, t2, t0
    add     t3, size, #WINDOW
    cmp     t2, t3
    csel    t2, t2, t3, lo                  // No block starts at or past this offset.

    address t3, class_moves
    ld1     {v24.16b, v25.16b}, [t3], #32   // mask_classes follows.
    ld1     {v26.16b - v28.16b}, [t3]
    movi    v22.16b, #0xaa
    movi    v23.16b, #0xcc
end classify

routine classify_block
    padded  t3, t0
    add     t3, t3, t0
    ld4     {v0.16b - v3.16b}, [t3], #64
    ld4     {v4.16b - v7.16b}, [t3]
    look_up v16, v0
    look_up v17, v1
    look_up v18, v2
    look_up v19, v3
    look_up v0, v4
    look_up v1, v5
    look_up v2, v6
    look_up v3, v7
    transpose v16, v17, v18, v19
    transpose v0, v1, v2, v3
    store_masks 0, v16, v0
    store_masks 1, v17, v1
    store_masks 2, v18, v2
    store_masks 3, v19, v3
    add     t0, t0, #BLOCK
    add     t1, t1, #BLOCK / 8
    cmp     t0, t2
    b.lo    classify_block
end classify_block

routine classified
    sub     masked_end, t0, #WINDOW
    cmp     masked_end, size
    csel    masked_end, masked_end, size, lo
    ret
end classified
