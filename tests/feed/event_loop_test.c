// The calls for event loops, and those that change what a daemon watches: embedded, and through a
// daemon in a child process.

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/server.h"
#include "ringfeed/daemon.h"
#include "ringfeed/feed.h"
#include "support/support.h"

enum {
    FILES = 2000,
    PATIENCE_MS = 120000,
    GLANCE_MS = 50,
};

static const char *const socket_path = "socket";
static pid_t daemon_pid;

static int start_daemon(void **state) {
    scratch_enter(state);
    for (int i = 0; i < FILES; i++) {
        scratch_add("tree/%d/%d", i % 20, i);
    }
    assert_int_equal(mkfifo("pipe", 0600), 0);
    if ((daemon_pid = fork()) == 0) {
        _exit(server_run(&(struct server_config){socket_path, 8, .memory = 1 << 20}) != 0);
    }
    int error = 0;
    while ((error = rf_watch(socket_path, "tree", 0, NULL, 0)) == -ENOENT ||
           error == -ECONNREFUSED) {
        assert_int_equal(waitpid(daemon_pid, NULL, WNOHANG), 0);
        poll(NULL, 0, 1);
    }
    return error;
}

static int stop_daemon(void **state) {
    int status = 0;
    kill(daemon_pid, SIGTERM);
    waitpid(daemon_pid, &status, 0);
    scratch_leave(state);
    return status;
}

// The state is a socket, or NULL for an embedded feed.
static rf_feed *feed_of(void **state, const char *source) {
    rf_feed *feed = rf_feed_new();
    assert_int_equal(*state ? rf_feed_set(feed, "socket", *state) : 0, 0);
    assert_int_equal(rf_feed_add(feed, source), 0);
    return feed;
}

static bool becomes_readable(int fd, int milliseconds) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds) == 1;
}

// Returns how many entries there were. A readable descriptor must never be followed by a wait.
static size_t read_by_polling(rf_feed *feed) {
    int fd = rf_feed_fd(feed);
    size_t count = 0;
    for (int result = 1; result > 0;) {
        rf_batch *batch = NULL;
        assert_true(becomes_readable(fd, PATIENCE_MS));
        assert_in_range(result = rf_feed_next(feed, &batch, 0), 0, 1);
        count += batch ? rf_batch_count(batch) : 0;
        rf_batch_release(batch);
    }
    assert_true(becomes_readable(fd, 0));
    assert_int_equal(rf_feed_fd(feed), fd);
    return count;
}

static void the_descriptor_leads_through_a_whole_feed(void **state) {
    int before = open_descriptors();
    rf_feed *feed = feed_of(state, "tree");
    assert_int_equal(read_by_polling(feed), FILES);
    rf_feed_stop(feed);
    assert_int_equal(rf_feed_next(feed, &(rf_batch *){NULL}, 0), 0);
    rf_feed_free(feed);
    assert_int_equal(open_descriptors(), before);
}

static void the_descriptor_is_not_readable_while_there_is_nothing(void **state) {
    int writer = open("pipe", O_RDWR | O_CLOEXEC);
    rf_feed *feed = feed_of(state, "pipe");
    assert_false(becomes_readable(rf_feed_fd(feed), GLANCE_MS));
    rf_feed_free(feed);
    close(writer);
}

static void the_descriptor_of_a_feed_that_cannot_start_leads_to_the_error(void **state) {
    rf_feed *feed = feed_of(state, "tree");
    assert_int_equal(rf_feed_set(feed, "socket", "nowhere"), 0);
    assert_true(becomes_readable(rf_feed_fd(feed), 0));
    assert_int_equal(rf_feed_next(feed, &(rf_batch *){NULL}, 0), -ENOENT);
    rf_feed_free(feed);
}

static void *wait_for_batch(void *feed) {
    return rf_feed_next(feed, &(rf_batch *){NULL}, -1) == -ECANCELED ? feed : NULL;
}

static void stopping_wakes_every_waiting_thread_and_leaves_held_batches_whole(void **state) {
    int writer = open("pipe", O_RDWR | O_CLOEXEC);
    rf_feed *feed = feed_of(state, "tree/0/0");
    rf_batch *held = NULL;
    assert_int_equal(rf_feed_add(feed, "pipe"), 0);
    assert_int_equal(rf_feed_next(feed, &held, -1), 1);
    pthread_t threads[3];
    for (size_t i = 0; i < 3; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, wait_for_batch, feed), 0);
    }
    poll(NULL, 0, GLANCE_MS);
    rf_feed_stop(feed);
    for (size_t i = 0; i < 3; i++) {
        void *was_cancelled = NULL;
        pthread_join(threads[i], &was_cancelled);
        assert_non_null(was_cancelled);
    }
    assert_string_equal(rf_feed_error(feed), "the feed was stopped");
    assert_string_equal(rf_batch_entry(held, 0)->path, "tree/0/0");
    assert_true(becomes_readable(rf_feed_fd(feed), 0));
    rf_feed_free(feed);
    close(writer);
}

static void a_feed_can_be_stopped_before_it_starts(void **state) {
    rf_feed *feed = feed_of(state, "tree");
    rf_feed_stop(feed);
    assert_non_null(wait_for_batch(feed));
    rf_feed_free(feed);
}

static void with_events_a_reset_is_known_at_the_first_batch(void **state) {
    rf_feed *feed = feed_of(state, "tree");
    assert_int_equal(rf_feed_set(feed, "since", "old") | rf_feed_set(feed, "events", NULL), 0);
    assert_int_equal(rf_feed_next(feed, &(rf_batch *){NULL}, -1), 1);
    assert_non_null(rf_feed_get(feed, "cursor-reset"));
    rf_feed_free(feed);
}

static void a_waiting_feed_becomes_readable_with_a_change(void **state) {
    rf_feed *first = feed_of(state, "tree/1");
    rf_feed *second = feed_of(state, "tree/1");
    read_by_polling(first);
    assert_int_equal(rf_feed_set(second, "since", rf_feed_get(first, "cursor")), 0);
    assert_int_equal(rf_feed_set(second, "wait", NULL), 0);
    assert_false(becomes_readable(rf_feed_fd(second), GLANCE_MS));
    scratch_write("tree/1/1", "edited", 6);
    assert_int_equal(read_by_polling(second), 1);
    rf_feed_free(first);
    rf_feed_free(second);
}

static void watch_and_unwatch_name_the_directory_that_they_refuse(void **state) {
    char error[64];
    assert_int_equal(rf_watch(*state, "missing", 0, error, sizeof(error)), -ENOENT);
    assert_string_equal(error, "missing: cannot watch it: No such file or directory");
    assert_int_equal(rf_watch(*state, "tree/2", 2, error, 7), -EINVAL);
    assert_string_equal(error, "tree/2");
    assert_int_equal(rf_watch(*state, "tree/2", RF_WATCH_DIRECTORIES_ONLY, NULL, 0), 0);
    assert_int_equal(rf_unwatch(*state, "tree/2", NULL, 0), 0);
    assert_int_equal(rf_unwatch(*state, "tree/2", error, sizeof(error)), -ENOENT);
    assert_string_equal(error, "tree/2: cannot unwatch it: the daemon does not watch it");
}

#define THROUGH_DAEMON(name) cmocka_unit_test_prestate(name, (void *)socket_path)
#define EACH_WAY(name) cmocka_unit_test(name), THROUGH_DAEMON(name)

int main(void) {
    const struct CMUnitTest tests[] = {
        EACH_WAY(the_descriptor_leads_through_a_whole_feed),
        EACH_WAY(the_descriptor_is_not_readable_while_there_is_nothing),
        EACH_WAY(stopping_wakes_every_waiting_thread_and_leaves_held_batches_whole),
        EACH_WAY(a_feed_can_be_stopped_before_it_starts),
        EACH_WAY(with_events_a_reset_is_known_at_the_first_batch),
        THROUGH_DAEMON(the_descriptor_of_a_feed_that_cannot_start_leads_to_the_error),
        THROUGH_DAEMON(a_waiting_feed_becomes_readable_with_a_change),
        THROUGH_DAEMON(watch_and_unwatch_name_the_directory_that_they_refuse),
    };
    return cmocka_run_group_tests(tests, start_daemon, stop_daemon);
}
