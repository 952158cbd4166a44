// Plain tokens, from the masks alone.
//
// A window starts at `pos`, between two tokens of code. It takes every byte for code, which is
// true up to the first token that is not plain, and it stops there. The masks may call a token
// not plain when it is, as for the `!` of `!.`: the rules read any token rightly.

alias glued, 13                             // Bytes of a word that has more of them.
alias firsts, 14                            // Bytes that start a token.
alias ruled, 15                             // Those of them that start one that is not plain.
alias lasts, 13
alias span, 16                              // How many bytes the window takes.

routine new_chunk
    bl      classify
    cmp     pos, size
    b.lo    open_window
    b       finish_in_code
end new_chunk

// Writes the token that a rule has read, and goes on in code.
routine emit_in_code
    emit
end emit_in_code

routine window
    cmp     kinds, window_end
    b.hi    without_window
    cmp     pos, masked_end
    b.hs    new_chunk
open_window:
    add     t0, masks, pos, lsr #3
    ldr     glued, [t0, #MASK_WORD]
    ldr     firsts, [t0, #MASK_SPACE]
    ldr     ruled, [t0, #MASK_FIRST]
    ldr     t1, [t0, #MASK_SECOND]
    ldr     t2, [t0, #MASK_PREFIX]
    ldr     t3, [t0, #MASK_PLAIN]
    and     t0, pos, #7

    and     glued, glued, glued, lsr #1
    and     ruled, ruled, t1, lsr #1
    bic     t2, t2, t3, lsr #1
    orn     ruled, ruled, t3
    orr     ruled, ruled, t2
    lsr     glued, glued, t0
    lsr     firsts, firsts, t0
    lsr     ruled, ruled, t0
    orr     firsts, firsts, glued, lsl #1   // Inverted, for now.
    bic     ruled, ruled, firsts

    // Leave a word that runs out of the window to the next one; or, if it fills this one, to a rule.
    mvn     t1, glued, lsl #64 - WINDOW
    clz     t1, t1
    mov     span, #WINDOW
    sub     span, span, t1
    ctz     t1, ruled
    cmp     t1, span
    csel    span, t1, span, ls
    ccmp    span, #0, #4, hi                // From here on, EQ means that a rule comes next.

    mov     t1, #-1
    lsl     t1, t1, span
    orr     firsts, firsts, t1
    mvn     firsts, firsts
    cbz     firsts, close_window
    mvn     lasts, glued
    rbit    firsts, firsts                  // CLZ finds the earliest bit in one step.
    rbit    lasts, lasts
end window

routine plain_token
    clz     t0, firsts
    lsr     t1, top_bit, t0
    eor     firsts, firsts, t1
    lsl     t1, lasts, t0
    clz     t1, t1
    add     t0, t0, pos
    ldrb    w_t2, [source, t0]
    str     w_t0, [starts], #4
    str     w_t1, [lengths], #4
    strb    w_t2, [kinds], #1
    cbnz    firsts, plain_token
end plain_token

routine close_window
    add     pos, pos, span
    b.ne    window
end close_window                            // On into code.inc.
