// Comments. `ahead` holds their first bytes.

// Sets `kind` to `plain`, or to its doc comment if the third byte is `third`.
.macro comment_kind plain, third
    byte_ahead t0, 2
    mov     w_kind, #\plain
    cmp     w_t0, #\third
    cinc    w_kind, w_kind, eq
.endm

.if KIND_DOC != 1
    .error "comment_kind adds 1"
.endif

routine line_comment
    comment_kind KIND_LINE_COMMENT, SLASH
    find    MASK_STOP, and=MASK_SPACE
    b       emit_in_code
end line_comment

alias nesting, 13

// MASK_FIRST holds the slash and the star, among a few other bytes.
routine block_comment
    comment_kind KIND_BLOCK_COMMENT, STAR
    mov     nesting, #0
    mov     w_t5, #PAIR(SLASH, STAR)
    mov     w_t6, #PAIR(STAR, SLASH)
1:  add     nesting, nesting, #1
2:  add     pos, pos, #1
3:  add     pos, pos, #1
    find    MASK_FIRST
    cmp     pos, size
    b.eq    4f
    look
    cmp     w_t5, w_ahead, uxth
    b.eq    1b
    cmp     w_t6, w_ahead, uxth
    b.ne    3b
    subs    nesting, nesting, #1
    b.ne    2b
    add     pos, pos, #2
    b       emit_in_code

4:  mov     w_kind, #ERROR_OPEN_COMMENT
    b       emit_in_code
end block_comment
