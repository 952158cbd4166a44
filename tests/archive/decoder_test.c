#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include <cmocka.h>

#include "archive/stream/decoder.h"

// "hello hello hello\n" with every optional field of a gzip header: extra, name, comment and CRC.
static const char gzip_member[] =
    "\x1f\x8b\x08\x1e\x00\x00\x00\x00\x00\x03\x18\x00\x58\x59\x14\x00\x65\x65\x65\x65\x65\x65"
    "\x65\x65\x65\x65\x65\x65\x65\x65\x65\x65\x65\x65\x65\x65\x6e\x61\x6d\x65\x2e\x74\x61\x72"
    "\x00\x61\x20\x63\x6f\x6d\x6d\x65\x6e\x74\x00\x1a\x20\xcb\x48\xcd\xc9\xc9\x57\xc8\x40\x90"
    "\x5c\x00\x3b\x7c\x8a\xdf\x12\x00\x00\x00";
static const char text[] = "hello hello hello\n";

// Gives its bytes a few at a time, as a pipe may.
struct trickle {
    struct buffer bytes;
    size_t step;
};

static ssize_t read_trickle(void *from, void *out, size_t size, uint64_t offset) {
    const struct trickle *trickle = from;
    size = MIN(MIN(size, trickle->step), trickle->bytes.size - offset);
    memcpy(out, trickle->bytes.data + offset, size);
    return (ssize_t)size;
}

// Returns the decoder's error.
static int decode(struct trickle *trickle, size_t out_step, struct buffer *out) {
    struct buffered_reader buffered = {
        .end = INT64_MAX, .read = read_trickle, .from = trickle, .capacity = 64};
    struct decoder decoder = {.codec = &codec_gzip, .buffered = &buffered};
    buffer_truncate(out, 0);
    while (!decoder.ended) {
        uint8_t piece[64];
        buffer_append(out, piece, decoder_read(&decoder, piece, out_step));
    }
    assert_false(decoder.saw_garbage);
    decoder_free(&decoder);
    buffered_reader_free(&buffered);
    return decoder.error;
}

static void gzip_members_may_arrive_in_pieces_of_any_size(void **state) {
    (void)state;
    struct trickle trickle = {0};
    struct buffer expected = {0};
    struct buffer out = {0};
    for (int i = 0; i < 5; i++) {
        buffer_append(&trickle.bytes, gzip_member, sizeof(gzip_member) - 1);
        buffer_append_text(&expected, text);
    }
    for (trickle.step = 1; trickle.step <= 64; trickle.step++) {
        for (size_t out_step = 1; out_step <= 64; out_step += 3) {
            assert_int_equal(decode(&trickle, out_step, &out), 0);
            assert_string_equal(out.data, expected.data);
        }
    }
    buffer_free(&trickle.bytes);
    buffer_free(&expected);
    buffer_free(&out);
}

static void a_gzip_trailer_is_checked_however_it_arrives(void **state) {
    (void)state;
    struct trickle trickle = {0};
    struct buffer out = {0};
    buffer_append(&trickle.bytes, gzip_member, sizeof(gzip_member) - 1);
    for (trickle.step = 1; trickle.step <= 64; trickle.step++) {
        for (size_t back = 1; back <= 8; back++) {
            trickle.bytes.data[trickle.bytes.size - back] ^= 1;
            assert_int_equal(decode(&trickle, 64, &out), -EBADMSG);
            trickle.bytes.data[trickle.bytes.size - back] ^= 1;
        }
    }
    buffer_free(&trickle.bytes);
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_members_may_arrive_in_pieces_of_any_size),
        cmocka_unit_test(a_gzip_trailer_is_checked_however_it_arrives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
