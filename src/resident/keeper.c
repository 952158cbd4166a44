#include "resident/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/system.h"
#include "resident/refresh/refresh.h"
#include "resident/refresh/visit.h"

enum {
    GATHER_MS = 1,       // Beside a busy writer, events are read in bunches.
    SETTLE_MS = 50,      // Lets a burst of writes end before any of it is read.
    REST_FACTOR = 10,    // A tree that never settles is read for at most this share of the time,
    MAX_REST_MS = 10000, // unless reading it takes over a second.
    FAILED_REST_MS = 1000,

    // Beyond the usual number, one more runner starts whenever all the others seem stuck.
    USUAL_RUNNERS = 4,
    MOST_RUNNERS = 256,
    STUCK_MS = 50,

    COLLAPSE_AFTER_MS = 500, // Of no runner: it would slow a load, and the first request after it.
};

struct runner {
    struct keeper *keeper;
    struct watch_node *root;
    bool is_first_load;
};

static void *listen_for_events(void *argument) {
    struct keeper *keeper = argument;
    // Polling a mount table takes its event, so this is not the one that events_drain() asks.
    struct pollfd sources[] = {
        {.fd = keeper->stop, .events = POLLIN},
        {.fd = keeper->index->events.inotify, .events = POLLIN},
        {.fd = keeper->mounts, .events = POLLPRI},
    };
    while (!sources[0].revents) {
        poll(sources, 3, -1);
        events_drain(keeper->index);
        poll(sources, 1, GATHER_MS);
    }
    return NULL;
}

static void log_tree(struct watch_index *index, const char *path, const int64_t *total) {
    index->log(LOG_INFO, "watching %s: %" PRId64 " files, %" PRId64 " bytes", path,
               total[TALLY_FILES], total[TALLY_BYTES]);
    int64_t crowded_out = total[TALLY_CROWDED_OUT];
    int64_t unreadable =
        total[TALLY_FILES] - total[TALLY_HELD_FILES] - crowded_out - total[TALLY_POSTPONED];
    int error = index->store_error;
    if (crowded_out > 0) {
        index->log(LOG_WARNING, "%s: %" PRId64 " files do not fit (%s)", path, crowded_out,
                   error ? system_error_text(error) : "--memory");
    }
    if (unreadable > 0) {
        index->log(LOG_WARNING, "%s: %" PRId64 " files could not be read", path, unreadable);
    }
    if (total[TALLY_OPAQUE] > 0) {
        index->log(LOG_WARNING,
                   "%s: a part cannot be held, so requests that include it read the disk", path);
    }
}

static void end_run(const struct runner *runner, int64_t rest_ns) {
    struct watch_index *index = runner->keeper->index;
    struct watched_tree *tree = runner->root->tree;
    watch_index_lock(index);
    struct tally total = runner->root->total;
    watch_index_unlock(index);
    if (runner->is_first_load && !tree->is_removed) {
        log_tree(index, runner->root->name, total.of);
    }
    watch_index_lock(index);
    tree->has_runner = false;
    tree->is_loaded = tree->is_loaded || runner->is_first_load;
    tree->rests_until_ns = clock_now() + rest_ns;
    index->news.for_waiters |= runner->is_first_load;
    watch_index_unlock(index);
    watch_index_release(index, runner->root);
}

static void *run(void *argument) {
    struct runner *runner = argument;
    struct keeper *keeper = runner->keeper;
    struct watch_index *index = keeper->index;
    int64_t began = clock_now();
    struct refresh_scope scope = {
        .top = runner->root,
        .since = refresh_tick(index),
        .cancelled = &runner->root->tree->is_removed,
    };
    int error = refresh_run(index, &scope);
    error = error == -ESTALE ? 0 : error; // What it left is still marked.
    int64_t rest_ns = MIN((clock_now() - began) * REST_FACTOR, MAX_REST_MS * NS_PER_MS);
    if (error && error != -ECANCELED) {
        index->log(LOG_WARNING, "%s: cannot read all of it now: %s", runner->root->name,
                   system_error_text(error));
    }
    end_run(runner, error ? FAILED_REST_MS * NS_PER_MS : runner->is_first_load ? 0 : rest_ns);
    free(runner);

    watch_index_lock(index);
    keeper->runners--;
    keeper->last_progress_ns = clock_now();
    index->news.for_keeper = true;
    watch_index_unlock(index);
    return NULL;
}

// With the lock held.
static bool start_runner(struct keeper *keeper, struct watched_tree *tree) {
    struct runner *runner = malloc(sizeof(*runner));
    pthread_t thread;
    keeper->last_progress_ns = clock_now();
    if (!runner) {
        return false;
    }
    *runner = (struct runner){keeper, tree->root, !tree->is_loaded};
    if (system_start_thread(&thread, run, runner) != 0) {
        free(runner);
        return false;
    }
    pthread_detach(thread);
    watch_index_hold(tree->root);
    keeper->runners++;
    return tree->has_runner = true;
}

// With the lock held. Returns when the tree should next be looked at.
static int64_t schedule_tree(struct keeper *keeper, struct watched_tree *tree, int64_t now) {
    const int64_t *total = tree->root->total.of;
    if (total[TALLY_POSTPONED] == 0) {
        tree->retry_ns = 0;
    } else if (tree->retry_ns <= now) {
        if (tree->retry_ns) {
            node_mark(tree->root, MARK_POSTPONED);
        }
        tree->retry_ns = now + FILE_CHECK_POSTPONEMENT_MS * NS_PER_MS;
    }
    int64_t next = tree->retry_ns ? tree->retry_ns : CLOCK_NEVER;
    if (tree->has_runner || (tree->is_loaded && total[TALLY_PENDING] == 0)) {
        tree->due_ns = 0;
        return next;
    }
    if (!tree->due_ns) {
        tree->due_ns =
            tree->is_loaded ? MAX(now + SETTLE_MS * NS_PER_MS, tree->rests_until_ns) : now;
    }
    if (keeper->runners >= MOST_RUNNERS) {
        return next;
    }
    int64_t stuck_at = keeper->last_progress_ns + STUCK_MS * NS_PER_MS;
    int64_t due = keeper->runners < USUAL_RUNNERS ? tree->due_ns : MAX(tree->due_ns, stuck_at);
    if (due > now) {
        return MIN(next, due);
    }
    tree->due_ns = start_runner(keeper, tree) ? 0 : now + FAILED_REST_MS * NS_PER_MS;
    return tree->due_ns ? MIN(next, tree->due_ns) : next;
}

// Does a little, with no lock held. Returns when to come again.
static int64_t look_after_store(struct watch_index *index, int64_t collapse_at) {
    int64_t now = clock_now();
    if (store_compact(&index->store)) {
        return now;
    }
    if (store_has_new_room(&index->store)) {
        watch_index_lock(index);
        for (struct watched_tree *tree = index->trees; tree; tree = tree->next) {
            if (tree->root->total.of[TALLY_CROWDED_OUT] > 0) {
                node_mark(tree->root, MARK_CROWDED);
            }
        }
        watch_index_unlock(index);
    }
    int64_t next = events_remove_unused(index) ? CLOCK_NEVER : now + SETTLE_MS * NS_PER_MS;
    if (now < collapse_at) {
        return MIN(next, collapse_at);
    }
    return store_collapse(&index->store) ? now : next;
}

static void *schedule(void *argument) {
    struct keeper *keeper = argument;
    struct watch_index *index = keeper->index;
    watch_index_lock(index);
    while (!keeper->is_stopping) {
        index->keeper_is_called = false;
        int64_t now = clock_now();
        int64_t next = CLOCK_NEVER;
        bool all_loaded = true;
        for (struct watched_tree *tree = index->trees; tree; tree = tree->next) {
            int64_t due = schedule_tree(keeper, tree, now);
            next = MIN(next, due);
            all_loaded &= tree->is_loaded;
        }
        int64_t collapse_at = keeper->runners > 0
                                  ? CLOCK_NEVER
                                  : keeper->last_progress_ns + COLLAPSE_AFTER_MS * NS_PER_MS;
        watch_index_unlock(index);
        if (all_loaded && keeper->loaded) {
            keeper->loaded(keeper->context);
            keeper->loaded = NULL;
        }
        int64_t due = look_after_store(index, collapse_at);
        watch_index_lock(index);
        if (!index->keeper_is_called) {
            watch_index_wait(index, &index->has_work, MIN(next, due));
        }
    }
    watch_index_unlock(index);
    return NULL;
}

int keeper_start(struct keeper *keeper) {
    keeper->mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
    if ((keeper->stop = eventfd(0, EFD_CLOEXEC)) < 0) {
        return -errno;
    }
    int error = system_start_thread(&keeper->listener, listen_for_events, keeper);
    if ((keeper->has_listener = !error)) {
        error = system_start_thread(&keeper->scheduler, schedule, keeper);
        keeper->has_scheduler = !error;
    }
    return error;
}

bool keeper_stop(struct keeper *keeper, int64_t deadline) {
    struct watch_index *index = keeper->index;
    watch_index_lock(index);
    keeper->is_stopping = true;
    for (struct watched_tree *tree = index->trees; tree; tree = tree->next) {
        watch_index_hold(tree->root); // So that it is left to watch_index_free().
        tree->is_removed = true;
    }
    pthread_cond_broadcast(&index->released);
    index->news.for_keeper = true;
    while (keeper->runners > 0 && watch_index_wait(index, &index->has_work, deadline)) {
    }
    bool has_stopped = keeper->runners == 0;
    watch_index_unlock(index);
    if (keeper->has_listener) {
        eventfd_write(keeper->stop, 1);
        pthread_join(keeper->listener, NULL);
    }
    if (keeper->has_scheduler) {
        pthread_join(keeper->scheduler, NULL);
    }
    system_close(&keeper->stop);
    system_close(&keeper->mounts);
    return has_stopped;
}
