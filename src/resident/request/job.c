#include "resident/request/job.h"

#include <errno.h>
#include <stdlib.h>

#include "engine/file_job.h"
#include "queue/ring.h"
#include "resident/request/git_check.h"

enum {
    FILES_AT_ONCE = 256, // Their contents are found in the store with one use of its lock.
};

struct shared_slab {
    struct slab *slab;
    int number;
};

struct resident_job {
    struct job job;
    struct shared_slabs *shares;
    struct snapshot_range range;
    struct snapshot_walk walk;
};

// Files wait here until the next is of the other kind, or is no file.
struct resident_delivery {
    struct snapshot_visitor visitor;
    const struct options *options;
    struct shared_slabs *shares;
    struct sink *sink;
    struct engine *engine;
    struct file_job *from_disk;

    struct buffer paths, pinned;
    unsigned count;
    const struct resident_file *files[FILES_AT_ONCE];
    uint32_t path_sizes[FILES_AT_ONCE];
    struct content_place places[FILES_AT_ONCE];
    struct shared_slab last_shared;
};

void shared_slabs_init(struct shared_slabs *shares, struct store *store) {
    *shares = (struct shared_slabs){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void shared_slabs_free(struct shared_slabs *shares) {
    const struct shared_slab *known = (const struct shared_slab *)shares->known.data;
    for (size_t i = 0; i < shares->known.size / sizeof(*known); i++) {
        slab_release(known[i].slab);
    }
    pthread_mutex_destroy(&shares->lock);
    buffer_free(&shares->known);
}

// Returns the slab's number in this feed, sharing it first if it is new, or an error.
static int share_slab(struct shared_slabs *shares, struct slab *slab, struct sink *sink) {
    pthread_mutex_lock(&shares->lock);
    const struct shared_slab *known = (const struct shared_slab *)shares->known.data;
    size_t place = shares->known.size / sizeof(*known);
    while (place > 0 && known[place - 1].slab != slab) {
        place--;
    }
    struct shared_slab share = {slab, place > 0 ? known[place - 1].number : -ENOMEM};
    if (place == 0 && buffer_reserve(&shares->known, sizeof(share)) &&
        (share.number = sink_share(sink, &slab->segment)) >= 0) {
        slab_retain(slab);
        buffer_append(&shares->known, &share, sizeof(share));
    }
    pthread_mutex_unlock(&shares->lock);
    return share.number;
}

static void add_held(struct resident_delivery *delivery, struct rf_entry *entry,
                     const struct resident_file *file, const struct content_place *place) {
    struct shared_slab *share = &delivery->last_shared;
    if (!place->slab) {
        entry->data = (const uint8_t *)"";
        sink_add_shared(delivery->sink, entry, RING_ARENA, 0, NULL); // It may point anywhere.
        return;
    }
    if (place->slab != share->slab && sink_delivers_content(delivery->sink)) {
        *share = (struct shared_slab){place->slab,
                                      share_slab(delivery->shares, place->slab, delivery->sink)};
    }
    entry->data = place->slab->segment.base + place->offset;
    if (share->number < 0) {
        sink_report(delivery->sink, RF_FAILED, entry->path, share->number, NULL);
    } else {
        sink_add_shared(delivery->sink, entry, share->number, place->offset, &file->content.key);
    }
}

static bool deliver_from_memory(struct resident_delivery *delivery) {
    const struct options *options = delivery->options;
    unsigned count = delivery->count;
    delivery->count = 0;
    if (delivery->paths.failed ||
        (count > 0 && options->content &&
         !store_locate(delivery->shares->store, delivery->places, count, &delivery->pinned))) {
        return false;
    }
    const char *path = delivery->paths.data;
    for (unsigned i = 0; i < count; path += delivery->path_sizes[i++] + 1) {
        const struct resident_file *file = delivery->files[i];
        struct rf_entry entry = {
            .path = path,
            .path_size = delivery->path_sizes[i],
            .size = options->content || options->stat ? file->status.size : 0,
            .mtime_ns = options->stat ? file->status.mtime_ns : 0,
            .mode = options->stat ? file->status.mode : 0,
        };
        if (options->content) {
            add_held(delivery, &entry, file, &delivery->places[i]);
        } else {
            sink_add(delivery->sink, &entry);
        }
    }
    buffer_truncate(&delivery->paths, 0);
    return !sink_stopped(delivery->sink);
}

static bool deliver_from_disk(struct resident_delivery *delivery) {
    struct job *job = NULL;
    int result = delivery->from_disk ? file_job_finish(delivery->from_disk, &job) : 0;
    delivery->from_disk = NULL;
    if (result > 0) {
        job->run(job, delivery->sink, delivery->engine);
    }
    return result >= 0;
}

static bool take_report(struct snapshot_visitor *visitor, const struct rf_entry *report) {
    struct resident_delivery *delivery = (struct resident_delivery *)visitor;
    bool goes_on = deliver_from_disk(delivery) && deliver_from_memory(delivery);
    if (goes_on) {
        sink_add(delivery->sink, report);
    }
    return goes_on;
}

static bool take_from_disk(struct resident_delivery *delivery, struct snapshot_walk *walk) {
    bool is_full = delivery->from_disk && file_job_is_full(delivery->from_disk);
    if (!deliver_from_memory(delivery) || (is_full && !deliver_from_disk(delivery)) ||
        (!delivery->from_disk && !(delivery->from_disk = file_job_new(delivery->options)))) {
        return false;
    }
    const struct snapshot_level *level = snapshot_walk_level(walk);
    int error = snapshot_walk_open(walk);
    if (error) {
        file_job_add_report(delivery->from_disk, RF_FAILED, walk->path.data, error, NULL);
    } else {
        file_job_add_file(delivery->from_disk, level->directory, walk->path.data, walk->path.size,
                          level->path_size, 0);
    }
    return true;
}

static bool take_file(struct snapshot_visitor *visitor, struct snapshot_walk *walk,
                      const struct resident_file *file) {
    struct resident_delivery *delivery = (struct resident_delivery *)visitor;
    const struct options *options = delivery->options;
    // The engine also words the refusal of a file that is too large.
    if (options->content &&
        (file->state != FILE_HELD || file->status.size > options->max_file_size)) {
        return take_from_disk(delivery, walk);
    }
    if (!deliver_from_disk(delivery)) {
        return false;
    }
    buffer_append(&delivery->paths, walk->path.data, walk->path.size + 1);
    delivery->files[delivery->count] = file;
    delivery->path_sizes[delivery->count] = (uint32_t)walk->path.size;
    delivery->places[delivery->count++].content = &file->content;
    return delivery->count < FILES_AT_ONCE || deliver_from_memory(delivery);
}

static void run(struct job *job, struct sink *sink, struct engine *engine) {
    struct resident_job *resident = (struct resident_job *)job;
    const struct options *options = resident->walk.query->options;
    struct resident_delivery delivery = {
        .visitor = {take_file, take_report, options->gitignore ? git_check_observe : NULL},
        .options = options,
        .shares = resident->shares,
        .sink = sink,
        .engine = engine,
    };
    bool is_whole = snapshot_walk_visit(&resident->walk, resident->range, &delivery.visitor);
    if (!deliver_from_disk(&delivery) || !deliver_from_memory(&delivery) || !is_whole) {
        sink_break(sink); // It does nothing to a feed that has stopped.
    }
    sink_flush(sink); // Columns are computed now, while the slabs are pinned.
    store_unpin(&delivery.pinned);
    buffer_free(&delivery.paths);
    snapshot_walk_free(&resident->walk);
    free(resident);
}

int resident_job_new(struct job **job, struct snapshot_walk *walk, struct snapshot_range range,
                     struct shared_slabs *shares) {
    struct resident_job *resident = malloc(sizeof(*resident));
    if (!resident) {
        return -ENOMEM;
    }
    resident->job = (struct job){.run = run};
    resident->shares = shares;
    resident->range = range;
    snapshot_walk_copy(&resident->walk, walk);
    *job = &resident->job;
    return 1;
}
