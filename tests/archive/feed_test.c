// What only a program that holds a feed can see of an archive.

#include <errno.h>
#include <locale.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>
#include <zstd.h>

#include "archive/tar/header.h"
#include "archive/writer.h"
#include "base/system.h"
#include "ringfeed/feed.h"

enum {
    FILE_SIZE = 100 << 10,
};

struct tally {
    size_t kinds[RF_TAINTED + 1];
    uint32_t last_kind;
    int32_t last_error;
    char last_path[64];
};

static rf_feed *feed_of(int fd, char path[static 32]) {
    snprintf(path, 32, "/proc/self/fd/%d", fd);
    rf_feed *feed = rf_feed_new();
    assert_int_equal(rf_feed_set(feed, "jobs", "2"), 0);
    assert_int_equal(rf_feed_add(feed, path), 0);
    return feed;
}

// Reads the feed to its end, and frees it.
static struct tally tally_of(rf_feed *feed) {
    struct tally tally = {0};
    int result = 0;
    for (rf_batch *batch; (result = rf_feed_next(feed, &batch, -1)) > 0; rf_batch_release(batch)) {
        for (size_t i = 0; i < rf_batch_count(batch); i++) {
            const struct rf_entry *entry = rf_batch_entry(batch, i);
            tally.kinds[entry->kind]++;
            tally.last_kind = entry->kind;
            tally.last_error = entry->error;
            snprintf(tally.last_path, sizeof(tally.last_path), "%s", entry->path);
        }
    }
    assert_int_equal(result, 0);
    rf_feed_free(feed);
    return tally;
}

static void write_members(struct writer *writer, size_t count) {
    static uint8_t content[FILE_SIZE];
    uint32_t noise = 1;
    for (size_t i = 0; i < 8000; i++) {
        noise = noise * 1664525 + 1013904223;
        content[i] = noise >> 24;
    }
    for (size_t i = 0; i < count; i++) {
        struct member member = {.name = "a", .size = sizeof(content), .mode = 0644};
        assert_int_equal(writer->add(writer, &member, content), 0);
    }
    assert_int_equal(writer->finish(writer), 0);
    writer->free(writer);
}

static int pack_of(size_t count) {
    int fd = memfd_create("pack", MFD_CLOEXEC);
    struct writer *writer = NULL;
    assert_int_equal(pack_writer_new(&writer, fd, &(struct writer_settings){1, 1 << 18, 2}), 0);
    write_members(writer, count);
    return fd;
}

static void files_from_a_stream_whose_checksum_fails_are_then_declared_tainted(void **state) {
    (void)state;
    // Without its seek table a pack is one stream, and the cut leaves its last frame unchecked.
    int fd = pack_of(20);
    assert_int_equal(ftruncate(fd, lseek(fd, 0, SEEK_END) / 2), 0);
    char path[32];
    struct tally tally = tally_of(feed_of(fd, path));
    assert_in_range(tally.kinds[RF_FILE], 1, 19);
    assert_int_equal(tally.last_kind, RF_TAINTED);
    assert_int_equal(tally.last_error, -EBADMSG);
    assert_string_equal(tally.last_path, path);
    close(fd);
}

static void a_pack_that_shrinks_while_it_is_read_gives_failures_and_no_signal(void **state) {
    (void)state;
    int fd = pack_of(2000);
    char path[32];
    rf_feed *feed = feed_of(fd, path);
    rf_batch *first = NULL;
    assert_int_equal(rf_feed_next(feed, &first, -1), 1);
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_true(tally_of(feed).kinds[RF_FAILED] > 0);
    close(fd);
}

static void a_feed_can_be_freed_while_an_archive_waits_in_a_pipe(void **state) {
    (void)state;
    struct buffer start = {0};
    tar_header_append(&start, "a", FILE_SIZE, 0644, 0);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(system_write_all(ends[1], start.data, start.size), 0);
    char path[32];
    rf_feed *feed = feed_of(ends[0], path);
    rf_batch *batch = NULL;
    assert_int_equal(rf_feed_next(feed, &batch, 50), -ETIMEDOUT);
    rf_feed_free(feed);
    close(ends[0]);
    close(ends[1]);
    buffer_free(&start);
}

static void a_refusal_arrives_and_the_feed_ends_without_the_member_being_passed_over(void **state) {
    (void)state;
    // 16 MiB of zeros in a frame of 518 bytes: 128 blocks, each of one repeated byte.
    struct buffer zeros = {0};
    buffer_append(&zeros, "\x28\xb5\x2f\xfd\x00\x38", 6);
    for (int i = 0; i < 128; i++) {
        buffer_append(&zeros, i < 127 ? "\x02\x00\x10" : "\x03\x00\x10", 4);
    }
    struct buffer header = {0};
    tar_header_append(&header, "bomb", UINT64_C(1) << 50, 0644, 0);
    char frame[TAR_BLOCK_SIZE];
    size_t size = ZSTD_compress(frame, sizeof(frame), header.data, header.size, 1);
    int fd = memfd_create("bomb", MFD_CLOEXEC);
    assert_int_equal(system_write_all(fd, frame, size), 0);
    for (int i = 0; i < 1 << 16; i++) {
        assert_int_equal(system_write_all(fd, zeros.data, zeros.size), 0);
    }

    char path[32];
    rf_feed *feed = feed_of(fd, path);
    rf_batch *batch = NULL;
    assert_int_equal(rf_feed_next(feed, &batch, -1), 1);
    assert_int_equal(rf_batch_count(batch), 1); // The cut, a terabyte later, has not been met.
    assert_int_equal(rf_batch_entry(batch, 0)->error, -EFBIG);
    rf_feed_free(feed);
    close(fd);
    buffer_free(&header);
    buffer_free(&zeros);
}

static void a_name_is_not_normalized_in_a_program_with_a_utf8_locale(void **state) {
    (void)state;
    // The record of a time is swapped for that of a path of the same length.
    static const char time_record[] = "21 mtime=0.000000001\n";
    static const char path_record[] = "21 path=cafe\xcc\x81s.dart\n";
    _Static_assert(sizeof(time_record) == sizeof(path_record), "the header holds the length");
    struct buffer tar = {0};
    tar_header_append(&tar, "short", 0, 0644, 1);
    assert_string_equal(tar.data + TAR_BLOCK_SIZE, time_record);
    memcpy(tar.data + TAR_BLOCK_SIZE, path_record, sizeof(path_record));
    buffer_append(&tar, tar_zeros, TAR_END_SIZE);
    int fd = memfd_create("tar", MFD_CLOEXEC);
    assert_int_equal(system_write_all(fd, tar.data, tar.size), 0);
    buffer_free(&tar);

    if (!setlocale(LC_ALL, "C.UTF-8")) {
        print_message("this system has no C.UTF-8 locale\n");
        skip();
    }
    char path[32];
    struct tally tally = tally_of(feed_of(fd, path));
    setlocale(LC_ALL, "C");
    assert_string_equal(tally.last_path + strlen(path), "/cafe\xcc\x81s.dart");
    close(fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_from_a_stream_whose_checksum_fails_are_then_declared_tainted),
        cmocka_unit_test(a_pack_that_shrinks_while_it_is_read_gives_failures_and_no_signal),
        cmocka_unit_test(a_feed_can_be_freed_while_an_archive_waits_in_a_pipe),
        cmocka_unit_test(a_refusal_arrives_and_the_feed_ends_without_the_member_being_passed_over),
        cmocka_unit_test(a_name_is_not_normalized_in_a_program_with_a_utf8_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
