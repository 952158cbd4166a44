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
alias unread, 14                            // A star before this offset is part of a `/*`.

// Only slashes are searched for: stars and dashes come in long rows.
routine block_comment
    comment_kind KIND_BLOCK_COMMENT, STAR
    mov     nesting, #0
1:  add     nesting, nesting, #1
    add     pos, pos, #2
    mov     unread, pos
2:  find    MASK_SINGLE, and=MASK_FIRST
    cmp     pos, size
    b.eq    4f
    sub     t0, pos, #1
    ldrb    w_t1, [source, t0]
    cmp     w_t1, #STAR
    ccmp    t0, unread, #0, eq
    b.hs    3f
    look
    byte_ahead t0, 1
    cmp     w_t0, #STAR
    b.eq    1b
    add     pos, pos, #1
    b       2b

3:  add     pos, pos, #1
    subs    nesting, nesting, #1
    b.ne    2b
    b       emit_in_code

4:  mov     w_kind, #ERROR_OPEN_COMMENT
    b       emit_in_code
end block_comment
