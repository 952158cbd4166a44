// Tells a keyword from an identifier, one word at a time.

// For each length up to `longest`: `width` bytes that keep that much of a text.
.macro prefix_masks longest, width
    .set    .Llength, 0
    .rept   \longest + 1
    .fill   .Llength, 1, 0xff
    .fill   \width - .Llength, 1, 0
    .set    .Llength, .Llength + 1
    .endr
.endm

.macro keyword_constants
keyword_prefixes:
    prefix_masks KEYWORD_MAX, 16
.endm

// Keeps `kind` if Z is set.
.macro kind_or_identifier
    csinc   w_kind, w_kind, wzr, eq
.endm

.if KIND_IDENTIFIER != 1
    .error "kind_or_identifier adds 1 to 0"
.endif

// Called with BL. Sets `kind` for the word from `token` to `pos`. Changes t0 to t4.
routine word_kind
    sub     t1, pos, token
    sub     t0, t1, #2
    cmp     t0, #KEYWORD_MAX - 2
    b.ls    1f
    mov     w_kind, #KIND_IDENTIFIER
    ret
1:  padded  t0, token
    add     t0, t0, token
end word_kind

// Likewise, for the t1 bytes at t0. They are 2 to KEYWORD_MAX, and 16 can be read. Hashes as
// spelling_candidate does.
routine spelled_kind
    ldp     t2, t3, [t0]
    add     t0, t0, t1
    ldurh   w_t0, [t0, #-2]
    bfi     w_t0, w_t2, #16, #8
    orr     w_t0, w_t0, w_t1, lsl #24
    adrp    t4, lexer_hash_multiplier
    ldr     w_t4, [t4, :lo12:lexer_hash_multiplier]
    mul     w_t0, w_t0, w_t4
    lsr     w_t0, w_t0, #32 - SLOT_BITS
    address t4, lexer_hash_slots
    ldrb    w_kind, [t4, t0]

    // The text and the length are compared at once.
    address t0, keyword_prefixes
    add     t0, t0, t1, lsl #4
    ldp     t0, t4, [t0]
    and     t2, t2, t0
    and     t3, t3, t4
    orr     t3, t3, t1, lsl #8 * (SPELLING_LENGTH - 8)
    address t0, lexer_spellings
    add     t0, t0, kind, lsl #SPELLING_SHIFT
    ldp     t0, t4, [t0]
    cmp     t2, t0
    ccmp    t3, t4, #0, eq
    kind_or_identifier
    ret
end spelled_kind
