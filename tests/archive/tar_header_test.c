// libarchive is the judge of the headers that we write.

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <archive.h>
#include <archive_entry.h>
#include <cmocka.h>

#include "archive/tar/header.h"
#include "archive/tar/ordinary.h"
#include "base/clock.h"

// Returns the size of the header.
static size_t assert_read_back(const char *path, uint64_t size, int64_t mtime_ns) {
    struct buffer header = {0};
    tar_header_append(&header, path, size, 0100754, mtime_ns);
    assert_true(tar_is_header(header.data));

    struct archive *parser = archive_read_new();
    struct archive_entry *entry = NULL;
    archive_read_support_format_tar(parser);
    assert_int_equal(archive_read_open_memory(parser, header.data, header.size), ARCHIVE_OK);
    assert_int_equal(archive_read_next_header(parser, &entry), ARCHIVE_OK);
    assert_string_equal(archive_entry_pathname(entry), path);
    assert_int_equal(archive_entry_size(entry), size);
    assert_int_equal(archive_entry_mode(entry), 0100754);
    assert_int_equal(clock_join(archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)),
                     mtime_ns);
    archive_read_free(parser);

    struct ordinary_member own = {0};
    assert_int_equal(ordinary_member_read(&own, header.data, header.size), header.size);
    assert_string_equal(own.member.name, path);
    assert_true(own.member.size == size && own.member.mtime_ns == mtime_ns &&
                own.member.mode == 0100754);
    assert_int_equal(ordinary_member_read(&own, header.data, header.size - 1), 0);
    ordinary_member_free(&own);

    size_t header_size = header.size;
    buffer_free(&header);
    return header_size;
}

static void a_name_of_any_length_with_its_slash_anywhere_is_exact(void **state) {
    (void)state;
    char path[300];
    for (size_t length = 98; length < 260; length++) {
        for (size_t slash = 1; slash < length - 1;
             slash += slash % 50 < 7 || slash % 50 > 47 ? 1 : 7) {
            memset(path, 'x', length);
            path[slash] = '/';
            path[length] = '\0';
            bool fits = length <= 100 || (slash <= 155 && length - slash - 1 <= 100);
            assert_int_equal(assert_read_back(path, 1, 0), (fits ? 1 : 3) * TAR_BLOCK_SIZE);
        }
    }
}

static void pax_is_used_for_just_the_numbers_that_ustar_cannot_hold(void **state) {
    (void)state;
    const int64_t top = (INT64_C(1) << 33) - 1;
    assert_int_equal(assert_read_back("a", top, top * NS_PER_SECOND), TAR_BLOCK_SIZE);
    assert_int_equal(assert_read_back("a", top + 1, 0), 3 * TAR_BLOCK_SIZE);
    assert_int_equal(assert_read_back("a", 0, (top + 1) * NS_PER_SECOND), 3 * TAR_BLOCK_SIZE);
    assert_int_equal(assert_read_back("a", 0, 1), 3 * TAR_BLOCK_SIZE);
    assert_int_equal(assert_read_back("a", 0, -NS_PER_SECOND), 3 * TAR_BLOCK_SIZE);
}

static void a_member_name_cannot_lead_outside(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a/b", "a/b"},     {"//a", "a"},       {"././a", "a"},
        {"../../a", "a"},   {"a/../../b", "b"}, {".a", ".a"},
        {"..a/b", "..a/b"}, {"a../b", "a../b"}, {"./..//a", "a"},
    };
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        assert_string_equal(tar_member_name(cases[i][0]), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_of_any_length_with_its_slash_anywhere_is_exact),
        cmocka_unit_test(pax_is_used_for_just_the_numbers_that_ustar_cannot_hold),
        cmocka_unit_test(a_member_name_cannot_lead_outside),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
