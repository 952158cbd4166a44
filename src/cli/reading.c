#include "cli/reading.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json.h"
#include "base/machine/processor.h"
#include "base/number.h"
#include "base/system.h"
#include "cli/output.h"
#include "feed/internal.h"

enum {
    PROGRESS_TIMEOUT_MS = 1000,
    WANTED_DESCRIPTORS = 1 << 15, // The loader takes half, which is enough for 200 processors.
    LIKELY_DESCRIPTORS = 2048,
    MAX_CURSOR_SIZE = 4096,
};

static bool set(struct reading *reading, const char *option, const char *value) {
    if (rf_feed_set(reading->feed, option, value) != 0) {
        invocation_refuse(reading->invocation, "%s", rf_feed_error(reading->feed));
        return false;
    }
    reading->has_cursor |= strcmp(option, "since") == 0;
    return true;
}

// A file that does not exist yet, or is empty, asks for everything.
static bool load_cursor(struct reading *reading, const char *path) {
    char text[MAX_CURSOR_SIZE + 1];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, text, MAX_CURSOR_SIZE);
    int error = size < 0 ? -errno : 0;
    system_close(&fd);
    if (error && error != -ENOENT) {
        output_complain("%s: %s", path, system_error_text(error));
        return false;
    }
    text[size < 0 ? 0 : size] = '\0';
    text[strcspn(text, "\r\n")] = '\0';
    return !*text || set(reading, "since", text);
}

// A torn cursor is one that no daemon knows, and so asks for everything.
static bool save_cursor(const char *cursor, const char *path) {
    if (!cursor) {
        output_complain("%s: no cursor to save: no daemon is watching these sources", path);
        return false;
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    int error = fd < 0 ? -errno : system_write_all(fd, cursor, strlen(cursor));
    error = error ? error : system_write_all(fd, "\n", 1);
    system_close(&fd);
    if (error) {
        output_complain("%s: %s", path, system_error_text(error));
    }
    return !error;
}

static bool apply_flag(struct reading *reading, const struct given_flag *given) {
    const struct option_info *option = option_find(given->name);
    if (!option) {
        return true; // It is the command's own.
    }
    switch (option->id) {
    case OPTION_NO_ARCHIVES:
        return set(reading, "archives", "never");
    case OPTION_CURSOR_FILE:
        return load_cursor(reading, given->value);
    default:
        return set(reading, given->name, given->value);
    }
}

static bool fill_feed(struct reading *reading) {
    const struct invocation *invocation = reading->invocation;
    if (invocation->operand_count == 0 && !invocation_value(invocation, "files-from")) {
        invocation_refuse(invocation, "no source given");
        return false;
    }
    const char *dedup = invocation_value(invocation, "dedup");
    if (invocation_value(invocation, "similarity") && (!dedup || strcasecmp(dedup, "near") != 0)) {
        invocation_refuse(invocation, "--similarity needs --dedup near");
        return false;
    }
    const char *socket = getenv("RINGFEED_SOCKET");
    bool ok = !socket || !*socket || set(reading, "socket", socket);
    for (size_t i = 0; ok && i < invocation->operand_count; i++) {
        rf_feed_add(reading->feed, invocation->operands[i]); // A failure here breaks the feed.
    }
    for (size_t i = 0; ok && i < invocation->flag_count; i++) {
        ok = apply_flag(reading, &invocation->flags[i]);
    }
    return ok;
}

bool reading_open(struct reading *reading, const struct invocation *invocation) {
    *reading = (struct reading){
        .feed = rf_feed_new(),
        .started_ns = clock_now(),
        .invocation = invocation,
    };
    if (!reading->feed) {
        output_complain("out of memory");
        return false;
    }
    if (!fill_feed(reading)) {
        rf_feed_free(reading->feed);
        return false;
    }
    system_allow_descriptors(WANTED_DESCRIPTORS);
    system_enlarge_descriptor_table(at_most(system_descriptor_limit(), LIKELY_DESCRIPTORS));
    reading->progress = progress_start(reading->feed, reading->started_ns);
    return true;
}

static void show_progress(const struct reading *reading) {
    const struct entry_counts *counts = &reading->counts;
    progress_show(reading->progress,
                  (struct progress_counts){counts->files, counts->bytes, counts->dropped});
}

static void stop_progress(struct reading *reading) {
    progress_stop(reading->progress);
    reading->progress = NULL;
}

void reading_count(const struct rf_entry *entry, struct entry_counts *counts,
                   struct buffer *complaints) {
    switch (entry->kind) {
    case RF_FILE:
        counts->files++;
        counts->bytes += entry->size;
        break;
    case RF_SKIPPED:
        counts->skipped++;
        break;
    case RF_REMOVED:
        counts->removed++;
        break;
    case RF_DROPPED:
        counts->dropped++;
        counts->dropped_for[entry_drop_reason(entry)]++;
        break;
    case RF_WARNING:
        output_add_complaint(complaints, "%s: warning: %s", entry->path, entry->message);
        break;
    default:
        counts->failed++;
        output_add_complaint(complaints, "%s: %s", entry->path, entry->message);
    }
}

void reading_report(struct reading *reading, const struct entry_counts *counts,
                    const struct buffer *complaints) {
    reading->counts.files += counts->files;
    reading->counts.bytes += counts->bytes;
    reading->counts.failed += counts->failed;
    reading->counts.skipped += counts->skipped;
    reading->counts.removed += counts->removed;
    reading->counts.dropped += counts->dropped;
    for (size_t i = 0; i <= DROP_REASON_COUNT; i++) {
        reading->counts.dropped_for[i] += counts->dropped_for[i];
    }
    output_diagnostics(complaints);
    show_progress(reading);
}

static void add_count(struct buffer *line, uint64_t count, const char *what) {
    if (count > 0) {
        buffer_printf(line, "%s %" PRIu64 " %s", line->size > 0 ? "," : "", count, what);
    }
}

void reading_tell_of_drops(const struct entry_counts *counts) {
    struct buffer line = {0};
    for (size_t i = 0; i < DROP_REASON_COUNT; i++) {
        add_count(&line, counts->dropped_for[i], drop_reason_names[i]);
    }
    add_count(&line, counts->skipped, "skipped (links and special files)");
    if (line.size > 0) {
        output_complain("dropped%s", line.data);
    }
    buffer_free(&line);
}

bool reading_has_only_changes(const struct reading *reading) {
    return reading->has_cursor && !rf_feed_get(reading->feed, "cursor-reset");
}

// A command that only lists or copies files says so just when that may be why it has found nothing.
static void tell_of_archives(const struct reading *reading) {
    uint64_t archives = reading_number(reading, "archives-passed-over");
    if (archives > 0 &&
        (reading->invocation->command->always_tells_of_archives || reading->counts.files == 0)) {
        output_complain("passed over %" PRIu64 " archive%s: --archives opens them", archives,
                        archives == 1 ? "" : "s");
    }
}

void reading_end(struct reading *reading, int result) {
    stop_progress(reading);
    reading->ended = result == 0;
    if (result < 0 && !reading->broken) {
        reading->broken = true;
        const char *why = rf_feed_error(reading->feed);
        output_complain("%s", *why ? why : system_error_text(result));
    }
    const char *attributes = rf_feed_get(reading->feed, "attributes-error");
    if (attributes) {
        reading->lacks_attributes = true;
        output_complain("%s; files were judged without these attributes", attributes);
    }
    const char *lowered = rf_feed_get(reading->feed, "jobs-lowered");
    if (lowered) {
        output_complain("-j %s was lowered to %s, for lack of descriptors: raise ulimit -n%s",
                        invocation_value(reading->invocation, "jobs"), lowered,
                        feed_uses_daemon(reading->feed) ? " for the daemon" : "");
    }
    const char *reset = rf_feed_get(reading->feed, "cursor-reset");
    if (reset && reading->ended) {
        output_complain("the cursor does not apply, so this is every file: %s", reset);
    }
    const char *git_warning = rf_feed_get(reading->feed, "git-warning");
    if (git_warning && reading->ended) {
        output_complain("warning: %s", git_warning);
    }
    if (reading->ended) {
        tell_of_archives(reading);
    }
}

rf_batch *reading_next(struct reading *reading) {
    rf_batch *batch = NULL;
    int result = 0;
    // Once there is progress to show, it goes on through a stall, such as a pipe's.
    int timeout_ms = reading->counts.files > 0 ? PROGRESS_TIMEOUT_MS : -1;
    while ((result = rf_feed_next(reading->feed, &batch, timeout_ms)) == -ETIMEDOUT) {
        show_progress(reading);
    }
    if (result <= 0) {
        reading_end(reading, result);
        return NULL;
    }
    struct entry_counts counts = {0};
    struct buffer complaints = {0};
    for (size_t i = 0; i < rf_batch_count(batch); i++) {
        reading_count(rf_batch_entry(batch, i), &counts, &complaints);
    }
    reading_report(reading, &counts, &complaints);
    buffer_free(&complaints);
    return batch;
}

static void write_event(struct buffer *out, const char *key, const char *value) {
    json_begin_object(out, NULL);
    json_text(out, key, value);
    json_end_line(out);
}

void reading_write_reset(struct reading *reading, struct buffer *out) {
    const char *reset = !reading->has_told_reset && invocation_value(reading->invocation, "events")
                            ? rf_feed_get(reading->feed, "cursor-reset")
                            : NULL;
    reading->has_told_reset = true;
    if (reset) {
        write_event(out, "reset", reset);
    }
}

static bool is_whole(const struct reading *reading) {
    return !reading->broken && !reading->lacks_attributes && reading->counts.failed == 0;
}

void reading_write_cursor(struct reading *reading, struct buffer *out) {
    if (!reading->ended || !invocation_value(reading->invocation, "events")) {
        return;
    }
    reading_write_reset(reading, out);
    const char *cursor = rf_feed_get(reading->feed, "cursor");
    if (is_whole(reading) && cursor) {
        write_event(out, "cursor", cursor);
    } else if (is_whole(reading)) {
        output_complain("there is no cursor to give: no daemon is watching these sources");
        reading->lacks_cursor = true;
    }
}

void reading_write_removal(struct buffer *out, const char *path) {
    json_begin_object(out, NULL);
    json_path(out, path);
    json_bool(out, "removed", true);
    json_end_line(out);
}

unsigned reading_thread_count(const struct reading *reading) {
    return processor_count_for_jobs(feed_jobs(reading->feed));
}

uint64_t reading_number(const struct reading *reading, const char *fact) {
    const char *text = rf_feed_get(reading->feed, fact);
    uint64_t number = 0;
    return text && number_parse(text, &number) ? number : 0;
}

int reading_close(struct reading *reading) {
    stop_progress(reading);
    bool ok = is_whole(reading) && !reading->lacks_cursor;
    // After a failure the old cursor stays, so that the next run tries those files again.
    const char *cursor_file = invocation_value(reading->invocation, "cursor-file");
    if (ok && reading->ended && cursor_file) {
        ok = save_cursor(rf_feed_get(reading->feed, "cursor"), cursor_file);
    }
    rf_feed_free(reading->feed);
    return ok ? EXIT_OK : EXIT_TROUBLE;
}
