// The lexer's registers and frame, and the three things that every rule does with them: look at
// the source, search a mask, and write a token.

alias lexer, 0
alias starts, 1                             // These three point at the next token's place.
alias lengths, 2
alias kinds, 3
alias kinds_end, 4
alias source, 5
alias size, 6
alias pos, 7                                // The offset of the next byte to read.
alias token, 8                              // The offset of the token being read.
alias t0, 9
alias t1, 10
alias t2, 11
alias t3, 12
alias t4, 13
alias t5, 14
alias t6, 15
alias kind, 16
alias ahead, 17                             // Four bytes of source, from `look`.
alias tail, 19                              // Like `source`, but for offsets past `tail_start`.
alias tail_start, 20                        // Signed.
alias masks, 21                             // Where the first mask's bit for offset 0 would be.
alias masked_end, 22                        // 64 bits of each mask can be loaded below this offset.
alias window_end, 23                        // The last value of `kinds` at which a window may open.
alias depth, 24                             // As in struct rf_lexer.
alias quote, 25                             // Likewise, with RAW_BIT.
alias classes, 26                           // lexer_classes
alias top_bit, 27
alias first_kind, 28

#define RAW_BIT 8

#define GROUP 128                           // Bytes that are classified at once.
#define CHUNK 2048                          // Bytes that the masks hold.
#define WINDOW 56                           // Bits of a mask that any load has, with one to spare.
#define BATCH 64                            // Tokens that are named at once.

// The masks, by their offset from the first.
#define MASK_SIZE (CHUNK / 8)
#define MASK_SPACE (0 * MASK_SIZE)
#define MASK_WORD (1 * MASK_SIZE)
#define MASK_PLAIN (2 * MASK_SIZE)          // Space, or a byte that can start a plain token.
#define MASK_FIRST (3 * MASK_SIZE)          // Starts some longer operator, or a comment.
#define MASK_SECOND (4 * MASK_SIZE)         // Is the second byte of one.
#define MASK_PREFIX (5 * MASK_SIZE)         // The `r` of a raw string, or the `.` of `.5`.
#define MASK_LINE_END (6 * MASK_SIZE)
#define MASK_TEXT_STOP (7 * MASK_SIZE)      // May end a run of a string's text.

// The caller's source has no padding, so its last GROUP bytes are read from a copy that does.
// The padding is line feeds, which end every token but a comment or string of several lines.
#define PADDING 192
#define FRAME_TAIL SAVED_SIZE
#define FRAME_PADDING (FRAME_TAIL + GROUP)
#define FRAME_MASKS (FRAME_PADDING + PADDING)
#define FRAME_SIZE (FRAME_MASKS + 8 * MASK_SIZE)

// A larger frame could step over the guard page of a stack.
.if FRAME_SIZE >= 4096 || PADDING < WINDOW + GROUP
    .error "the frame is too large, or its padding too small"
.endif

// A draft of an operator that was read by rule has this added to its kind, because the kinds of
// the longer operators are also letters.
#define OPERATOR_DRAFT 96

// `base` + `offset` is then the address of that byte of source, with GROUP bytes safe to read.
.macro padded base, offset
    cmp     \offset, tail_start
    csel    \base, source, tail, le
.endm

// Loads the four bytes at `pos`, which is at most `size`.
.macro look
    padded  ahead, pos
    ldr     w_ahead, [ahead, pos]
.endm

// One of the bytes that `look` loaded.
.macro byte_ahead register, index
    ubfx    \register, ahead, #8 * \index, #8
.endm

.macro class_ahead register, index
    byte_ahead \register, \index
    ldrb    w_\register, [classes, \register]
.endm

// Moves `pos` to the next byte that is in `mask` (or, with `not`, is not), or else to `size`.
// Changes t0 to t3.
.macro find mask, not
.Lprobe\@:
    cmp     pos, masked_end
    b.lo    .Lload\@
    bl      classify
    cmp     pos, size
    b.eq    .Lfound\@
    b       .Lload\@
.Lmiss\@:
    add     pos, pos, #WINDOW
    cmp     pos, masked_end
    b.hs    .Lprobe\@
.Lload\@:
    add     t0, masks, pos, lsr #3
    and     t1, pos, #7
    ldr     t0, [t0, #\mask]
.ifnb \not
    mvn     t0, t0
.endif
    lsr     t0, t0, t1
    cbz     t0, .Lmiss\@
    ctz     t0, t0
    add     pos, pos, t0
.Lfound\@:
.endm

// Writes a draft of the token from `token` to `pos`. There must be room.
.macro emit
    mvn     w_t0, w_token
    add     w_t0, w_t0, w_pos
    str     w_token, [starts], #4
    str     w_t0, [lengths], #4
    strb    w_kind, [kinds], #1
.endm

.macro emit_kind value
    mov     w_kind, #\value
    emit
.endm

// Ends the call if there is no room for a token. The next call then starts in `mode`.
.macro need_room mode
    mov     w_kind, #\mode
    cmp     kinds, kinds_end
    b.eq    finish
.endm

// A window needs room for a token a byte and for the one that ends it. It cannot count braces,
// so none opens inside an interpolation.
.macro allow_windows
    sub     window_end, kinds_end, #WINDOW + 1
    cmp     depth, #0
    csel    window_end, window_end, xzr, eq
.endm

.macro copy_tail
    movi    v0.16b, #0x0a
    .set    .Loffset, 0
    .rept   PADDING / 32
    stp     q0, q0, [sp, #FRAME_PADDING + .Loffset]
    .set    .Loffset, .Loffset + 32
    .endr
    add     tail, sp, #FRAME_PADDING
    sub     tail, tail, size
    subs    tail_start, size, #GROUP
    b.hs    .Lwhole\@
    mov     t0, size
.Lbyte\@:
    cbz     t0, .Lcopied\@
    sub     t0, t0, #1
    ldrb    w_t1, [source, t0]
    strb    w_t1, [tail, t0]
    b       .Lbyte\@
.Lwhole\@:
    add     t0, source, tail_start
    add     t1, sp, #FRAME_TAIL
    ld1     {v0.16b - v3.16b}, [t0], #64
    ld1     {v4.16b - v7.16b}, [t0]
    st1     {v0.16b - v3.16b}, [t1], #64
    st1     {v4.16b - v7.16b}, [t1]
.Lcopied\@:
.endm
