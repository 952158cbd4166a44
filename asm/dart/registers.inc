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
alias hard_end, 23                          // No run starts below this offset.
alias depth, 24                             // As in struct rf_lexer.
alias quote, 25                             // Likewise, with RAW_BIT.
alias classes, 26                           // lexer_classes
alias quote_mask, 27                        // MASK_SINGLE or MASK_DOUBLE: the quote that runs take.

#define RAW_BIT 8

// Bytes that assemblers do not all read alike between quotes.
#define LINE_FEED 0x0a
#define CARRIAGE_RETURN 0x0d
#define DOUBLE_QUOTE 0x22
#define SINGLE_QUOTE 0x27
#define STAR 0x2a
#define SLASH 0x2f
#define BACKSLASH 0x5c
#define PAIR(first, second) ((first) | ((second) << 8))

#define BLOCK 128                           // Bytes that are classified at once.
#define CHUNK 2048                          // Bytes that the masks hold.
#define WINDOW 56                           // Bytes from one load of a mask to the next.
#define BATCH 16                            // Tokens that are named at once.
#define RUN_TOKENS 1024                     // A run ends with the window that reaches either.
#define RUN_BYTES 0xf000
#define READ_AHEAD 16                       // Bytes that naming reads from a token's start.
.if RUN_BYTES + 2 * 64 > 0xffff
    .error "a run's offsets would not fit in 16 bits"
.endif

// The masks, by their offset from the first. A byte has only eight bits, so the last two masks
// each hold several sets, which the others tell apart.
#define MASK_SIZE (CHUNK / 8)
#define MASK_SPACE (0 * MASK_SIZE)
#define MASK_WORD (1 * MASK_SIZE)           // With digits and `$`.
#define MASK_CODE (2 * MASK_SIZE)           // Can stand in code, and is no quote.
#define MASK_STOP (3 * MASK_SIZE)           // Quotes, line ends, `$` and the backslash.
#define MASK_FIRST (4 * MASK_SIZE)          // Starts some longer operator, or a comment.
#define MASK_SECOND (5 * MASK_SIZE)         // Is the second byte of one.
#define MASK_SINGLE (6 * MASK_SIZE)         // The single quote, and the slash.
#define MASK_DOUBLE (7 * MASK_SIZE)         // The double quote, the dot, and digits.

// The caller's source has no padding, so its last BLOCK bytes are read from a copy that does.
// The padding is line feeds, which end every token but a comment or string of several lines.
#define PADDING 192
.if PADDING < WINDOW + BLOCK
    .error "classify would read past the padding"
.endif

#define FRAME_FIRST_KIND SAVED_SIZE         // `kinds` as the call began.
#define FRAME_CHUNK (FRAME_FIRST_KIND + 8)  // How many bytes to classify at a time.
#define FRAME_BACK_OFF (FRAME_CHUNK + 8)
#define FRAME_LEXER (FRAME_BACK_OFF + 8)    // x0 to x4, while a run borrows them.
#define FRAME_LENGTHS (FRAME_LEXER + 16)
#define FRAME_KINDS (FRAME_LENGTHS + 8)
#define FRAME_KINDS_END (FRAME_KINDS + 8)
#define FRAME_TAIL (FRAME_KINDS_END + 8)
#define FRAME_PADDING (FRAME_TAIL + BLOCK)
#define FRAME_MASKS (FRAME_PADDING + PADDING)
#define FRAME_STARTS (FRAME_MASKS + 8 * MASK_SIZE)  // A run's tokens, as 16-bit offsets.
#define STARTS_TO_ENDS (2 * (RUN_TOKENS + 2 * WINDOW + BATCH))
#define FRAME_SIZE 8192
.if FRAME_STARTS + 2 * STARTS_TO_ENDS > FRAME_SIZE
    .error "the frame is too small"
.endif

// `base` + `offset` is then the address of that byte of source, with BLOCK bytes safe to read.
.macro padded base, offset
    cmp     \offset, tail_start
    csel    \base, source, tail, le
.endm

// Loads the four bytes at `pos`, which is at most `size`.
.macro look
    padded  ahead, pos
    ldr     w_ahead, [ahead, pos]
.endm

.macro advance count
    add     pos, pos, #\count
    look
.endm

// One of the bytes that `look` loaded.
.macro byte_ahead register, index
    ubfx    \register, ahead, #8 * \index, #8
.endm

.macro class_ahead register, index
    byte_ahead \register, \index
    ldrb    w_\register, [classes, \register]
.endm

// Moves `pos` to the next byte that is in `mask` (or, with `not`, is not) and also in `and`, or
// else to `size`. Changes t0 to t3.
.macro find mask, not, and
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
.ifnb \and
    ldr     t2, [t0, #\and]
.endif
    ldr     t0, [t0, #\mask]
.ifnb \and
    and     t0, t0, t2
.endif
.ifnb \not
    mvn     t0, t0
.endif
    lsr     t0, t0, t1
    cbz     t0, .Lmiss\@
    ctz     t0, t0
    add     pos, pos, t0
.Lfound\@:
.endm

// Writes the token from `token` to `pos`. There must be room.
.macro emit
    sub     w_t0, w_pos, w_token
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

.macro copy_tail
    movi    v0.16b, #LINE_FEED
    .set    .Loffset, 0
    .rept   PADDING / 32
    stp     q0, q0, [sp, #FRAME_PADDING + .Loffset]
    .set    .Loffset, .Loffset + 32
    .endr
    add     tail, sp, #FRAME_PADDING
    sub     tail, tail, size
    subs    tail_start, size, #BLOCK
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
