// The watch index on a tree that changes, as its snapshots show it.

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "resident/refresh/refresh.h"
#include "resident/request/snapshot_walk.h"
#include "support/support.h"

static struct watch_index watched;
static struct watch_node *root;
static int descriptors_before;

static void log_nothing(int priority, const char *format, ...) {
    (void)priority;
    (void)format;
}

static void write_text(const char *path, const char *text) {
    scratch_write(path, text, strlen(text));
}

// Returns the stamp. Polling serves a file system, or a user, that gets no events.
static uint64_t refresh(struct watch_node *top, bool polls) {
    static atomic_bool never;
    uint64_t tick = refresh_tick(&watched);
    struct refresh_scope scope = {
        .top = top, .since = tick, .polls_since = polls ? tick : 0, .cancelled = &never};
    assert_int_equal(refresh_run(&watched, &scope), 0);
    return watched.clock;
}

static uint64_t update(void) {
    return refresh(root, true);
}

static int set_up(void **state) {
    descriptors_before = open_descriptors();
    scratch_enter(state);
    write_text("a.c", "1");
    write_text("a/b/deep", "2");
    write_text("a/file", "3");
    write_text("a0", "");
    struct watch_index_config config = {.memory = 1 << 20, .descriptors = 64, .log = log_nothing};
    struct file_status status;
    assert_int_equal(watch_index_init(&watched, &config), 0);
    events_open(&watched);
    assert_int_equal(file_status_identify(AT_FDCWD, ".", &status), 0);
    root = watch_index_add(&watched, scratch_path(), &status, false);
    return root ? 0 : -1;
}

static int tear_down(void **state) {
    watch_index_release(&watched, root);
    watch_index_free(&watched);
    scratch_leave(state);
    assert_int_equal(open_descriptors(), descriptors_before);
    return 0;
}

// A snapshot, and what is asked of it.
struct view {
    struct snapshot *snapshot;
    bool changes_only;
    uint64_t since;
};

struct description {
    struct snapshot_visitor visitor;
    struct buffer text;
};

static void describe(struct snapshot_visitor *visitor, const char *path, const char *label) {
    struct buffer *text = &((struct description *)visitor)->text;
    buffer_printf(text, "%s%s%s", text->size ? " " : "", path + strlen("./"), label);
}

static bool describe_file(struct snapshot_visitor *visitor, struct snapshot_walk *walk,
                          const struct resident_file *file) {
    const struct stored_content *content = &file->content;
    describe(visitor, walk->path.data, file->state == FILE_HELD ? "=" : ":on-disk");
    if (content->slab) {
        buffer_append(&((struct description *)visitor)->text,
                      content->slab->segment.base + content->offset, content->size);
    }
    return true;
}

static bool describe_report(struct snapshot_visitor *visitor, const struct rf_entry *report) {
    describe(visitor, report->path, report->kind == RF_REMOVED ? ":removed" : ":skipped");
    return true;
}

// Compares the path and the content of each entry, and releases the snapshot.
static void check(struct view view, const char *expected) {
    atomic_int budget = 1;
    struct options options;
    options_init(&options);
    struct snapshot_query query = {
        &options,   selector_new(&options),     &budget, watched.clock, view.changes_only,
        view.since, &(struct ignored_mounts){0}};
    struct root source = {.name = (char[]){"."}, .fd = open(".", O_RDONLY | O_CLOEXEC)};
    struct snapshot_walk walk;
    struct description description = {
        .visitor = {.take_file = describe_file, .take_report = describe_report}};
    assert_int_equal(snapshot_walk_start(&walk, &query, view.snapshot, &source), 0);
    assert_true(snapshot_walk_visit(&walk, snapshot_range_of(view.snapshot), &description.visitor));
    snapshot_walk_free(&walk);
    close(source.fd);
    selector_free(query.selector);
    snapshot_release(&watched.store, view.snapshot);
    assert_string_equal(description.text.size ? description.text.data : "", expected);
    buffer_free(&description.text);
}

static struct view as_it_is(void) {
    return (struct view){.snapshot = snapshot_retain(root->snapshot)};
}

static struct view everything(void) {
    update();
    return as_it_is();
}

static struct view changes_since(uint64_t stamp) {
    update();
    return (struct view){snapshot_retain(root->snapshot), true, stamp};
}

static void a_snapshot_holds_the_files_in_the_order_of_a_walk(void **state) {
    (void)state;
    assert_int_equal(symlink("a", "link"), 0);
    check(everything(), "a.c=1 a/b/deep=2 a/file=3 a0= link:skipped");
    assert_int_equal(root->total.of[TALLY_HELD_FILES], 4);
    assert_int_equal(root->total.of[TALLY_HELD_BYTES], 3);
    assert_int_equal(root->total.of[TALLY_PENDING], 0);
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
    if (root->total.of[TALLY_POLLED] > 0) {
        print_message("inotify does not cover the scratch directory\n");
        skip();
    }
    struct stat status;
    assert_int_equal(stat("a/file", &status), 0);
    write_text("a/file", "4");
    struct timespec times[] = {status.st_atim, status.st_mtim};
    assert_int_equal(utimensat(AT_FDCWD, "a/file", times, 0), 0);
    refresh(root, false);
    check((struct view){snapshot_retain(root->snapshot), true, stamp}, "a/file=4");
}

static void without_inotify_polling_finds_the_changes(void **state) {
    (void)state;
    system_close(&watched.events.inotify);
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

static void a_snapshot_outlasts_later_writes_and_its_tree(void **state) {
    (void)state;
    struct view before = everything();
    write_text("a.c", "4");
    scratch_remove("a");
    struct view after = everything();
    watch_index_release(&watched, root);
    root = NULL;
    assert_true(watch_index_remove(&watched, scratch_path(), NULL));
    assert_int_equal(watched.events.watches.count, 0);
    check(before, "a.c=1 a/b/deep=2 a/file=3 a0=");
    check(after, "a.c=4 a0=");
    assert_int_equal(watched.store.live, 0);
}

static void snapshots_share_what_has_not_changed(void **state) {
    (void)state;
    struct view before = everything();
    write_text("a/file", "4");
    struct view after = everything();
    const struct snapshot *old = before.snapshot->directories[0];
    const struct snapshot *fresh = after.snapshot->directories[0];
    assert_ptr_equal(before.snapshot->files, after.snapshot->files);
    assert_ptr_not_equal(old->files, fresh->files);
    assert_ptr_equal(old->directories[0]->files, fresh->directories[0]->files);
    check(before, "a.c=1 a/b/deep=2 a/file=3 a0=");
    check(after, "a.c=1 a/b/deep=2 a/file=4 a0=");
}

static void a_refresh_reads_only_what_is_under_its_node(void **state) {
    (void)state;
    update();
    write_text("a.c", "4");
    write_text("a/b/deep", "5");
    write_text("a/file", "6");
    refresh(node_child(node_child(root, "a"), "b"), true);
    check(as_it_is(), "a.c=1 a/b/deep=5 a/file=3 a0=");
    check(everything(), "a.c=4 a/b/deep=5 a/file=6 a0=");
}

static void a_file_that_does_not_fit_stays_on_disk_until_there_is_room(void **state) {
    (void)state;
    watched.store.limit = 16;
    write_text("x", "0123456789");
    update();
    write_text("y", "9876543210");
    check(everything(), "a.c=1 a/b/deep=2 a/file=3 a0= x=0123456789 y:on-disk");
    scratch_remove("x");
    uint64_t stamp = update();
    assert_true(store_compact(&watched.store));
    assert_true(store_has_new_room(&watched.store));
    node_mark(root, MARK_CROWDED);
    check(everything(), "a.c=1 a/b/deep=2 a/file=3 a0= y=9876543210");
    check(changes_since(stamp), ""); // To a consumer it is the file that it was.
}

static void a_request_postpones_a_large_file_that_it_does_not_want(void **state) {
    (void)state;
    static atomic_bool never;
    struct options options;
    options_init(&options);
    assert_int_equal(options_set(&options, "ext", "c", &(struct buffer){0}), 0);
    watched.store.limit = 64 << 20;
    update();
    root->tree->is_loaded = true;
    for (const char *const *name = (const char *const[]){"a/large.c", "a/large.bin", NULL}; *name;
         name++) {
        write_text(*name, "");
        assert_int_equal(truncate(*name, 5 << 20), 0);
    }
    struct refresh_scope scope = {
        .top = root,
        .since = refresh_tick(&watched),
        .options = &options,
        .selector = selector_new(&options),
        .cancelled = &never,
    };
    scope.polls_since = scope.since;
    assert_int_equal(refresh_run(&watched, &scope), 0);
    const struct snapshot *directory = node_child(root, "a")->snapshot;
    assert_int_equal(snapshot_find_file(directory, "large.c")->state, FILE_HELD);
    assert_int_equal(snapshot_find_file(directory, "large.bin")->state, FILE_POSTPONED);
    selector_free(scope.selector);
    options_free(&options);
}

static void a_name_in_endless_events_is_held_about_once(void **state) {
    (void)state;
    struct name_set names = {0};
    for (int i = 0; i < 100000; i++) {
        assert_true(name_set_add(&names, i % 2 ? "b" : "a", NAME_IN_EVENT));
    }
    assert_in_range(names.count, 2, 300);
    assert_true(name_set_sort(&names));
    assert_int_equal(names.count, 2);
    assert_string_equal(names.sorted[1], "b");
    name_set_free(&names);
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

static void only_a_new_stamp_wakes_a_waiter(void **state) {
    (void)state;
    update();
    struct watch_node *node = node_child(root, "a");
    watch_index_lock(&watched);
    root->waiters++;
    node_publish(node, 0);
    bool woke_for_nothing = watched.news.for_waiters;
    node_publish(node, ++watched.clock);
    bool woke_for_change = watched.news.for_waiters;
    root->waiters--;
    watch_index_unlock(&watched);
    assert_false(woke_for_nothing);
    assert_true(woke_for_change);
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
        TEST(a_snapshot_outlasts_later_writes_and_its_tree),
        TEST(snapshots_share_what_has_not_changed),
        TEST(a_refresh_reads_only_what_is_under_its_node),
        TEST(a_file_that_does_not_fit_stays_on_disk_until_there_is_room),
        TEST(a_request_postpones_a_large_file_that_it_does_not_want),
        TEST(a_name_in_endless_events_is_held_about_once),
        TEST(a_directory_is_found_by_its_identity_while_it_is_there),
        TEST(only_a_new_stamp_wakes_a_waiter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
