// Cuts an archive whose members are each compressed alone, a zip or an SQLite Archive, into jobs of
// about a batch. Each job has a list of the members that it will load.
//
// An item is a format's own record of a member, and starts with a struct member.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "archive/context.h"
#include "archive/member.h"
#include "queue/source.h"

struct member_list;

// Embedded as the first member of a format's own source, whose next() is member_list_next_job().
struct member_list_source {
    struct source source;
    struct archive_context *context;
    size_t item_size;

    // Returns the next item of the archive's index, which lasts until the next call. Returns NULL
    // at the end or after a failure, and ever after.
    const struct member *(*next_item)(struct member_list_source *source);

    // Takes the place of a source's next(), once every wanted item is in a job.
    int (*end)(struct member_list_source *source, struct job **job);

    // Does one job's work: delivers the items that member_list_take() gives.
    void (*deliver)(struct member_list_source *source, struct member_list *members,
                    struct member_delivery *delivery);
};

int member_list_next_job(struct source *source, struct job **job);

// Copies the next item, whose name lasts as long as the job. Returns false after the last.
bool member_list_take(struct member_list *members, struct member *item);
