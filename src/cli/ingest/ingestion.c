// The feed does the work: its loading threads filter the files and compute their columns, and it
// drops the duplicates. The threads here turn batches into lines, and others compress those.

#include "cli/ingest/ingestion.h"

#include <errno.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/system.h"
#include "cli/output.h"
#include "dataset/json_row.h"
#include "feed/batch_pool.h"
#include "feed/internal.h"

enum {
    ROW_BYTES = 512, // A guess at a line's size, but for its text.
};

struct ingested_batch {
    struct buffer lines[INGEST_FILE_COUNT];
    struct buffer complaints;
    struct entry_counts counts;
    struct ingest_totals totals;
};

static void add_dropped(struct buffer *out, const struct rf_entry *entry) {
    json_begin_object(out, NULL);
    json_path(out, entry->path);
    json_text(out, "reason", entry->kind == RF_SKIPPED ? "skipped" : entry->message);
    if (entry->duplicate_of) {
        json_text(out, "duplicate_of", entry->duplicate_of);
    }
    json_end_line(out);
}

static void count_entry(struct ingest_totals *totals, const struct rf_entry *entry) {
    enum drop_reason reason = entry_drop_reason(entry);
    if (entry->kind == RF_FILE || (reason >= DROP_BINARY && reason < DROP_REASON_COUNT)) {
        totals->loaded_bytes += entry->size;
        totals->page_bytes += system_whole_pages(entry->size);
    }
    totals->tainted |= entry->kind == RF_TAINTED;
}

// So that the lines are not copied as their buffer grows.
static size_t guess_size(const rf_batch *batch) {
    size_t size = QUOTE_ROOM_BYTES;
    const struct rf_entry *entry = NULL;
    for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
        size += ROW_BYTES + (entry->data ? entry->size + entry->size / 8 : 0);
    }
    return size;
}

static void free_ingested(void *result) {
    struct ingested_batch *ingested = result;
    buffer_free(&ingested->lines[INGEST_DATA]);
    buffer_free(&ingested->lines[INGEST_DROPPED]);
    buffer_free(&ingested->complaints);
    free(ingested);
}

static void *ingest_batch(void *context, struct pool_worker *worker, const rf_batch *batch,
                          size_t *size) {
    stopwatch_enter(worker->watch, STAGE_JSON, rf_batch_count(batch));
    const struct ingestion *ingestion = context;
    struct ingested_batch *ingested = calloc(1, sizeof(*ingested));
    if (!ingested) {
        return NULL;
    }
    struct buffer *data = &ingested->lines[INGEST_DATA];
    struct buffer *dropped = &ingested->lines[INGEST_DROPPED];
    struct json_columns columns;
    json_columns_init(&columns, &feed_plan(ingestion->reading.feed)->asked, batch);
    const struct rf_column *paths =
        rf_batch_column(batch, "path_bytes") ? NULL : rf_batch_column(batch, "path");
    const struct reading *reading = &ingestion->reading;
    bool removes_dropped =
        invocation_value(reading->invocation, "events") && reading_has_only_changes(reading);
    buffer_reserve(data, guess_size(batch));
    const struct rf_entry *entry = NULL;
    for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
        if (entry->kind == RF_FILE) {
            json_row_append(data, &columns, i);
            ingested->totals.inexact_paths +=
                paths && paths->offsets[i + 1] - paths->offsets[i] != entry->path_size;
        } else if (entry->kind == RF_REMOVED ||
                   (removes_dropped && entry_may_have_been_kept(entry))) {
            reading_write_removal(data, entry->path);
        }
        if ((entry->kind == RF_DROPPED || entry->kind == RF_SKIPPED) &&
            ingestion->output.paths[INGEST_DROPPED]) {
            add_dropped(dropped, entry);
        }
        count_entry(&ingested->totals, entry);
        reading_count(entry, &ingested->counts, &ingested->complaints);
    }
    if (data->failed || dropped->failed || ingested->complaints.failed) {
        free_ingested(ingested);
        return NULL;
    }
    buffer_trim(data); // It lasts until its frame is full.
    stopwatch_enter(worker->watch, STAGE_OTHER, 0);
    *size = data->capacity + dropped->capacity;
    return ingested;
}

static bool write_event(struct ingestion *ingestion,
                        void (*write)(struct reading *, struct buffer *)) {
    struct buffer lines[INGEST_FILE_COUNT] = {0};
    struct buffer *line = &lines[INGEST_DATA];
    write(&ingestion->reading, line);
    if (line->failed) {
        output_complain("out of memory");
    }
    bool is_written =
        !line->failed && (line->size == 0 || ingest_output_write(&ingestion->output, lines));
    buffer_free(line);
    return is_written;
}

static int write_ingested(void *context, void *result) {
    struct ingestion *ingestion = context;
    struct ingested_batch *ingested = result;
    struct ingest_totals *totals = &ingestion->totals;
    stopwatch_enter(stopwatch_of_thread(), STAGE_WRITE, 0);
    ingestion->write_failed = !write_event(ingestion, reading_write_reset) ||
                              !ingest_output_write(&ingestion->output, ingested->lines);
    reading_report(&ingestion->reading, &ingested->counts, &ingested->complaints);
    totals->inexact_paths += ingested->totals.inexact_paths;
    totals->loaded_bytes += ingested->totals.loaded_bytes;
    totals->page_bytes += ingested->totals.page_bytes;
    totals->tainted |= ingested->totals.tainted;
    return ingestion->write_failed ? -ECANCELED : 0;
}

static void read_sources(struct ingestion *ingestion) {
    struct reading *reading = &ingestion->reading;
    unsigned threads = ingestion->threads;
    struct batch_pool_config config = {
        .feed = reading->feed,
        .threads = threads - 1,
        .max_ahead = 2 * threads, // Compressing is slower, so more would only wait in memory.
        .context = ingestion,
        .work = ingest_batch,
        .discard = free_ingested,
    };
    struct batch_pool *pool = NULL;
    int error = batch_pool_new(&pool, &config);
    error = error ? error : batch_pool_run(pool, write_ingested);
    batch_pool_free(pool);
    reading->broken = ingestion->write_failed;
    reading_end(reading, error);
}

// Returns why a dataset must not replace an older one, or NULL.
static const char *find_flaw(const struct ingestion *ingestion) {
    const struct entry_counts *counts = &ingestion->reading.counts;
    if (ingestion->reading.broken) {
        return "the sources could not be read to their end";
    }
    if (ingestion->totals.tainted) {
        return "some of its files failed a checksum";
    }
    uint64_t dropped = counts->dropped - counts->dropped_for[DROP_OUTPUT];
    bool read_none = counts->files + dropped + counts->removed == 0;
    return read_none && counts->failed > 0 ? "no file could be read" : NULL;
}

static bool ingest(struct ingestion *ingestion) {
    rf_feed *feed = ingestion->reading.feed;
    if (rf_feed_set(feed, "content", "no") != 0 ||
        (feed_plan(feed)->asked.count == 0 && rf_feed_set(feed, "columns", "default") != 0)) {
        output_complain("%s", rf_feed_error(feed));
        return false;
    }
    feed_leave_out(feed, (struct output_test){ingest_output_covers, &ingestion->output});
    read_sources(ingestion);
    stopwatch_enter(stopwatch_of_thread(), STAGE_WRITE, 0);
    if (ingestion->write_failed || !write_event(ingestion, reading_write_cursor)) {
        return false;
    }
    const char *flaw = find_flaw(ingestion);
    if (flaw) {
        ingest_output_withhold(&ingestion->output, flaw);
    }
    return !flaw && ingest_output_publish(&ingestion->output);
}

bool ingestion_run(struct ingestion *ingestion, const char *usual_path) {
    struct reading *reading = &ingestion->reading;
    ingestion->threads = reading_thread_count(reading);
    bool is_written = ingest_output_open(&ingestion->output, reading->invocation, usual_path,
                                         ingestion->threads) &&
                      ingest(ingestion);
    reading->broken |= !is_written; // So --cursor-file keeps its old cursor, too.
    return is_written;
}

int ingestion_close(struct ingestion *ingestion) {
    int status = reading_close(&ingestion->reading);
    ingest_output_close(&ingestion->output); // The feed's threads ask about it until they stop.
    return status;
}
