// Where a job puts its entries. The sink cuts them into batches and delivers those in the job's
// turn. Any call may wait for the consumer. One thread uses a sink.
//
// Content is written in place:
//
//     uint8_t *room = sink_reserve(sink, size);
//     decode(room, size);
//     sink_add(sink, &(struct rf_entry){.path = path, .data = room, .size = size});

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/stopwatch.h"
#include "queue/queue.h"
#include "queue/segment.h"
#include "ringfeed/feed.h"

struct column_work;
struct content_key;
struct file_origin;
struct sink;

enum {
    SINK_BATCH_BYTES = 1 << 20, // Of content. A larger room makes a batch of its own.
};

// Returns room for `size` bytes, which lasts until the next sink_reserve(),
// sink_extend() or sink_flush(). Any number of entries may point into it, in any order, and what
// lies past the last byte that they use is taken back. Returns NULL if the feed has stopped or
// memory ran out: then report -ENOMEM for the file, and ask sink_stopped().
uint8_t *sink_reserve(struct sink *sink, size_t size);

// Makes the current room, which no entry may point into yet, `size` bytes long. It may move; its
// first `keep` bytes move with it.
uint8_t *sink_extend(struct sink *sink, size_t keep, size_t size);

// Adds an entry, copying its texts. `data` is NULL or lies in the current room. `message` may be
// NULL, and `path_size` 0. Adding never ends a room, so only a job that reserves nothing has its
// batches cut here.
void sink_add(struct sink *sink, const struct rf_entry *entry);

// Adds an entry that is no file. With a NULL `format` its message is the text of `error`.
__attribute__((format(printf, 5, 6))) void sink_report(struct sink *sink, enum rf_kind kind,
                                                       const char *path, int error,
                                                       const char *format, ...);

// Adds the RF_FAILED entry for a file over `limit`, which is the option "max-file-size".
void sink_refuse_size(struct sink *sink, const char *path, uint64_t limit);

// Lets the consumer map a SEGMENT_READ_ONLY segment for the rest of the feed, and returns the
// number by which entries of any job name it, or a negative errno value. The consumer's mapping
// keeps the memory alive, so the caller may destroy the segment when it likes. Only for a feed
// through a socket.
int sink_share(struct sink *sink, const struct segment *segment);

// Adds a file whose `size` bytes lie at `offset` in a shared segment. `data` is where this process
// has them. That and `key`, which is NULL or names them in a cache, must last until the next
// sink_flush().
void sink_add_shared(struct sink *sink, const struct rf_entry *entry, int segment, size_t offset,
                     const struct content_key *key);

// Embedded as the first member of a larger struct.
struct sink_taker {
    // The entry lasts until this returns.
    void (*take)(struct sink_taker *taker, const struct rf_entry *entry);
};

// Has each entry go to `taker` as it is added, and not to the consumer, until it is called with
// NULL.
void sink_divert(struct sink *sink, struct sink_taker *taker);

// Counts work that adds no entry as so many small files.
void sink_count_progress(struct sink *sink, uint64_t files);

// Makes a file on disk RF_DROPPED if its name is enough for the feed's filters, so that it need not
// be read.
void sink_filter_by_name(const struct sink *sink, struct rf_entry *file);

// Whether the consumer gets the content that is loaded. It may want only columns made from it.
bool sink_delivers_content(const struct sink *sink);

// Says that the job's files are members of this archive. `scope` is the part of it that was named
// as the source, or NULL.
void sink_set_archive(struct sink *sink, const char *name, const char *scope);

// Says that the job may make very many batches, so that other threads should compute their columns.
void sink_expect_stream(struct sink *sink);

// Ends the current batch early. The end of a job does that too.
void sink_flush(struct sink *sink);

// Records a fact for rf_feed_get(), in place of any earlier one of that name.
void sink_note(struct sink *sink, const char *fact, const char *value);

// Breaks the feed for lack of memory: an entry that cannot be made must not go missing in silence.
void sink_break(struct sink *sink);

// Whether every earlier job has ended.
bool sink_is_first(const struct sink *sink);

// Whether nobody wants more entries. A long job asks between files, and returns.
bool sink_stopped(const struct sink *sink);

// Waits until a pipe, socket or terminal can be read. Returns false if the feed stopped first.
bool sink_wait_readable(const struct sink *sink, int fd);

// The rest is for the loader, which gives each worker one sink for all of its jobs.

// Returns NULL when memory runs out.
struct sink *sink_new(struct queue *queue, struct stopwatch *watch);
void sink_free(struct sink *sink);

// Has every batch filtered and given columns. Returns false when memory runs out.
bool sink_add_columns(struct sink *sink, struct column_work *work);

// Says where the next job's files come from, and copies that.
void sink_set_origin(struct sink *sink, const struct file_origin *origin);

// Says whether there are more workers than the queue can lend a whole batch to.
void sink_set_crowded(struct sink *sink, bool is_crowded);

// A measure of all that the sink's jobs have loaded, in which a small file is 1.
uint64_t sink_progress(const struct sink *sink);

// Takes the next place in the order of delivery, for one job. Failure breaks the feed.
void sink_begin(struct sink *sink);
void sink_end(struct sink *sink);
