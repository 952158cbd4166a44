#include "cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/system.h"
#include "cli/output.h"
#include "feed/internal.h"

enum {
    DELAY_MS = 1000,
    PERIOD_MS = 200,
    DEFAULT_COLUMNS = 80,
    LEAST_PATH_COLUMNS = 16,
};

struct progress {
    rf_feed *feed;
    int64_t started_ns;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t mutex; // Guards all that follows.
    pthread_cond_t stopped;
    bool is_stopping;
    int64_t next_ns;
    struct progress_counts counts;
    struct buffer stalled; // A path, or nothing.
};

// A line that wrapped could not be drawn over, so a long path loses its start.
static void append_stalled(struct buffer *line, const char *path) {
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    buffer_append_text(line, ", waiting for ");
    size_t columns = window.ws_col ? window.ws_col : DEFAULT_COLUMNS;
    size_t room = MAX(columns - 1, line->size + LEAST_PATH_COLUMNS) - line->size;
    struct buffer text = {0};
    escape_for_terminal(&text, path);
    size_t cut = 0;
    if (text.size > room) {
        buffer_append_text(line, "...");
        for (cut = text.size - room + 3; (text.data[cut] & 0xc0) == 0x80;) {
            cut++;
        }
    }
    buffer_append_text(line, text.failed ? "" : text.data + cut);
    buffer_free(&text);
}

// With the mutex locked.
static void draw(struct progress *progress, int64_t now) {
    const struct progress_counts *counts = &progress->counts;
    struct buffer line = {0};
    buffer_printf(&line, "%" PRIu64 " files, ", counts->files);
    if (counts->dropped > 0) {
        buffer_printf(&line, "%" PRIu64 " more dropped, ", counts->dropped);
    }
    buffer_printf(&line, "%.0f MB, %.0f s", (double)counts->bytes / 1e6,
                  (double)(now - progress->started_ns) / NS_PER_SECOND);
    if (progress->stalled.size > 0) {
        append_stalled(&line, progress->stalled.data);
    }
    output_progress(line.failed ? "" : line.data);
    buffer_free(&line);
    progress->next_ns = now + PERIOD_MS * NS_PER_MS;
}

// It draws nothing unless a path hangs: a run may also be waiting for a pager, or for typing.
static void *watch(void *argument) {
    struct progress *progress = argument;
    pthread_mutex_lock(&progress->mutex);
    while (!progress->is_stopping) {
        system_wait(&progress->stopped, &progress->mutex, clock_deadline(PERIOD_MS));
        bool was_stalled = progress->stalled.size > 0;
        buffer_truncate(&progress->stalled, 0);
        if (feed_find_stalled(progress->feed, &progress->stalled)) {
            draw(progress, clock_now());
        } else if (was_stalled) {
            output_clear_progress();
        }
    }
    pthread_mutex_unlock(&progress->mutex);
    return NULL;
}

struct progress *progress_start(rf_feed *feed, int64_t started_ns) {
    struct progress *progress = isatty(STDERR_FILENO) ? malloc(sizeof(*progress)) : NULL;
    if (progress) {
        *progress = (struct progress){
            .feed = feed,
            .started_ns = started_ns,
            .mutex = PTHREAD_MUTEX_INITIALIZER,
            .next_ns = started_ns + DELAY_MS * NS_PER_MS,
        };
        system_init_condition(&progress->stopped);
        progress->has_thread = system_start_thread(&progress->thread, watch, progress) == 0;
    }
    return progress;
}

void progress_show(struct progress *progress, struct progress_counts counts) {
    if (!progress) {
        return;
    }
    int64_t now = clock_now();
    pthread_mutex_lock(&progress->mutex);
    progress->counts = counts;
    if (now >= progress->next_ns) {
        draw(progress, now);
    }
    pthread_mutex_unlock(&progress->mutex);
}

void progress_stop(struct progress *progress) {
    if (!progress) {
        return;
    }
    pthread_mutex_lock(&progress->mutex);
    progress->is_stopping = true;
    pthread_mutex_unlock(&progress->mutex);
    pthread_cond_signal(&progress->stopped);
    if (progress->has_thread) {
        pthread_join(progress->thread, NULL);
    }
    output_clear_progress();
    pthread_cond_destroy(&progress->stopped);
    pthread_mutex_destroy(&progress->mutex);
    buffer_free(&progress->stalled);
    free(progress);
}
