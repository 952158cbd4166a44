// The same requests through each engine, which must both give what is on the disk.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "engine/engine.h"
#include "support/support.h"

enum {
    MAX_REQUESTS = 2100,
    PAGE = 4096,
    WAVE_FILES = 32, // These two are in uring.c,
    CELL = 32 << 10,
    UNMEASURED = 192 << 10, // this in content.c,
    BATCH = 1 << 20,        // this in sink.c,
    ARENA = 40 << 20,       // and this in queue.c.
};

static struct rig {
    const char *engine_name;
    struct options options;
    struct engine engine;
    struct test_queue ends;
    struct file_request requests[MAX_REQUESTS];
    char names[MAX_REQUESTS][24];
    size_t count;
    int directory;
} rig;

static int set_up(void **state) {
    scratch_enter(state);
    rig = (struct rig){.engine_name = *state, .directory = open(".", O_RDONLY | O_DIRECTORY)};
    options_init(&rig.options);
    set_option(&rig.options, "engine", rig.engine_name);
    return 0;
}

static int tear_down(void **state) {
    engine_stop(&rig.engine);
    test_queue_close(&rig.ends);
    options_free(&rig.options);
    close(rig.directory);
    return scratch_leave(state);
}

static struct file_request *request(const char *name) {
    assert_in_range(rig.count, 0, MAX_REQUESTS - 1);
    name = strcpy(rig.names[rig.count], name);
    rig.requests[rig.count] = (struct file_request){
        .entry = {.path = name}, .at = rig.directory, .name = name, .local = true};
    return &rig.requests[rig.count++];
}

// The file is named for its size, which is also the seed of its bytes.
static struct file_request *request_size(size_t size) {
    char name[sizeof(*rig.names)];
    snprintf(name, sizeof(name), "%zu", size);
    if (access(name, F_OK) != 0) {
        uint8_t *data = malloc(size + 1);
        seeded_fill(data, size, size);
        scratch_write(name, data, size);
        free(data);
    }
    return request(name);
}

static void check_size(size_t index, size_t size) {
    const struct rf_entry *entry = &rig.ends.entries[index];
    assert_string_equal(entry->message, "");
    assert_int_equal(entry->kind, RF_FILE);
    assert_int_equal(entry->size, size);
    assert_non_null(entry->data);
    assert_true(seeded_matches(entry->data, size, size));
}

static void check_all_sizes(void) {
    for (size_t i = 0; i < rig.count; i++) {
        check_size(i, strtoul(rig.names[i], NULL, 10));
    }
}

static void start_engine(void) {
    engine_stop(&rig.engine);
    rig.engine = (struct engine){.options = &rig.options};
    int error = engine_start(&rig.engine);
    if (error == -ENOSYS || error == -EPERM || error == -EACCES || error == -EOPNOTSUPP) {
        print_message("io_uring is refused here: %s\n", system_error_text(error));
        skip();
    }
    assert_int_equal(error, 0);
}

static void load_with_started_engine(void) {
    test_queue_close(&rig.ends);
    test_queue_open(&rig.ends, false);
    assert_int_equal(queue_start(rig.ends.queue, false), 0);
    test_queue_collect_in_background(&rig.ends);
    struct sink *sink = sink_new(rig.ends.queue, NULL);
    sink_begin(sink);
    engine_load(&rig.engine, rig.requests, rig.count, sink);
    sink_end(sink);
    sink_free(sink);
    test_queue_finish(&rig.ends);

    assert_int_equal(rig.ends.count, rig.count);
    for (size_t i = 0; i < rig.count; i++) {
        assert_string_equal(rig.ends.entries[i].path, rig.names[i]);
    }
}

static const char *fact(const char *name) {
    const char *value = reader_fact(rig.ends.reader, name);
    return value ? value : "(none)";
}

static void load(void) {
    int before = open_descriptors();
    start_engine();
    load_with_started_engine();
    engine_stop(&rig.engine);
    assert_int_equal(open_descriptors(), before);
}

static void request_sizes_around_each_boundary(void) {
    static const size_t boundaries[] = {1,          PAGE,           2 * PAGE, CELL,     CELL + PAGE,
                                        UNMEASURED, 2 * UNMEASURED, BATCH,    3 * BATCH};
    for (size_t i = 0; i < COUNT_OF(boundaries); i++) {
        for (size_t size = boundaries[i] - 1; size <= boundaries[i] + 1; size++) {
            request_size(size);
        }
    }
}

static void sizes_around_each_boundary_arrive_whole(void **state) {
    (void)state;
    request_sizes_around_each_boundary();
    load();
    check_all_sizes();
    assert_string_equal(fact("engine"), rig.engine_name);
}

static void files_that_are_not_local_are_read_whole_on_threads(void **state) {
    (void)state;
    request_sizes_around_each_boundary();
    for (size_t i = 0; i < rig.count; i++) {
        rig.requests[i].local = false;
    }
    load();
    check_all_sizes();
    assert_string_equal(fact("engine"), "threads");
}

static void a_file_larger_than_the_arena_arrives_whole_between_its_neighbours(void **state) {
    (void)state;
    start_engine(); // Spares a test that skips the writing.
    request_size(5);
    request_size(ARENA + 1);
    request_size(7);
    load_with_started_engine();
    check_all_sizes();
}

static void a_file_at_the_size_limit_is_read_and_one_over_it_is_refused(void **state) {
    (void)state;
    static const size_t limits[] = {1,          100,  PAGE, CELL - 1, CELL, UNMEASURED - 1,
                                    UNMEASURED, BATCH};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        rig.count = 0;
        request_size(limits[i] + 1);
        request_size(limits[i]);
        request_size(2 * BATCH);
        request_size(limits[i] - 1);
        set_option(&rig.options, "max-file-size", rig.names[1]);
        load();
        check_size(1, limits[i]);
        check_size(3, limits[i] - 1);
        for (size_t over = 0; over <= 2; over += 2) {
            assert_int_equal(rig.ends.entries[over].kind, RF_FAILED);
            assert_int_equal(rig.ends.entries[over].error, -EFBIG);
            assert_non_null(strstr(rig.ends.entries[over].message, "max-file-size"));
        }
    }
}

static void any_number_of_files_arrive_in_order_from_one_engine(void **state) {
    (void)state;
    static const size_t counts[] = {WAVE_FILES + 1, 1, WAVE_FILES, 0, WAVE_FILES - 1, 500};
    uint64_t seed = 1;
    start_engine();
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        for (rig.count = 0; rig.count < counts[i];) {
            request_size(seeded_below(&seed, 100) * 512)->local = seeded_below(&seed, 8) > 0;
        }
        load_with_started_engine();
        check_all_sizes();
    }
}

static void a_report_between_files_is_delivered_as_it_is(void **state) {
    (void)state;
    request_size(5);
    struct rf_entry *report = &request_size(6)->entry;
    *report = (struct rf_entry){report->path, "cause", .kind = RF_FAILED, .error = -EIO};
    request_size(7);
    load();
    check_size(0, 5);
    assert_report(&rig.ends.entries[1], "6", RF_FAILED, -EIO, "cause");
    check_size(2, 7);
}

static void what_took_the_place_of_a_listed_file_is_reported(void **state) {
    (void)state;
    // A whole wave goes first, so that the ring's slots hold something stale.
    while (rig.count < WAVE_FILES) {
        request_size(5);
    }
    assert_int_equal(mkfifo(request("fifo")->name, 0600), 0);
    assert_int_equal(symlink("5", request("link")->name), 0);
    assert_int_equal(mkdir(request("directory")->name, 0700), 0);
    request("vanished");
    request_size(7);
    for (int asked = 1; asked < 4; asked++) {
        set_option(&rig.options, "content", asked & 1 ? "yes" : "no");
        set_option(&rig.options, "stat", asked & 2 ? "yes" : "no");
        load();
        const struct rf_entry *entries = rig.ends.entries + WAVE_FILES;
        assert_report(&entries[0], "fifo", RF_SKIPPED, 0, "a FIFO");
        assert_report(&entries[1], "link", RF_SKIPPED, 0, "a symbolic link");
        assert_report(&entries[2], "directory", RF_SKIPPED, 0, "a directory");
        assert_report(&entries[3], "vanished", RF_FAILED, -ENOENT, "No such file or directory");
        assert_int_equal(entries[4].size, 7);
    }
}

static void a_fifo_with_a_writer_is_skipped_whether_or_not_it_holds_bytes(void **state) {
    (void)state;
    start_engine();
    assert_int_equal(mkfifo(request("silent")->name, 0600), 0);
    assert_int_equal(mkfifo(request("filled")->name, 0600), 0);
    request_size(7);
    int silent = open("silent", O_RDWR);
    int filled = open("filled", O_RDWR);
    assert_int_equal(system_write_all(filled, "bytes", 5), 0);
    load_with_started_engine();
    system_close(&silent);
    system_close(&filled);
    assert_report(&rig.ends.entries[0], "silent", RF_SKIPPED, 0, "a FIFO");
    assert_report(&rig.ends.entries[1], "filled", RF_SKIPPED, 0, "a FIFO");
    check_size(2, 7);
}

static void a_link_is_followed_when_the_request_says_so(void **state) {
    (void)state;
    const char *target = request_size(BATCH)->name;
    request("link")->follow = true;
    request("dangling")->follow = true;
    assert_int_equal(symlink(target, "link"), 0);
    assert_int_equal(symlink("nothing", "dangling"), 0);
    load();
    check_size(1, BATCH);
    assert_report(&rig.ends.entries[2], "dangling", RF_FAILED, -ENOENT,
                  "No such file or directory");
}

static void status_comes_with_or_without_content(void **state) {
    (void)state;
    enum {
        KINDS = 37,
    };
    while (rig.count < MAX_REQUESTS) { // Over two of the larger waves that need no content.
        request_size(rig.count % KINDS);
    }
    for (int size = 0; size < KINDS; size++) {
        struct timespec times[] = {{0, 0}, {size, 5}};
        assert_int_equal(utimensat(AT_FDCWD, rig.names[size], times, 0), 0);
        assert_int_equal(chmod(rig.names[size], 0600 | size), 0);
    }
    set_option(&rig.options, "stat", "yes");
    for (int content = 0; content < 2; content++) {
        set_option(&rig.options, "content", content ? "yes" : "no");
        load();
        for (size_t i = 0; i < rig.count; i++) {
            const struct rf_entry *entry = &rig.ends.entries[i];
            assert_int_equal(entry->size, i % KINDS);
            assert_int_equal(entry->mode, S_IFREG | 0600 | i % KINDS);
            assert_int_equal(entry->mtime_ns, i % KINDS * 1000000000 + 5);
            assert_int_equal(entry->data != NULL, content);
        }
    }
    check_all_sizes();
}

static void with_names_alone_only_an_unlisted_file_is_looked_at(void **state) {
    (void)state;
    request("listed");
    request("unlisted")->unlisted = true;
    set_option(&rig.options, "content", "no");
    load();
    assert_int_equal(rig.ends.entries[0].kind, RF_FILE);
    assert_report(&rig.ends.entries[1], "unlisted", RF_FAILED, -ENOENT,
                  "No such file or directory");
}

// The ring hands what it cannot read to the other engine, and so would pass the other tests if it
// read nothing. Here the other engine can open no file.
static void the_ring_reads_files_of_any_size_with_no_descriptor_to_spare(void **state) {
    (void)state;
    request_sizes_around_each_boundary();
    start_engine();
    limit_descriptors(0);
    load_with_started_engine();
    unlimit_descriptors();
    assert_int_equal(rig.ends.entries[0].error, -EMFILE); // An empty file is always handed on.
    for (size_t i = 1; i < rig.count; i++) {
        check_size(i, strtoul(rig.names[i], NULL, 10));
    }
}

static void left_to_choose_an_engine_uses_the_ring_or_says_why_not(void **state) {
    (void)state;
    request_size(5);
    load();
    check_all_sizes();
    assert_string_equal(fact("engine"), rig.engine.refusal ? "threads" : "uring");
    assert_string_equal(fact("uring-refused"),
                        rig.engine.refusal ? system_error_text(rig.engine.refusal) : "(none)");

    rig.requests[0].in_memory = true;
    load();
    check_all_sizes();
    assert_string_equal(fact("engine"), "threads");
    assert_string_equal(fact("engine-reason"), "plain calls are faster on tmpfs");
}

#define ON(engine, name) {#name " (" engine ")", name, set_up, tear_down, engine}
#define ON_BOTH(name) ON("threads", name), ON("uring", name)

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(sizes_around_each_boundary_arrive_whole),
        ON_BOTH(files_that_are_not_local_are_read_whole_on_threads),
        ON_BOTH(a_file_larger_than_the_arena_arrives_whole_between_its_neighbours),
        ON_BOTH(a_file_at_the_size_limit_is_read_and_one_over_it_is_refused),
        ON_BOTH(any_number_of_files_arrive_in_order_from_one_engine),
        ON_BOTH(a_report_between_files_is_delivered_as_it_is),
        ON_BOTH(what_took_the_place_of_a_listed_file_is_reported),
        ON_BOTH(a_fifo_with_a_writer_is_skipped_whether_or_not_it_holds_bytes),
        ON_BOTH(a_link_is_followed_when_the_request_says_so),
        ON_BOTH(status_comes_with_or_without_content),
        ON_BOTH(with_names_alone_only_an_unlisted_file_is_looked_at),
        ON("uring", the_ring_reads_files_of_any_size_with_no_descriptor_to_spare),
        ON("auto", left_to_choose_an_engine_uses_the_ring_or_says_why_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
