// A feed turns sources (trees, files, archives, packs) into batches of whole files in memory.
//
//     rf_feed *feed = rf_feed_new();
//     rf_feed_add(feed, "src");
//     int result;
//     for (rf_batch *batch; (result = rf_feed_next(feed, &batch, -1)) > 0; rf_batch_release(batch))
//         for (size_t i = 0; i < rf_batch_count(batch); i++) {
//             const struct rf_entry *entry = rf_batch_entry(batch, i);
//             if (entry->kind == RF_FILE)
//                 use(entry->path, entry->data, entry->size);
//             else if (entry->error)
//                 complain(entry->path, entry->message);
//         }
//     if (result < 0)
//         complain("cut short", rf_feed_error(feed));
//     rf_feed_free(feed);
//
// Errors are negative errno values. The library never prints or exits, its threads block every
// signal, and its descriptors close on exec. A feed belongs to the process that made it: after
// fork(), the child must not touch it or its batches, and may make feeds of its own.

#ifndef RINGFEED_FEED_H
#define RINGFEED_FEED_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct rf_feed rf_feed;
typedef struct rf_batch rf_batch;

// Later releases may add kinds, which arrive only when asked for by a new option.
enum rf_kind {
    RF_FILE = 0,    // A regular file, whole.
    RF_FAILED = 1,  // Something that could not be read. The feed goes on.
    RF_SKIPPED = 2, // A link or special file.
    RF_WARNING = 3, // Something odd that lost nothing.
    RF_REMOVED = 4, // With "since": a file that is gone.
    RF_TAINTED = 5, // Earlier entries under this path came from data that failed a checksum.
    RF_DROPPED = 6, // A file that a filter such as "dedup" left out. `message` is the reason.
};

// Later releases may add fields at the end: reach an entry only through rf_batch_entry(). An entry
// and all that it points to stay valid and unchanged until its batch is released.
struct rf_entry {
    const char *path;         // Any bytes, then a NUL.
    const char *message;      // The cause, for an entry that is no file; otherwise "".
    const uint8_t *data;      // With "content", an RF_FILE's bytes: read-only, with no NUL added.
    uint64_t size;            // With "content" or "stat".
    int64_t mtime_ns;         // With "stat": nanoseconds since 1970.
    uint32_t kind;            // An rf_kind.
    uint32_t mode;            // With "stat": as st_mode.
    int32_t error;            // A negative errno value for RF_FAILED and RF_TAINTED; otherwise 0.
    uint32_t path_size;       // strlen(path).
    const char *duplicate_of; // For an RF_DROPPED duplicate, the kept file's path; otherwise NULL.
};

// How many batches a consumer may hold at once.
#define RF_MAX_HELD_BATCHES 64

// The library's release, such as "0.1.0".
const char *rf_version(void);

// Returns NULL when memory runs out.
rf_feed *rf_feed_new(void);

// Stops the feed, finished or not, and releases the batches still held. No other call on the feed
// or its batches may be running. Accepts NULL.
void rf_feed_free(rf_feed *feed);

// Sets an option, named as the command's long flag is, without the dashes: see docs/library.md.
// A switch takes "yes" or "no", and NULL means "yes". Returns 0, -EINVAL for an unknown option or
// a bad value, -EBUSY once the feed has started, or the error of opening what the value names.
int rf_feed_set(rf_feed *feed, const char *option, const char *value);

// Adds a directory, file or archive, or "-" for standard input. It is opened shortly before its
// turn, from where the process stood when the feed started, and gives an RF_FAILED entry if it
// cannot be. Returns 0, -EBUSY or -ENOMEM.
int rf_feed_add(rf_feed *feed, const char *source);

// Waits up to `timeout_ms` (for ever if negative) for the next batch. The first call starts the
// feed. Any number of threads may call it at once. Returns:
//   1           with a batch of one or more entries in `*batch`;
//   0           at the end, once it is verified that everything sent has arrived;
//   -ETIMEDOUT  with no batch yet: call again;
//   -ENOBUFS    when RF_MAX_HELD_BATCHES are held: release one and call again;
//   another negative errno value if the feed broke, and then the same on every later call.
// A signal does not interrupt it.
int rf_feed_next(rf_feed *feed, rf_batch **batch, int timeout_ms);

// For an event loop: starts the feed, and returns a descriptor that is readable exactly when
// rf_feed_next() would not wait, or a negative errno value. It is the feed's, and the same each
// time: poll it, but do not read or close it. It costs one thread.
int rf_feed_fd(rf_feed *feed);

// Makes rf_feed_next() return -ECANCELED, in the calls that are waiting and in all later ones,
// unless the feed is over already. Batches that are held stay valid. Any thread may call it, at any
// time before rf_feed_free(), but a signal handler may not.
void rf_feed_stop(rf_feed *feed);

// Says in words why rf_feed_set() last failed, or why the feed broke. The text may quote file
// names as they are, and lasts until the next rf_feed_set() or rf_feed_free().
const char *rf_feed_error(const rf_feed *feed);

// Returns a fact about a feed that has reached its end, such as "engine" or "cursor" (see
// docs/library.md), or NULL if there is none. It lasts until rf_feed_free(). With "events", the
// fact "cursor-reset" is there from the first batch on.
const char *rf_feed_get(const rf_feed *feed, const char *fact);

size_t rf_batch_count(const rf_batch *batch);

// Returns NULL past the end.
const struct rf_entry *rf_batch_entry(const rf_batch *batch, size_t index);

// The batch's place in the feed, from 0 and with no gaps: threads can order their results by it.
uint64_t rf_batch_number(const rf_batch *batch);

// Gives the batch's memory back to the feed. From any thread, and in any order. Accepts NULL.
void rf_batch_release(rf_batch *batch);

#ifdef __cplusplus
}
#endif

#endif
