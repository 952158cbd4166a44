// The two ways in which a feed reaches a loader: inside this process, or through a daemon's socket.
// Both end in the same reader.

#pragma once

#include "base/activity.h"
#include "base/buffer.h"
#include "base/stopwatch.h"
#include "column/plan.h"
#include "loader/root.h"
#include "queue/reader.h"
#include "select/options.h"

// What the user asked for. It outlives the link.
struct feed_config {
    struct options options;
    struct column_plan plan;
    struct buffer settings; // What options_set() accepted: name NUL value NUL ...
    struct buffer sources;  // For feed_config_next_root().
    size_t sources_read;
    int cwd; // Where relative names start: an O_PATH descriptor, or AT_FDCWD.
    bool has_list;
    bool waits_for_ever; // The call that starts the feed has no timeout.
    bool holds_many;     // See feed_allow_many_batches().
    struct stopwatches *stopwatches;
    struct activities activities; // Of the threads that load for it in this process.
};

// Adds a source, or a list of files. Returns 0 or -ENOMEM.
int feed_config_add(struct feed_config *config, const char *name, bool is_list);

// Returns the name of the first source that is no list at or after `*place`, which starts at 0, and
// moves `*place` past it. Returns NULL after the last.
const char *feed_config_next_name(const struct feed_config *config, size_t *place);

// Returns a source that `path` is, or lies below, or NULL. Files come in the order of their
// sources, so the search starts at `*place`, and leaves that at the source which it found.
const char *feed_config_find_source(const struct feed_config *config, size_t *place,
                                    const char *path);

// The name of the first list, or NULL.
const char *feed_config_first_list(const struct feed_config *config);

// Names the next source. Returns 1, 0 after the last, or -ENOMEM.
int feed_config_next_root(struct feed_config *config, struct root *root);

// Embedded as the first member of a larger struct.
struct feed_link {
    struct reader *reader;
    const struct ring_reset *reset; // NULL if the daemon is too old to say.

    // Optional. Appends the path that a loader in another process was waiting for when last asked,
    // and asks again. One thread calls it.
    void (*ask_stalled)(struct feed_link *link, struct buffer *path);

    // Has the loader stop, and wakes a thread that is waiting for it. Any thread may call it.
    void (*interrupt)(struct feed_link *link);

    // Stops the loader, and frees the reader and the link.
    void (*close)(struct feed_link *link);
};

// Both start the feed and return 0, or append the reason to `why` and return an error.
int embedded_open(struct feed_link **link, struct feed_config *config, struct buffer *why);

// A NULL `socket` is the default one.
int remote_open(struct feed_link **link, struct feed_config *config, const char *socket,
                struct buffer *why);
