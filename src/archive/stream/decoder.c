#include "archive/stream/decoder.h"

#include <errno.h>
#include <sys/param.h>

#include "archive/pack/index.h"
#include "archive/stream/filter.h"

enum {
    MAX_STEP = 1 << 30,
};

void decoder_free(struct decoder *decoder) {
    if (decoder->current) {
        decoder->current->free(decoder->state);
    }
    decoder->state = NULL;
}

static int start_codec(struct decoder *decoder, const struct codec *codec) {
    if (codec != decoder->current || codec->support_filter) {
        decoder_free(decoder);
    }
    decoder->current = codec;
    return codec->support_filter ? filter_start(&decoder->state, codec, decoder->buffered)
                                 : codec->start(&decoder->state, decoder->max_window);
}

// The codec of the stream that the bytes at hand start, or NULL.
static const struct codec *next_codec(const struct decoder *decoder) {
    const struct buffered_reader *buffered = decoder->buffered;
    const struct codec *last = decoder->current ? decoder->current : decoder->codec;
    if (buffered->size == 0) {
        return NULL;
    }
    return (!decoder->current && last == &codec_lzma) ||
                   codec_matches(last, buffered->data, buffered->size)
               ? last
               : codec_detect(buffered->data, buffered->size);
}

// Gives the codec what is at hand before `end`. Adds to `*done` what that decodes to.
static int step(struct decoder *decoder, uint64_t end, uint8_t *out, size_t size, size_t *done) {
    struct buffered_reader *buffered = decoder->buffered;
    // With no input left, a codec may still have output to give.
    int starved = buffered->offset < end ? buffered_reader_need(buffered, 1) : -ENODATA;
    size_t in_size = MIN(buffered->size, end - buffered->offset);
    size_t out_size = MIN(size, MAX_STEP);
    struct codec_io io = {buffered->data, in_size, out, out_size};
    int result = decoder->current->step(decoder->state, &io);
    buffered_reader_skip(buffered, in_size - io.in_size);
    *done += out_size - io.out_size;
    if (result == CODEC_MORE && io.in_size == in_size && io.out_size == out_size) {
        return starved ? starved : -EBADMSG;
    }
    return result;
}

// Starts the next stream, if there is one.
static int start_stream(struct decoder *decoder) {
    struct buffered_reader *buffered = decoder->buffered;
    int error = 0;
    while (!(error = buffered_reader_need(buffered, PACK_SIGNATURE_SIZE)) || error == -ENODATA) {
        size_t zeros = 0;
        while (zeros < buffered->size && buffered->data[zeros] == 0) {
            zeros++;
        }
        const struct codec *codec = NULL;
        if (zeros > 0) {
            buffered_reader_skip(buffered, zeros);
        } else if ((codec = next_codec(decoder))) {
            decoder->saw_pack_index |= !error && pack_index_has_signature(buffered->data);
            decoder->in_stream = true;
            return start_codec(decoder, codec);
        } else {
            decoder->saw_garbage = buffered->size > 0;
            decoder->ended = true;
            return 0;
        }
    }
    return error;
}

static int copy(struct decoder *decoder, uint8_t *out, size_t size, size_t *done) {
    uint64_t start = decoder->buffered->offset;
    int error = buffered_reader_copy(decoder->buffered, out, size);
    *done += decoder->buffered->offset - start;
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
            result = decoder->current->support_filter
                         ? filter_read(decoder->state, out + done, size - done, &done)
                         : step(decoder, UINT64_MAX, out + done, size - done, &done);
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
    uint64_t end = decoder->buffered->offset + stored_size;
    size_t done = 0;
    int result = start_codec(decoder, decoder->codec);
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
