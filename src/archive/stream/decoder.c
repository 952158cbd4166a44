#include "archive/stream/decoder.h"

#include <errno.h>
#include <sys/param.h>

#include "archive/pack/index.h"

enum {
    MAX_STEP = 1 << 30,
};

void decoder_free(struct decoder *decoder) {
    if (decoder->codec) {
        decoder->codec->free(decoder->state);
    }
    decoder->state = NULL;
}

// Gives the codec what is at hand before `end`. Adds to `*done` what that decodes to.
static int step(struct decoder *decoder, uint64_t end, uint8_t *out, size_t size, size_t *done) {
    struct cursor *cursor = decoder->cursor;
    // With no input left, a codec may still have output to give.
    int starved = cursor->offset < end ? cursor_need(cursor, 1) : -ENODATA;
    size_t in_size = MIN(cursor->size, end - cursor->offset);
    size_t out_size = MIN(size, MAX_STEP);
    struct codec_io io = {cursor->data, in_size, out, out_size};
    int result = decoder->codec->step(decoder->state, &io);
    cursor_skip(cursor, in_size - io.in_size);
    *done += out_size - io.out_size;
    if (result == CODEC_MORE && io.in_size == in_size && io.out_size == out_size) {
        return starved ? starved : -EBADMSG;
    }
    return result;
}

// Starts the next stream, if there is one.
static int start_stream(struct decoder *decoder) {
    struct cursor *cursor = decoder->cursor;
    int error = 0;
    while (!(error = cursor_need(cursor, PACK_SIGNATURE_SIZE)) || error == -ENODATA) {
        size_t zeros = 0;
        while (zeros < cursor->size && cursor->data[zeros] == 0) {
            zeros++;
        }
        if (zeros > 0) {
            cursor_skip(cursor, zeros);
        } else if (cursor->size > 0 && codec_matches(decoder->codec, cursor->data, cursor->size)) {
            decoder->saw_pack_index |= !error && pack_index_has_signature(cursor->data);
            decoder->in_stream = true;
            return decoder->codec->start(&decoder->state, decoder->max_window);
        } else {
            decoder->saw_garbage = cursor->size > 0;
            decoder->ended = true;
            return 0;
        }
    }
    return error;
}

static int copy(struct decoder *decoder, uint8_t *out, size_t size, size_t *done) {
    uint64_t start = decoder->cursor->offset;
    int error = cursor_copy(decoder->cursor, out, size);
    *done += decoder->cursor->offset - start;
    decoder->ended = error != 0;
    return error == -ENODATA ? 0 : error;
}

size_t decoder_read(struct decoder *decoder, uint8_t *out, size_t size) {
    size_t done = 0;
    while (done < size && !decoder->ended) {
        int result = 0;
        if (!decoder->codec) {
            result = copy(decoder, out + done, size - done, &done);
        } else if (!decoder->in_stream) {
            result = start_stream(decoder);
        } else {
            result = step(decoder, UINT64_MAX, out + done, size - done, &done);
            decoder->in_stream = result == CODEC_MORE;
        }
        if (result < 0) {
            decoder->error = result;
            decoder->ended = true;
        }
    }
    return done;
}

int decoder_read_member(struct decoder *decoder, uint64_t stored_size, uint8_t *out, size_t size) {
    uint64_t end = decoder->cursor->offset + stored_size;
    size_t done = 0;
    int result = decoder->codec->start(&decoder->state, decoder->max_window);
    while (result == CODEC_MORE && done <= size) {
        uint8_t excess = 0;
        result = done < size ? step(decoder, end, out + done, size - done, &done)
                             : step(decoder, end, &excess, 1, &done);
    }
    if (result < 0 && result != -ENODATA) {
        return result;
    }
    return result == CODEC_END && done == size ? 0 : -EBADMSG;
}
