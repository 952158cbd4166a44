// The watch index on a tree that changes, as its snapshots show it.

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "resident/snapshot.h"
#include "resident/watch_index.h"
#include "support/support.h"

enum {
    MAX_DEPTH = 4,
};

static struct watch_index watched;
static int descriptors_before;

static void log_nothing(int priority, const char *format, ...) {
    (void)priority;
    (void)format;
}

static void write_text(const char *path, const char *text) {
    scratch_write(path, text, strlen(text));
}

// Returns the stamp. Polling serves a file system, or a user, that gets no events.
static uint64_t update(void) {
    watch_index_update(&watched, true);
    return watched.clock;
}

static int set_up(void **state) {
    descriptors_before = open_descriptors();
    scratch_enter(state);
    write_text("a.c", "1");
    write_text("a/b/deep", "2");
    write_text("a/file", "3");
    write_text("a0", "");
    return watch_index_init(&watched, (char *[]){scratch_path()}, 1, 1 << 20, 8, log_nothing);
}

static int tear_down(void **state) {
    watch_index_free(&watched);
    scratch_leave(state);
    assert_int_equal(open_descriptors(), descriptors_before);
    return 0;
}

static struct snapshot take(struct snapshot_scope scope) {
    scope.serial = ++watched.snapshots;
    scope.max_depth = scope.max_depth ? scope.max_depth : MAX_DEPTH;
    struct snapshot snapshot;
    assert_int_equal(snapshot_take(&snapshot, watched.trees[0].root, &scope), 0);
    return snapshot;
}

static void describe_file(struct buffer *text, const struct snapshot *snapshot,
                          const struct snapshot_item *item) {
    static const char *const labels[] = {
        [ITEM_FORBIDDEN] = ":forbidden", [ITEM_HELD] = "=",           [ITEM_ON_DISK] = ":on-disk",
        [ITEM_SKIPPED] = ":skipped",     [ITEM_REMOVED] = ":removed",
    };
    buffer_append_text(text, labels[item->kind]);
    if (item->kind == ITEM_HELD && item->size > 0) {
        const struct slab *slab = ((struct slab **)snapshot->slabs.data)[item->slab];
        buffer_append(text, slab->segment.base + item->offset, item->size);
    }
}

// Compares the path and the content of each item that is no directory, and frees the snapshot.
static void check(struct snapshot snapshot, const char *expected) {
    const struct snapshot_item *items = (const struct snapshot_item *)snapshot.items.data;
    const char *names[MAX_DEPTH] = {0};
    struct buffer text = {0};
    for (size_t i = 0; i < snapshot.items.size / sizeof(*items); i++) {
        names[items[i].depth - 1] = snapshot.names.data + items[i].name;
        if (items[i].kind == ITEM_DIRECTORY) {
            continue;
        }
        buffer_append_text(&text, text.size ? " " : "");
        for (unsigned level = 0; level < items[i].depth; level++) {
            buffer_printf(&text, "%s%s", level ? "/" : "", names[level]);
        }
        describe_file(&text, &snapshot, &items[i]);
    }
    snapshot_free(&snapshot);
    assert_string_equal(text.size ? text.data : "", expected);
    buffer_free(&text);
}

static struct snapshot everything(void) {
    update();
    return take((struct snapshot_scope){0});
}

static struct snapshot changes_since(uint64_t stamp) {
    update();
    return take((struct snapshot_scope){.changes_only = true, .since = stamp});
}

static void a_snapshot_holds_the_files_in_the_order_of_a_walk(void **state) {
    (void)state;
    assert_int_equal(symlink("a", "link"), 0);
    check(everything(), "a.c=1 a/b/deep=2 a/file=3 a0= link:skipped");
    check(take((struct snapshot_scope){.max_depth = 2}), "a.c=1 a/file=3 a0= link:skipped");
    assert_int_equal(watched.trees[0].totals.held_files, 4);
    assert_int_equal(watched.trees[0].totals.held_bytes, 3);
}

static void checking_an_unchanged_tree_finds_no_change_and_stores_nothing(void **state) {
    (void)state;
    uint64_t stamp = update();
    uint64_t reads = watched.reads;
    watch_index_suspect_all(&watched, "asked for");
    check(changes_since(stamp), "");
    assert_int_equal(watched.reads, reads);
}

static void each_stamp_gives_the_changes_after_it(void **state) {
    (void)state;
    uint64_t first = update();
    write_text("a/b/deep", "4");
    uint64_t second = update();
    write_text("new/file", "5");
    check(changes_since(first), "a/b/deep=4 new/file=5");
    check(changes_since(second), "new/file=5");
    check(changes_since(update()), "");
}

static void an_event_alone_shows_a_write_that_keeps_size_and_time(void **state) {
    (void)state;
    uint64_t stamp = update();
    if (watched.trees[0].totals.polled > 0) {
        print_message("inotify does not cover the scratch directory\n");
        skip();
    }
    struct stat status;
    assert_int_equal(stat("a/file", &status), 0);
    write_text("a/file", "4");
    struct timespec times[] = {status.st_atim, status.st_mtim};
    assert_int_equal(utimensat(AT_FDCWD, "a/file", times, 0), 0);
    watch_index_update(&watched, false);
    check(take((struct snapshot_scope){.changes_only = true, .since = stamp}), "a/file=4");
}

static void without_inotify_polling_finds_the_changes(void **state) {
    (void)state;
    system_close(&watched.inotify);
    uint64_t stamp = update();
    write_text("a/b/deep", "4");
    write_text("a/new", "5");
    scratch_remove("a0");
    check(changes_since(stamp), "a/b/deep=4 a/new=5 a0:removed");
}

static void a_removal_shows_only_among_the_changes_after_an_earlier_stamp(void **state) {
    (void)state;
    uint64_t stamp = update();
    scratch_remove("a");
    check(changes_since(stamp), "a/b/deep:removed a/file:removed");
    check(changes_since(update()), "");
    check(everything(), "a.c=1 a0=");
    assert_int_equal(watched.store.live, 1);
}

static void a_renamed_directory_is_removed_and_added_and_still_watched(void **state) {
    (void)state;
    uint64_t stamp = update();
    assert_int_equal(rename("a/b", "z"), 0);
    check(changes_since(stamp), "a/b/deep:removed z/deep=2");
    stamp = update();
    write_text("z/deep", "4");
    check(changes_since(stamp), "z/deep=4");
}

static void a_file_that_became_a_directory_or_a_link_is_removed(void **state) {
    (void)state;
    uint64_t stamp = update();
    scratch_remove("a.c");
    write_text("a.c/inside", "4");
    scratch_remove("a0");
    assert_int_equal(symlink("a", "a0"), 0);
    check(changes_since(stamp), "a.c:removed a.c/inside=4 a0:removed a0:skipped");
}

static void a_snapshot_outlasts_later_writes_and_the_index(void **state) {
    (void)state;
    struct snapshot before = everything();
    write_text("a.c", "4");
    scratch_remove("a");
    struct snapshot after = everything();
    watch_index_free(&watched);
    assert_int_equal(watch_index_init(&watched, (char *[]){scratch_path()}, 1, 0, 0, log_nothing),
                     0);
    check(before, "a.c=1 a/b/deep=2 a/file=3 a0=");
    check(after, "a.c=4 a0=");
}

static void a_file_that_does_not_fit_stays_on_disk_until_there_is_room(void **state) {
    (void)state;
    watched.store.limit = 16;
    write_text("x", "0123456789");
    write_text("y", "9876543210");
    check(everything(), "a.c=1 a/b/deep=2 a/file=3 a0= x=0123456789 y:on-disk");
    scratch_remove("x");
    update();
    check(everything(), "a.c=1 a/b/deep=2 a/file=3 a0= y=9876543210");
}

static void a_snapshot_of_changes_says_whether_an_ignore_file_is_among_them(void **state) {
    (void)state;
    for (int ignore_file = 0; ignore_file < 2; ignore_file++) {
        uint64_t stamp = update();
        write_text(ignore_file ? "a/.gitignore" : "a/gitignore", "x");
        struct snapshot changes = changes_since(stamp);
        assert_int_equal(changes.ignore_file_changed, ignore_file);
        snapshot_free(&changes);
    }
}

static void a_directory_is_found_by_its_identity_while_it_is_there(void **state) {
    (void)state;
    struct file_status status;
    assert_int_equal(file_status_read(AT_FDCWD, "a/b", &status), 0);
    update();
    const struct watch_node *node = watch_index_find(&watched, &status);
    assert_string_equal(node ? node->name : "(none)", "b");
    scratch_remove("a/b");
    update();
    assert_null(watch_index_find(&watched, &status));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_snapshot_holds_the_files_in_the_order_of_a_walk),
        TEST(checking_an_unchanged_tree_finds_no_change_and_stores_nothing),
        TEST(each_stamp_gives_the_changes_after_it),
        TEST(an_event_alone_shows_a_write_that_keeps_size_and_time),
        TEST(without_inotify_polling_finds_the_changes),
        TEST(a_removal_shows_only_among_the_changes_after_an_earlier_stamp),
        TEST(a_renamed_directory_is_removed_and_added_and_still_watched),
        TEST(a_file_that_became_a_directory_or_a_link_is_removed),
        TEST(a_snapshot_outlasts_later_writes_and_the_index),
        TEST(a_file_that_does_not_fit_stays_on_disk_until_there_is_room),
        TEST(a_snapshot_of_changes_says_whether_an_ignore_file_is_among_them),
        TEST(a_directory_is_found_by_its_identity_while_it_is_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
