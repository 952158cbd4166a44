// What the readers of all formats share: the archive, which of its members are wanted, and how a
// member becomes an entry.
//
// Each reader is a source that borrows a context. archive.c owns both.

#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "archive/member.h"
#include "archive/stream/decoder.h"
#include "archive/stream/input.h"
#include "base/buffer.h"
#include "queue/source.h"
#include "select/archive_name.h"
#include "select/options.h"
#include "select/selector.h"

struct archive_context {
    const struct options *options;
    struct selector *selector;
    struct archive_input input;
    char *name;
    enum archive_name promise; // Of that name.
    char *scope;               // The one file or directory that was asked for, or NULL.
    bool sharded;              // The whole archive belongs to this shard.
    atomic_bool scope_found;
};

// Whether the scope and the filters take this member. Call it for directories too: an empty one is
// a scope that was found.
bool archive_context_selects(struct archive_context *context, const char *name);

// The same, and the member is in this shard by its name.
bool archive_context_selects_in_shard(struct archive_context *context, const char *name);

// The words for an error that a reader met.
const char *archive_context_describe(int error);

// Hands out, as a source's next() does, a job that reports a failure of the whole archive.
__attribute__((format(printf, 4, 5))) int
archive_context_fail(const struct archive_context *context, struct job **job, int error,
                     const char *format, ...);

// For a source that has selected all its members: hands out the job that says that the scope does
// not exist, once, or returns 0.
int archive_context_end(struct archive_context *context, struct job **job);

// One job's way to its sink. Fill in the first two fields.
struct member_delivery {
    const struct archive_context *context;
    struct sink *sink;
    struct buffer path; // Of the member last begun.
};

void delivery_free(struct member_delivery *delivery);

// Sets the path, for a member that has already failed. Returns false if memory ran out.
bool delivery_name(struct member_delivery *delivery, const char *name);

// Begins a wanted member's entry. Returns true if that needs its content: then call delivery_add()
// or delivery_fail(). Otherwise it has been listed, skipped or refused.
bool delivery_begin(struct member_delivery *delivery, const struct member *member);

void delivery_add(struct member_delivery *delivery, const struct member *member,
                  const uint8_t *data);

// A NULL `message` stands for archive_context_describe().
void delivery_fail(struct member_delivery *delivery, int error, const char *message);

// Unless `contradiction` is NULL, warns that the member can be read in two ways, and says which is
// taken.
void delivery_warn(struct member_delivery *delivery, const char *name, const char *contradiction);

// Reports the error that has ended the decoding of the whole archive.
void delivery_report_decoder(const struct member_delivery *delivery, const struct decoder *decoder,
                             bool has_delivered);
