// Masks to the starts and ends of a run's tokens.
//
// Bit i of a window speaks of the byte at `pos` + i, and every rule looks back, never ahead.
// Windows overlap by eight bytes, so "the byte before" is a shifted operand, which ARM64 gives for
// nothing. Only two facts are carried over: being in a comment, and being in a string.

#define SHORT_RUN 8                         // Fewer tokens do not repay a run's set-up.
#define FIRST_BACK_OFF 7                    // Bytes. Each is one less than a power of two.
#define LAST_BACK_OFF 511

// Cutting borrows nearly every register.
alias ends_limit, 0
alias run_starts, 1
alias run_ends, 2
alias places, 3
alias place_sizes, 4
alias origin, 8                             // What the run's 16-bit offsets count from.
alias last_window, 23                       // No window starts at or past this offset.
alias comment, 24                           // From a comment's second slash to its end.
alias in_string, 25                         // From an opening quote to before the closing one.

// A window of each mask, and what takes its register once it has been used.
alias quotes, 12
alias space, 13
alias word, 14
alias continues, 14                         // Belongs to the same token as the byte before.
alias stop, 15
alias first, 16
alias pairs, 16                             // May make an operator with the byte before.
alias second, 17
alias single, 26
alias hard, 26
alias double, 28
alias code, 30

.macro cut_constants
// By 8 bits: the places of those that are set.
bit_places:
    .set    .Lbits, 0
    .rept   256
    .set    .Lset, 0
    .irp    place, 0, 1, 2, 3, 4, 5, 6, 7
    .if     (.Lbits >> \place) & 1
    .byte   \place
    .set    .Lset, .Lset + 1
    .endif
    .endr
    .fill   8 - .Lset, 1, 0
    .set    .Lbits, .Lbits + 1
    .endr
// By 8 bits: twice the number that are set.
bit_place_sizes:
    .set    .Lbits, 0
    .rept   256
    .set    .Lset, 0
    .irp    place, 0, 1, 2, 3, 4, 5, 6, 7
    .set    .Lset, .Lset + ((.Lbits >> \place) & 1)
    .endr
    .byte   2 * .Lset
    .set    .Lbits, .Lbits + 1
    .endr
.endm

// Appends, as 16-bit numbers, v20 plus the place of each bit set in the byte `bits`. Always stores
// eight, with no branch. Changes `bits` and v0.
.macro append_places list, bits
    ldr     d0, [places, \bits, lsl #3]
    ldrb    w_\bits, [place_sizes, \bits]
    uaddw   v0.8h, v20.8h, v0.8b
    st1     {v0.8h}, [\list], \bits
.endm

.macro load_window
    add     t0, masks, pos, asr #3
    ldr     single, [t0, #MASK_SINGLE]
    ldr     first, [t0, #MASK_FIRST]
    ldr     stop, [t0, #MASK_STOP]
    ldr     space, [t0, #MASK_SPACE]
    ldr     quotes, [t0, quote_mask]
    ldr     word, [t0, #MASK_WORD]
    ldr     double, [t0, #MASK_DOUBLE]
    ldr     code, [t0, #MASK_CODE]
    ldr     second, [t0, #MASK_SECOND]
.endm

// `pos` is between two tokens, outside any string.
routine try_run
    sub     t4, kinds_end, kinds
    ands    t4, t4, #-BATCH
    b.ne    1f
    ldr     t0, [sp, #FRAME_FIRST_KIND]
    cmp     kinds, t0
    b.eq    by_rule
    b       finish_in_code                  // The next call may have room for a run.
1:  add     t0, pos, #2 * READ_AHEAD
    cmp     t0, size
    b.hi    by_rule
    cmp     pos, masked_end
    b.lo    2f
    bl      classify

2:  stp     lexer, starts, [sp, #FRAME_LEXER]
    stp     lengths, kinds, [sp, #FRAME_LENGTHS]
    str     kinds_end, [sp, #FRAME_KINDS_END]
    add     run_starts, sp, #FRAME_STARTS
    add     run_ends, run_starts, #STARTS_TO_ENDS
    mov     t0, #RUN_TOKENS
    cmp     t4, t0
    csel    t4, t4, t0, lo
    add     ends_limit, run_ends, t4, lsl #1
    address places, bit_places
    add     place_sizes, places, #256 * 8
    sub     last_window, size, #READ_AHEAD + 8
    add     t0, pos, #RUN_BYTES
    cmp     t0, last_window
    csel    last_window, t0, last_window, lo
    mov     in_string, #0                   // `comment` is `depth`, and so is 0 already.
    movi    v20.8h, #8
    movi    v8.8h, #8

    // In the first window, all that lies before the run becomes white space.
    and     t1, pos, #7
    mov     t2, #-1 << 8
    lsl     t2, t2, t1
    and     pos, pos, #-8
    sub     pos, pos, #8
    mov     origin, pos
    load_window
.irp mask, word, stop, first, double
    and     \mask, \mask, t2
.endr
    orn     space, space, t2
    orn     code, code, t2
    b       carve
end try_run

routine next_chunk
    bl      classify
end next_chunk

routine cut_window
    load_window
carve:
    // A borrow ripples from a line's first `//` to its end. That takes the slashes for a comment
    // even in a string, which is then hard.
    and     t0, single, first
    and     t0, t0, t0, lsl #1
    and     t1, stop, space                 // Line ends.
    orr     t0, t0, comment, lsr #WINDOW
    sub     comment, t1, t0
    orr     comment, comment, t0
    bic     comment, comment, t1

    // The parity of the quotes so far. PMULL would do it at once, but it is optional, and lies two
    // moves between register files away.
    and     quotes, quotes, stop
    bic     quotes, quotes, comment
    sbfx    in_string, in_string, #WINDOW - 1, #1
    eor     t0, quotes, quotes, lsl #1
.irp shift, 2, 4, 8, 16, 32
    eor     t0, t0, t0, lsl #\shift
.endr
    eor     in_string, in_string, t0

    // What is hard if it stands in code. A carry ripples through each number.
    and     t0, double, word                // Digits.
    bic     t1, t0, word, lsl #1            // Those that start a number.
    and     hard, t1, double, lsl #1        // .5
    add     t1, t1, t0
    bic     t1, t1, t0
    and     t1, t1, word                    // 0x1, 1e3, 1_000
    orr     hard, hard, t1
    orr     t0, word, quotes
    and     t0, quotes, t0, lsl #1          // r' and '''
    orr     hard, hard, t0
    orr     t0, code, quotes
    orn     hard, hard, t0                  // The other quote, and bytes that are errors.

    eor     t0, in_string, quotes           // Strings, from after the opening quote.
    orr     t1, t0, comment
    and     word, word, word, lsl #1
    orr     continues, word, t1
    orr     t1, t1, #0xff                   // Not code, or dealt with by the window before.
    bic     hard, hard, t1
    and     stop, stop, code
    orr     stop, stop, comment
    and     stop, stop, t0                  // What a plain string cannot hold.
    orr     hard, hard, stop
    and     pairs, second, first, lsl #1
    bics    pairs, pairs, t1
    b.ne    join_pairs
end cut_window

routine list_tokens
    orn     t0, continues, space            // In a token.
    bic     t2, t0, continues               // Starts.
    lsl     t3, t0, #1
    bic     t3, t3, continues               // Ends: the first byte after a token.
.irp shift, 8, 16, 24, 32, 40, 48, 56
    ubfx    t0, t2, #\shift, #8
    ubfx    t1, t3, #\shift, #8
    append_places run_starts, t0
    append_places run_ends, t1
    add     v20.8h, v20.8h, v8.8h
.endr
    cbnz    hard, stop_at_hard
    add     pos, pos, #WINDOW
    cmp     pos, last_window
    ccmp    run_ends, ends_limit, #2, lo
    ccmp    pos, masked_end, #2, lo
    b.lo    cut_window
end list_tokens

routine leave_windows
    cmp     pos, last_window
    ccmp    run_ends, ends_limit, #2, lo
    b.lo    next_chunk
    add     hard_end, pos, #8
    b       close_run
end leave_windows

// Few windows have two operator bytes side by side. Asking the automaton about those costs less
// than the two more lookups of every byte that would give exact masks.
routine join_pairs
    address t3, lexer_operator_columns
    address stop, lexer_operator_steps
1:  neg     second, pairs
    and     second, second, pairs           // The earliest pair's bit.
    ctz     t0, pairs
    eor     pairs, pairs, second
    add     t0, t0, pos
    sub     t0, t0, #1
    padded  t1, t0
    ldr     w_t0, [t1, t0]
    ubfx    t1, t0, #8, #8
    ubfx    t2, t0, #16, #8
    ldrb    w_t1, [t3, t1]
    ldrb    w_t2, [t3, t2]
    bfi     t1, t0, #OPERATOR_ROW_SHIFT, #8
    ldrb    w_t1, [stop, t1]
    cmp     t1, #0
    csel    t1, second, xzr, ne
    orr     continues, continues, t1
    ccmp    t2, #0, #4, ne                  // NE: a third byte might join them.
    mov     w_t1, #PAIR(SLASH, STAR)
    and     w_t0, w_t0, #0xffff
    ccmp    w_t0, w_t1, #4, eq              // EQ: that, or they open a block comment.
    csel    t1, second, xzr, eq
    orr     hard, hard, t1
    cbnz    pairs, 1b
    b       list_tokens
end join_pairs

routine stop_at_hard
    ctz     t0, hard
    add     hard_end, pos, t0
end stop_at_hard

// What close_run leaves for name.inc.
alias count, 28                             // Of the run's tokens.
alias offsets, 14                           // The list of their starts,
alias end_offsets, 15                       // and that of their ends.

// Keeps the tokens that nothing from `hard_end` on can change. A token's extent depends on at most
// the two bytes after it, as in `1.5`.
routine close_run
    sub     t0, size, #READ_AHEAD
    cmp     hard_end, t0
    csel    hard_end, hard_end, t0, lo
    sub     t3, hard_end, origin
    strh    w_t3, [run_starts]              // In case no token was left open.
    add     offsets, sp, #FRAME_STARTS
    add     end_offsets, offsets, #STARTS_TO_ENDS
    strh    wzr, [end_offsets, #-2]         // Ends the loop below.
    cmp     run_ends, ends_limit
    csel    run_ends, run_ends, ends_limit, lo
    sub     t1, t3, #2
1:  ldrh    w_t0, [run_ends, #-2]!
    cmp     t0, t1
    b.hi    1b
    add     run_ends, run_ends, #2
    sub     t2, run_ends, end_offsets
    lsr     count, t2, #1
    ldrh    w_t0, [offsets, t2]
    cmp     t0, t3
    csel    t0, t0, t3, lo
    add     pos, origin, t0

    // Empty tokens fill the last batch: they are safe to read, and pass no filter.
    add     t2, offsets, t2
    stp     q8, q8, [t2]
    stp     q8, q8, [run_ends]

    // The masks know one quote, and the other is hard. A file mostly keeps to one.
    ldrb    w_t0, [source, hard_end]
    mov     t1, #MASK_SINGLE
    cmp     w_t0, #SINGLE_QUOTE
    csel    quote_mask, t1, quote_mask, eq
    mov     t1, #MASK_DOUBLE
    cmp     w_t0, #DOUBLE_QUOTE
    csel    quote_mask, t1, quote_mask, eq

    // The rules must pass the hard byte, unless the run was only full. Where short runs follow
    // each other, as in a table of doubles, the rules are faster, and take twice as much each time.
    ldr     t0, [sp, #FRAME_BACK_OFF]
    lsl     t0, t0, #1
    orr     t0, t0, #FIRST_BACK_OFF
    and     t0, t0, #LAST_BACK_OFF
    cmp     count, #SHORT_RUN
    csel    t0, t0, xzr, lo
    add     hard_end, hard_end, t0
    str     t0, [sp, #FRAME_BACK_OFF]
    cmp     run_ends, ends_limit
    csinc   hard_end, xzr, hard_end, eq

    // A token that was left open may have begun before this chunk.
    add     t0, masks, pos, lsr #3
    add     t1, sp, #FRAME_MASKS
    cmp     t0, t1
    csel    masked_end, masked_end, xzr, hs
end close_run                               // On into name.inc.
