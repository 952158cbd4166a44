// Applies a plan's filters to a batch, and computes its columns. It is the one place where that is
// done, whether by a loading thread or, with a daemon that cannot, by the consumer. One thread uses
// a describer at a time.

#pragma once

#include "column/cache.h"
#include "column/plan.h"
#include "column/view.h"

// Where a batch's files came from. A job never mixes two of these.
struct file_origin {
    const char *source; // The column of that name.
    size_t root_size;   // How much of each path is the source as it was named: 0 for a list.
    bool in_archive;    // Its paths name nothing on disk.
};

// How the message about a file that is too large to load starts, in every release.
#define SIZE_REFUSAL "larger than the limit of"

struct describer;

// `plan` is settled, and outlives the describer. `cwd` and `top` are where relative and absolute
// paths start, or AT_FDCWD. Returns NULL when memory runs out.
struct describer *describer_new(const struct column_plan *plan, int cwd, int top);

// Accepts NULL.
void describer_free(struct describer *describer);

// Has it take from the cache, and add to it, for each file that comes with a key.
void describer_use_cache(struct describer *describer, struct column_cache *cache);

// Makes a file on disk RF_DROPPED, before it is read, if its name is enough to tell.
void describer_filter_by_name(const struct describer *describer, struct rf_entry *file);

// Starts a table.
void describer_start(struct describer *describer);

// Adds an entry's row. It may make a file RF_DROPPED, or RF_FAILED if it is too large to lex, with
// a constant for its message. It also drops a file that was too large to load, if a filter accounts
// for that. `key` is NULL, or that of a file's content.
void describer_add(struct describer *describer, const struct file_origin *origin,
                   struct rf_entry *entry, const struct content_key *key);

// Returns why describer_add() would drop this file, or DROP_REASON_COUNT.
enum drop_reason describer_judge(struct describer *describer, const struct file_origin *origin,
                                 const struct rf_entry *file);

// Returns the size of the table's encoding, or 0 if memory ran out.
size_t describer_finish(struct describer *describer);

// Writes that encoding, for column_view_open().
void describer_encode(const struct describer *describer, uint8_t *out);
