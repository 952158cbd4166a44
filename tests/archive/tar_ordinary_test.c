// Whatever our own reader of headers takes, libarchive must read in the same way.

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <archive.h>
#include <archive_entry.h>

#include "archive/tar/header.h"
#include "archive/tar/ordinary.h"
#include "base/clock.h"
#include "support/support.h"

enum {
    ROUNDS = 10000,
    MAX_TAR = 16 << 10,
};

static void make_name(char *name, uint64_t *seed) {
    size_t size = 1 + seeded_below(seed, seeded_below(seed, 2) ? 20 : 300);
    for (size_t i = 0; i < size; i++) {
        name[i] = "abcdefghij ./"[seeded_below(seed, i + 1 < size ? 13 : 10)];
    }
    name[size] = '\0';
}

// Returns 0 if the format cannot hold the member.
static size_t write_member(uint8_t *tar, uint64_t *seed) {
    static int (*const formats[])(struct archive *) = {
        archive_write_set_format_ustar, archive_write_set_format_gnutar,
        archive_write_set_format_pax, archive_write_set_format_pax_restricted};
    static const unsigned types[] = {AE_IFREG, AE_IFREG, AE_IFDIR, AE_IFLNK, AE_IFIFO, AE_IFCHR, 0};
    char name[304];
    struct archive_entry *entry = archive_entry_new();
    unsigned type = types[seeded_below(seed, COUNT_OF(types))];
    make_name(name, seed);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, (type ? type : AE_IFREG) | seeded_below(seed, 010000));
    long nanoseconds = 1000L * seeded_below(seed, 1000000);
    archive_entry_set_mtime(entry, seeded_below(seed, INT32_MAX), nanoseconds);
    archive_entry_set_size(entry, type == AE_IFREG ? seeded_below(seed, 1000) : 0);
    make_name(name, seed);
    archive_entry_set_symlink(entry, type == AE_IFLNK ? name : NULL);
    archive_entry_set_hardlink(entry, type ? NULL : name);

    size_t size = 0;
    struct archive *writer = archive_write_new();
    formats[seeded_below(seed, COUNT_OF(formats))](writer);
    archive_write_set_bytes_per_block(writer, 0);
    archive_write_open_memory(writer, tar, MAX_TAR, &size);
    bool is_written = archive_write_header(writer, entry) == ARCHIVE_OK;
    archive_write_free(writer);
    archive_entry_free(entry);
    return is_written ? size : 0;
}

// Keeps a header's checksum right, or nothing else would be tried.
static void change_a_byte(uint8_t *tar, size_t size, uint64_t *seed) {
    static const char bytes[] = "012345678 \0\n/=.-xgLKS\x80";
    uint8_t *start = tar + (size_t)TAR_BLOCK_SIZE * seeded_below(seed, size / TAR_BLOCK_SIZE);
    bool is_header = tar_is_header(start);
    size_t at = seeded_below(seed, seeded_below(seed, 4) ? 160 : TAR_BLOCK_SIZE);
    start[at] = (uint8_t)bytes[seeded_below(seed, sizeof(bytes) - 1)];
    struct tar_block *block = (struct tar_block *)start;
    if (is_header && at - offsetof(struct tar_block, checksum) >= sizeof(block->checksum)) {
        snprintf(block->checksum, 7, "%06o", tar_checksum(block) & 0777777);
    }
}

// libarchive is stricter with a first header, so another member goes before.
static void check_against_libarchive(const struct ordinary_member *read, const uint8_t *tar,
                                     size_t size, size_t headers) {
    struct buffer whole = {0};
    tar_header_append(&whole, "first", 0, 0644, 0);
    buffer_append(&whole, tar, size);
    struct archive *parser = archive_read_new();
    struct archive_entry *entry = NULL;
    archive_read_support_format_tar(parser);
    assert_int_equal(archive_read_open_memory(parser, whole.data, whole.size), ARCHIVE_OK);
    assert_int_equal(archive_read_next_header(parser, &entry), ARCHIVE_OK);
    int result = archive_read_next_header(parser, &entry);
    assert_true(result == ARCHIVE_OK ||
                (result == ARCHIVE_WARN && archive_errno(parser) == EILSEQ));

    const char *link = archive_entry_hardlink(entry);
    assert_int_equal(archive_filter_bytes(parser, 0), TAR_BLOCK_SIZE + headers);
    assert_string_equal(read->member.name, tar_member_name(archive_entry_pathname(entry)));
    assert_string_equal(read->link ? read->link : "(none)",
                        link ? tar_member_name(link) : "(none)");
    assert_int_equal(read->member.size, archive_entry_size(entry));
    assert_int_equal(read->member.mode,
                     (archive_entry_mode(entry) & 0177777) | (link ? S_IFREG : 0));
    assert_int_equal(read->member.mtime_ns,
                     clock_join(archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)));
    archive_read_free(parser);
    buffer_free(&whole);
}

// test_archive_edges.py has the right results for these.
static bool is_misread_by_libarchive(const struct ordinary_member *read) {
    return (read->member.size > 0 && read->name.data[read->name.size - 1] == '/') ||
           read->member.mtime_ns < 0 || read->has_global_time;
}

static void what_writers_make_is_taken_and_any_change_is_refused_or_read_alike(void **state) {
    (void)state;
    static uint8_t tar[MAX_TAR];
    struct ordinary_member read = {0};
    unsigned taken = 0;
    unsigned refused = 0;
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        size_t size = write_member(tar, &seed);
        read.has_global_time = false;
        size_t headers = ordinary_member_read(&read, tar, size);
        assert_int_equal(headers > 0, size > 0);
        while (headers > 0) {
            if (!is_misread_by_libarchive(&read)) {
                check_against_libarchive(&read, tar, size, headers);
            }
            taken++;
            change_a_byte(tar, headers, &seed);
            headers = ordinary_member_read(&read, tar, size);
            refused += headers == 0;
            headers = seeded_below(&seed, 4) ? headers : 0;
        }
    }
    assert_true(taken > ROUNDS && refused > ROUNDS / 10);
    ordinary_member_free(&read);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_writers_make_is_taken_and_any_change_is_refused_or_read_alike),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
