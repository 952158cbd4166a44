// Listings, trees and lists, with the test's own thread as the one worker.

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "engine/engine.h"
#include "engine/file_job.h"
#include "support/support.h"
#include "walk/list.h"
#include "walk/record_reader.h"
#include "walk/tree.h"
#include "walk/tree_node.h"

enum {
    BUDGET = 600,
    HELPERS = 64,
    MAX_PATHS = 1500,
    ENTRIES_PER_WEIGHT = 128, // As in tree_node.c.
};

static struct rig {
    struct options options;
    struct walk walk;
    struct test_queue ends;
    struct engine engine;
    struct sink *sink;
    struct source *source;
    int budget, descriptors; // At the start.

    struct prefetch_task opener;
    struct tree tree;
    struct tree_node root; // For the tests of listing ahead, which have no source.
    pthread_t helpers[HELPERS];
    unsigned helper_count;
    sem_t help_wanted;
    atomic_bool helpers_may_leave;
    atomic_uint helped;
} rig;

// The files of a random tree, in the order of `LC_ALL=C sort`.
static char paths[MAX_PATHS][32];
static size_t path_count;

static bool run_task(void) {
    bool more = false;
    struct prefetch_task *task = prefetch_claim(&rig.walk.prefetch, &more);
    if (task) {
        if (more) {
            sem_post(&rig.help_wanted);
        }
        prefetch_run(&rig.walk.prefetch, task);
    }
    return task;
}

static void help_alone(void) {
    while (run_task()) {
        rig.helped++;
    }
}

static void *help(void *unused) {
    do {
        sem_wait(&rig.help_wanted);
        help_alone();
    } while (!rig.helpers_may_leave);
    return unused;
}

static void start_helpers(void) {
    rig.helpers_may_leave = false;
    for (; rig.helper_count < HELPERS; rig.helper_count++) {
        assert_int_equal(system_start_thread(&rig.helpers[rig.helper_count], help, NULL), 0);
    }
}

// Each helps until there is nothing left that it may list.
static void join_helpers(void) {
    rig.helpers_may_leave = true;
    for (unsigned i = 0; i < rig.helper_count; i++) {
        sem_post(&rig.help_wanted);
    }
    while (rig.helper_count > 0) {
        pthread_join(rig.helpers[--rig.helper_count], NULL);
    }
}

static void open_rig(void) {
    rig = (struct rig){.engine.options = &rig.options, .descriptors = open_descriptors()};
    sem_init(&rig.help_wanted, 0, 0);
    options_init(&rig.options);
    set_option(&rig.options, "engine", "threads");
    test_queue_open(&rig.ends, false);
    assert_int_equal(queue_start(rig.ends.queue, false), 0);
    rig.sink = sink_new(rig.ends.queue, NULL);
}

static void close_rig(void) {
    join_helpers();
    source_release(rig.source);
    sink_free(rig.sink);
    test_queue_close(&rig.ends);
    selector_free(rig.walk.selector);
    options_free(&rig.options);
    sem_destroy(&rig.help_wanted);
}

static void reset(void) {
    close_rig();
    open_rig();
}

static int set_up(void **state) {
    open_rig();
    return scratch_enter(state);
}

static int tear_down(void **state) {
    close_rig();
    return scratch_leave(state);
}

// Once the options are set.
static void begin_walk(int budget) {
    rig.budget = budget;
    rig.walk = (struct walk){&rig.options, selector_new(&rig.options), rig.ends.queue,
                             .sized_job_files = 128};
    prefetch_init(&rig.walk.prefetch, budget);
}

static int open_directory(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY);
    assert_return_code(fd, errno);
    return fd;
}

static size_t run_opener(struct prefetch_task *task) {
    assert_int_equal(tree_source_open(&rig.source, open_directory("t"), "t", &rig.walk, task), 0);
    return 1;
}

static void run_and_take(struct prefetch_task *task) {
    prefetch_append(&rig.walk.prefetch, task);
    assert_true(run_task());
    assert_true(prefetch_take(&rig.walk.prefetch, task));
}

static void open_tree(int budget) {
    begin_walk(budget);
    rig.opener.run = run_opener;
    run_and_take(&rig.opener);
}

static int plan(struct job **job) {
    int result = 0;
    while ((result = source_next(rig.source, job)) == -EAGAIN) {
        if (!run_task()) {
            sched_yield(); // A helper has it.
        }
    }
    return result;
}

static void run(struct job *job) {
    sink_begin(rig.sink);
    source_run_job(job, rig.sink, &rig.engine);
    sink_end(rig.sink);
}

static struct job *next_job(void) {
    struct job *job = NULL;
    assert_int_equal(plan(&job), 1);
    return job;
}

static void check_all_is_given_back(void) {
    unlimit_descriptors();
    assert_int_equal(rig.walk.prefetch.descriptors, rig.budget);
    assert_int_equal(open_descriptors(), rig.descriptors);
}

static void close_source(void) {
    join_helpers();
    source_release(rig.source);
    rig.source = NULL;
    check_all_is_given_back();
}

static void run_to_the_end(void) {
    if (!rig.ends.has_thread) {
        test_queue_collect_in_background(&rig.ends);
    }
    struct job *job = NULL;
    int result = 0;
    while ((result = plan(&job)) > 0) {
        run(job);
    }
    assert_int_equal(result, 0);
    test_queue_finish(&rig.ends);
    close_source();
}

static void make_link(const char *path, const char *target) {
    assert_int_equal(symlink(target, path), 0);
}

// Names are short, and made of bytes on both sides of '/', so that many are prefixes of others.
static void grow_tree(const char *directory, unsigned depth, uint64_t *seed) {
    static const char bytes[] = "\n-.0a\xff";
    for (unsigned left = depth == 0 ? 30 : seeded_below(seed, 10); left > 0; left--) {
        char path[sizeof(*paths)] = {0};
        char *end = stpcpy(stpcpy(path, directory), "/");
        for (unsigned size = 1 + seeded_below(seed, 3); size > 0; size--) {
            *end++ = bytes[seeded_below(seed, sizeof(bytes) - 1)];
        }
        if (access(path, F_OK) == 0 || path_count == MAX_PATHS) {
            continue;
        }
        if (depth < 4 && seeded_below(seed, 5) < 2) {
            assert_int_equal(mkdir(path, 0700), 0);
            grow_tree(path, depth + 1, seed);
        } else {
            scratch_add("%s", strcpy(paths[path_count++], path));
        }
    }
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(left, right);
}

static void make_random_tree(uint64_t seed) {
    path_count = 0;
    assert_int_equal(mkdir("t", 0700), 0);
    grow_tree("t", 0, &seed);
    qsort(paths, path_count, sizeof(*paths), compare_paths);
    assert_in_range(path_count, 150, MAX_PATHS); // More than one job.
}

static void check_random_tree(void) {
    assert_int_equal(rig.ends.count, path_count);
    for (size_t i = 0; i < path_count; i++) {
        assert_holds_own_path(&rig.ends.entries[i], paths[i]);
    }
}

// Each entry as a letter for its kind and its name.
static void check_listing(const char *expected) {
    static const char letters[] = {[LISTED_FILE] = 'F',
                                   [LISTED_DIRECTORY] = 'D',
                                   [LISTED_ARCHIVE] = 'A',
                                   [LISTED_SKIPPED] = 'S',
                                   [LISTED_FAILED] = 'X'};
    begin_walk(0);
    struct directory *directory = directory_adopt(open_directory("t"));
    struct buffer path = {0};
    struct listing listing = {0};
    struct listing_place place = {&rig.walk, directory, directory->fd, .path = &path, .depth = 1};
    assert_int_equal(listing_read(&listing, &place), 0);
    struct buffer text = {0};
    for (size_t i = 0; i < listing.count; i++) {
        const struct listing_entry *entry = listing.entries[i];
        assert_int_equal(entry->name_size, strcspn(entry->name, "/"));
        buffer_printf(&text, "%s%c:%s", i ? " " : "", letters[entry->kind], entry->name);
    }
    assert_string_equal(text.data, expected);
    buffer_free(&text);
    buffer_free(&path);
    listing_free(&listing);
    directory_release(directory);
}

static void make_one_of_each(void) {
    scratch_add("t/a/inside");
    scratch_add("t/a.c");
    scratch_add("t/a0");
    scratch_add("t/b.tar");
    assert_int_equal(mkfifo("t/fifo", 0600), 0);
    make_link("t/to-a", "a");
    make_link("t/to-a.c", "a.c");
    make_link("t/to-nothing", "nothing");
}

static void a_listing_sorts_a_directory_as_its_paths_will_sort(void **state) {
    (void)state;
    make_one_of_each();
    check_listing("F:a.c D:a/ F:a0 F:b.tar S:fifo S:to-a S:to-a.c S:to-nothing");
}

static void a_listing_that_follows_links_gives_each_the_kind_of_its_target(void **state) {
    (void)state;
    make_one_of_each();
    set_option(&rig.options, "follow", "yes");
    check_listing("F:a.c D:a/ F:a0 F:b.tar S:fifo F:to-a.c D:to-a/ S:to-nothing");
}

static void a_listing_keeps_only_what_is_selected(void **state) {
    (void)state;
    make_one_of_each();
    set_option(&rig.options, "ext", "c");
    set_option(&rig.options, "archives", "yes");
    check_listing("F:a.c D:a/ A:b.tar S:to-a.c");
}

static void a_tree_comes_in_the_byte_order_of_its_whole_paths(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++, reset()) {
        make_random_tree(seed);
        open_tree(BUDGET);
        run_to_the_end();
        check_random_tree();
        scratch_remove("t");
    }
}

static void many_helpers_change_nothing_in_what_a_tree_gives(void **state) {
    (void)state;
    static const int budgets[] = {BUDGET, 40, 3};
    make_random_tree(5);
    for (size_t round = 0; round < 3 * COUNT_OF(budgets); round++, reset()) {
        open_tree(budgets[round % COUNT_OF(budgets)]);
        start_helpers();
        run_to_the_end();
        check_random_tree();
    }
}

static void a_tree_closed_early_frees_what_was_listed_ahead(void **state) {
    (void)state;
    make_random_tree(6);
    open_tree(BUDGET);
    run(next_job());
    start_helpers();
    join_helpers();
    assert_true(rig.helped > 0);
    assert_true(rig.walk.prefetch.descriptors < BUDGET);
    close_source();
}

static void with_a_budget_of_zero_one_worker_needs_three_descriptors(void **state) {
    (void)state;
    make_random_tree(7);
    limit_descriptors(3); // The root, a directory, and something in that.
    open_tree(0);
    run_to_the_end();
    check_random_tree();
}

static void make_directories(unsigned count) {
    assert_int_equal(mkdir("t", 0700), 0);
    for (unsigned i = 0; i < count; i++) {
        char path[16];
        snprintf(path, sizeof(path), "t/%03u", i);
        assert_int_equal(mkdir(path, 0700), 0);
    }
}

static void open_prefetch(int budget) {
    begin_walk(budget);
    rig.tree = (struct tree){&rig.walk, "t"};
    tree_node_init_root(&rig.root, &rig.tree, directory_adopt(open_directory("t")));
    run_and_take(&rig.root.task);
}

static void release_all(struct tree_node *node) {
    for (size_t i = 0; i < node->child_count; i++) {
        release_all(&node->children[i]);
    }
    tree_node_release(node);
}

static void close_prefetch(void) {
    release_all(&rig.root);
    check_all_is_given_back();
}

static void check_only_the_first_are_done(const struct tree_node *node, size_t count) {
    assert_true(node->child_count >= count);
    for (size_t i = 0; i < node->child_count; i++) {
        assert_int_equal(node->children[i].task.is_done, i < count);
    }
}

static void take_child(size_t index) {
    assert_true(prefetch_take(&rig.walk.prefetch, &rig.root.children[index].task));
}

static void helpers_list_the_next_directories_and_stay_a_bounded_number_ahead(void **state) {
    (void)state;
    make_directories(PREFETCH_LEAST_REACH + 50);
    open_prefetch(BUDGET);
    start_helpers();
    join_helpers();
    check_only_the_first_are_done(&rig.root, PREFETCH_LEAST_REACH);

    for (size_t i = 0; i < 10; i++) {
        take_child(i);
    }
    start_helpers();
    join_helpers();
    check_only_the_first_are_done(&rig.root, PREFETCH_LEAST_REACH + 10);
    close_prefetch();
}

static void later_directories_that_are_listed_hold_up_no_earlier_ones(void **state) {
    (void)state;
    make_directories(PREFETCH_LEAST_REACH + 50);
    for (int i = 0; i < 100; i++) {
        scratch_add("t/000/%d/file", i);
    }
    open_prefetch(BUDGET);
    bool more = false;
    struct prefetch_task *slow = prefetch_claim(&rig.walk.prefetch, &more);
    help_alone();
    assert_int_equal(rig.helped, PREFETCH_LEAST_REACH - 1);
    prefetch_run(&rig.walk.prefetch, slow);
    help_alone();
    check_only_the_first_are_done(&rig.root.children[0], 100);
    close_prefetch();
}

static void listing_ahead_stops_at_a_bounded_number_of_entries(void **state) {
    (void)state;
    enum {
        FILES = 7 * ENTRIES_PER_WEIGHT,
        AHEAD = PREFETCH_LEAST_REACH / 8,
    };
    make_directories(0);
    for (int i = 0; i < FILES; i++) {
        scratch_add("wide/%d", i);
    }
    for (int i = 0; i < 100; i++) {
        char path[16];
        snprintf(path, sizeof(path), "t/%03d", i);
        make_link(path, "../wide");
    }
    set_option(&rig.options, "follow", "yes");
    open_prefetch(BUDGET);
    help_alone();
    check_only_the_first_are_done(&rig.root, AHEAD);
    take_child(0);
    help_alone();
    check_only_the_first_are_done(&rig.root, AHEAD + 1);
    close_prefetch();
}

static void listing_ahead_leaves_the_spare_descriptors_to_the_walk(void **state) {
    (void)state;
    make_directories(100);
    open_prefetch(60);
    help_alone();
    check_only_the_first_are_done(&rig.root, 100);
    assert_int_equal(rig.walk.prefetch.descriptors, 30);
    close_prefetch();
}

static void few_archives_are_opened_ahead_and_only_with_descriptors(void **state) {
    (void)state;
    for (int i = 0; i < 30; i++) {
        scratch_add("t/%02d.tar", i);
    }
    for (int budget = 10; budget <= BUDGET; budget += BUDGET - 10, reset()) {
        set_option(&rig.options, "archives", "yes");
        open_prefetch(budget);
        help_alone();
        check_only_the_first_are_done(&rig.root, at_most(budget, PREFETCH_LEAST_NEAR));
        for (size_t i = 0; i < rig.helped; i++) {
            take_child(i);
        }
        close_prefetch();
    }
}

static size_t run_heavy(struct prefetch_task *task) {
    (void)task;
    return 1 << 20;
}

static void a_huge_directory_further_on_holds_up_no_near_ones(void **state) {
    (void)state;
    make_directories(100);
    begin_walk(BUDGET);
    rig.tree = (struct tree){&rig.walk, "t"};
    tree_node_init_root(&rig.root, &rig.tree, directory_adopt(open_directory("t")));
    rig.opener.run = run_heavy;
    prefetch_append(&rig.walk.prefetch, &rig.root.task);
    prefetch_append(&rig.walk.prefetch, &rig.opener);
    bool more = false;
    struct prefetch_task *root = prefetch_claim(&rig.walk.prefetch, &more);
    assert_true(run_task());
    prefetch_run(&rig.walk.prefetch, root);
    assert_true(prefetch_take(&rig.walk.prefetch, root));
    rig.walk.prefetch.workers = 20;
    help_alone();
    check_only_the_first_are_done(&rig.root, 40);
    close_prefetch();
}

// The consumer may run the first job itself, and must not have to wait for its own batches.
static void a_job_of_very_long_paths_stays_small(void **state) {
    (void)state;
    char path[4000] = "t";
    for (size_t size = 1; size < 3700; size += 251) {
        snprintf(path + size, 252, "/%0250d", 0);
    }
    for (int i = 0; i < 1024; i++) {
        scratch_add("%s/%d", path, i);
    }
    set_option(&rig.options, "content", "no");
    open_tree(BUDGET);
    struct job *job = next_job();
    assert_int_equal(job->files, FILE_JOB_MAX_TEXT / strlen(path) + 1);
    run(job);
    run_to_the_end();
    assert_int_equal(rig.ends.count, 1024);
}

static void a_directory_that_vanishes_before_it_is_listed_is_reported(void **state) {
    (void)state;
    make_directories(2);
    open_prefetch(BUDGET);
    scratch_remove("t/000");
    help_alone();
    assert_int_equal(rig.root.children[0].verdict, RF_FAILED);
    assert_int_equal(rig.root.children[0].error, -ENOENT);
    assert_int_equal(rig.root.children[1].verdict, RF_FILE);
    close_prefetch();
}

static void make_links(void) {
    scratch_write("t/a/file", "t/b/file", 8);
    make_link("t/a/up", "..");
    make_link("t/b", "a");
    make_link("t/self", "self");
}

static void links_are_skipped_unless_they_are_to_be_followed(void **state) {
    (void)state;
    make_links();
    open_tree(BUDGET);
    run_to_the_end();
    assert_int_equal(rig.ends.count, 4);
    assert_string_equal(rig.ends.entries[0].path, "t/a/file");
    assert_report(&rig.ends.entries[1], "t/a/up", RF_SKIPPED, 0, "a symbolic link");
    assert_report(&rig.ends.entries[2], "t/b", RF_SKIPPED, 0, "a symbolic link");
    assert_report(&rig.ends.entries[3], "t/self", RF_SKIPPED, 0, "a symbolic link");
}

static void a_cycle_is_a_warning_and_a_second_way_to_a_directory_is_none(void **state) {
    (void)state;
    static const char cycle[] = "a cycle: it leads to a directory that holds it";
    make_links();
    for (int budget = 0; budget <= BUDGET; budget += BUDGET, reset()) {
        set_option(&rig.options, "follow", "yes");
        open_tree(budget);
        run_to_the_end();
        assert_int_equal(rig.ends.count, 5);
        assert_string_equal(rig.ends.entries[0].path, "t/a/file");
        assert_report(&rig.ends.entries[1], "t/a/up", RF_WARNING, 0, cycle);
        assert_holds_own_path(&rig.ends.entries[2], "t/b/file");
        assert_report(&rig.ends.entries[3], "t/b/up", RF_WARNING, 0, cycle);
        assert_report(&rig.ends.entries[4], "t/self", RF_SKIPPED, 0, "a symbolic link");
    }
}

// Absolute paths in the list start from "t".
static void open_list(int fd) {
    begin_walk(0);
    struct directory *cwd = directory_adopt(open_directory("."));
    struct directory *top = directory_adopt(open_directory("t"));
    assert_int_equal(list_source_open(&rig.source, fd, "list", cwd, top, &rig.walk), 0);
    directory_release(cwd);
    directory_release(top);
}

// Returns the end to write to.
static int open_piped_list(void) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    open_list(ends[0]);
    return ends[1];
}

static void write_text(int fd, const char *text) {
    assert_int_equal(system_write_all(fd, text, strlen(text)), 0);
}

static void a_list_keeps_its_order_and_reports_what_is_no_file(void **state) {
    (void)state;
    scratch_add("t/a");
    scratch_add("t/z");
    scratch_write("t/b", "/b", 2);
    int writer = open_piped_list();
    write_text(writer, "t/z\r\n\nabsent\nt\n/b\nt/a");
    close(writer);
    run_to_the_end();
    assert_int_equal(rig.ends.count, 5);
    assert_holds_own_path(&rig.ends.entries[0], "t/z");
    assert_report(&rig.ends.entries[1], "absent", RF_FAILED, -ENOENT, "No such file or directory");
    assert_report(&rig.ends.entries[2], "t", RF_SKIPPED, 0, "a directory");
    assert_holds_own_path(&rig.ends.entries[3], "/b");
    assert_holds_own_path(&rig.ends.entries[4], "t/a");
}

static void a_stalled_list_gives_its_whole_lines_and_waits_for_the_rest(void **state) {
    (void)state;
    scratch_add("t/first");
    scratch_add("t/second");
    int writer = open_piped_list();
    write_text(writer, "t/first\nt/sec");
    run(next_job());
    assert_int_equal(test_queue_collect(&rig.ends, 1), 1);
    assert_int_equal(rig.ends.count, 1);
    assert_holds_own_path(&rig.ends.entries[0], "t/first");

    struct job *wait = next_job();
    assert_int_equal(wait->files, 0);
    write_text(writer, "ond\n");
    run(wait);
    close(writer);
    run_to_the_end();
    assert_int_equal(rig.ends.count, 2);
    assert_holds_own_path(&rig.ends.entries[1], "t/second");
}

static void a_list_may_stall_at_any_byte(void **state) {
    (void)state;
    make_random_tree(8);
    struct buffer list = {0};
    for (size_t i = 0; i < path_count; i++) {
        buffer_append(&list, paths[i], strlen(paths[i]) + 1);
    }
    set_option(&rig.options, "null", "yes");
    int writer = open_piped_list();
    test_queue_collect_in_background(&rig.ends);
    uint64_t seed = 8;
    for (size_t at = 0, size = 0; at < list.size; at += size) {
        struct job *job = NULL;
        while ((job = next_job())->files > 0) {
            run(job);
        }
        size = at_most(1 + seeded_below(&seed, at < 8 ? 1 : 40), list.size - at);
        assert_int_equal(system_write_all(writer, list.data + at, size), 0);
        run(job);
    }
    close(writer);
    buffer_free(&list);
    run_to_the_end();
    check_random_tree();
}

static void *stop_feed(void *unused) {
    queue_end(rig.ends.queue, -ECANCELED, "stopped");
    return unused;
}

static void the_end_of_the_feed_ends_the_wait_for_a_silent_list(void **state) {
    (void)state;
    make_directories(0);
    int writer = open_piped_list();
    struct job *wait = next_job();
    pthread_t thread;
    assert_int_equal(system_start_thread(&thread, stop_feed, NULL), 0);
    run(wait);
    pthread_join(thread, NULL);
    assert_int_equal(test_queue_collect(&rig.ends, SIZE_MAX), -ECANCELED);
    assert_int_equal(rig.ends.count, 0);
    close(writer);
    close_source();
}

static void a_list_with_an_endless_line_fails_after_the_lines_before_it(void **state) {
    (void)state;
    scratch_add("t/a");
    struct buffer list = {0};
    buffer_printf(&list, "t/a\n%0*d\nt/a\n", RECORD_MAX_SIZE + 1, 0);
    scratch_write("list", list.data, list.size);
    buffer_free(&list);
    open_list(open("list", O_RDONLY));
    run_to_the_end();
    assert_int_equal(rig.ends.count, 2);
    assert_holds_own_path(&rig.ends.entries[0], "t/a");
    assert_report(&rig.ends.entries[1], "list", RF_FAILED, -ENAMETOOLONG,
                  "the list has a path over 1 MiB");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_listing_sorts_a_directory_as_its_paths_will_sort),
        TEST(a_listing_that_follows_links_gives_each_the_kind_of_its_target),
        TEST(a_listing_keeps_only_what_is_selected),
        TEST(a_tree_comes_in_the_byte_order_of_its_whole_paths),
        TEST(many_helpers_change_nothing_in_what_a_tree_gives),
        TEST(a_tree_closed_early_frees_what_was_listed_ahead),
        TEST(with_a_budget_of_zero_one_worker_needs_three_descriptors),
        TEST(later_directories_that_are_listed_hold_up_no_earlier_ones),
        TEST(few_archives_are_opened_ahead_and_only_with_descriptors),
        TEST(a_huge_directory_further_on_holds_up_no_near_ones),
        TEST(a_job_of_very_long_paths_stays_small),
        TEST(helpers_list_the_next_directories_and_stay_a_bounded_number_ahead),
        TEST(listing_ahead_stops_at_a_bounded_number_of_entries),
        TEST(listing_ahead_leaves_the_spare_descriptors_to_the_walk),
        TEST(a_directory_that_vanishes_before_it_is_listed_is_reported),
        TEST(links_are_skipped_unless_they_are_to_be_followed),
        TEST(a_cycle_is_a_warning_and_a_second_way_to_a_directory_is_none),
        TEST(a_list_keeps_its_order_and_reports_what_is_no_file),
        TEST(a_stalled_list_gives_its_whole_lines_and_waits_for_the_rest),
        TEST(a_list_may_stall_at_any_byte),
        TEST(the_end_of_the_feed_ends_the_wait_for_a_silent_list),
        TEST(a_list_with_an_endless_line_fails_after_the_lines_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
