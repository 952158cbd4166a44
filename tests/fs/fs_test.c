// The directory iterator, and the traits of file systems that every Linux machine has.

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system.h"
#include "fs/iterator.h"
#include "fs/traits.h"
#include "support/support.h"

static struct directory_iterator iterator;

static void open_iterator(const char *path, bool with_traits) {
    int fd = open(path, O_RDONLY);
    assert_return_code(fd, errno);
    struct file_system_traits traits = file_system_traits_of(with_traits ? fd : -1);
    directory_iterator_init(&iterator, fd, &traits);
}

static void a_directory_of_several_buffers_gives_each_name_once(void **state) {
    (void)state;
    enum {
        NAME_SIZE = 250,
        FILES = 3 * sizeof(iterator.entries) / NAME_SIZE,
    };
    for (int i = 0; i < FILES; i++) {
        scratch_add("%0*d", NAME_SIZE, i);
    }
    for (int with_traits = 0; with_traits < 2; with_traits++) {
        open_iterator(".", with_traits);
        bool seen[FILES] = {0};
        const struct dirent64 *entry = NULL;
        for (int i = 0; i < FILES; i++) {
            assert_int_equal(directory_iterator_next(&iterator, &entry), 1);
            assert_int_equal(strlen(entry->d_name), NAME_SIZE);
            size_t number = strtoul(entry->d_name, NULL, 10) % FILES;
            assert_false(seen[number]);
            seen[number] = true;
        }
        assert_int_equal(directory_iterator_next(&iterator, &entry), 0);
        assert_int_equal(directory_iterator_next(&iterator, &entry), 0);
        system_close(&iterator.fd);
    }
}

static void only_dot_and_dot_dot_are_left_out(void **state) {
    (void)state;
    static const char *const names[] = {"...", "..a", ".a"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        scratch_add("%s", names[i]);
        open_iterator(".", true);
        const struct dirent64 *entry = NULL;
        assert_int_equal(directory_iterator_next(&iterator, &entry), 1);
        assert_string_equal(entry->d_name, names[i]);
        assert_int_equal(directory_iterator_next(&iterator, &entry), 0);
        system_close(&iterator.fd);
        scratch_remove(names[i]);
    }
}

static void a_failed_listing_is_an_error_and_no_end(void **state) {
    (void)state;
    scratch_add("file");
    open_iterator("file", true);
    const struct dirent64 *entry = NULL;
    assert_int_equal(directory_iterator_next(&iterator, &entry), -ENOTDIR);
    system_close(&iterator.fd);
}

// Closes `fd`.
static void check_traits(int fd, struct file_system_traits expected) {
    struct file_system_traits traits = file_system_traits_of(fd);
    system_close(&fd);
    assert_int_equal(traits.local, expected.local);
    assert_int_equal(traits.in_memory, expected.in_memory);
    assert_int_equal(traits.marks_end, expected.marks_end);
    assert_int_equal(traits.changes, expected.changes);
}

static void tmpfs_is_local_and_in_memory_and_reports_its_changes(void **state) {
    (void)state;
    // A memfd is on a tmpfs, whatever is mounted here.
    check_traits(memfd_create("test", 0),
                 (struct file_system_traits){
                     .local = true, .in_memory = true, .changes = CHANGES_BY_EVENTS});
}

static void procfs_is_not_local_and_its_changes_are_unseen(void **state) {
    (void)state;
    int fd = open("/proc/self", O_RDONLY);
    assert_return_code(fd, errno);
    check_traits(fd, (struct file_system_traits){.changes = CHANGES_UNSEEN});
}

static void nothing_is_assumed_of_a_file_system_that_cannot_be_asked(void **state) {
    (void)state;
    check_traits(-1, (struct file_system_traits){0});
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_directory_of_several_buffers_gives_each_name_once),
        TEST(only_dot_and_dot_dot_are_left_out),
        TEST(a_failed_listing_is_an_error_and_no_end),
        TEST(tmpfs_is_local_and_in_memory_and_reports_its_changes),
        TEST(procfs_is_not_local_and_its_changes_are_unseen),
        TEST(nothing_is_assumed_of_a_file_system_that_cannot_be_asked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
