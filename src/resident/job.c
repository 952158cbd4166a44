#include "resident/job.h"

#include <errno.h>
#include <stdlib.h>

#include "queue/ring.h"

// A job is one batch. Large ones save wake-ups; small ones let a client's threads end together.
enum {
    JOB_BYTES = 4 << 20,
    JOB_ENTRIES = 384,
};

struct shared_slab {
    uint64_t slab_id;
    int number;
};

struct resident_entry {
    struct rf_entry entry; // Its path is the next in `paths`.
    const struct slab *slab;
    uint64_t offset;
};

struct resident_job {
    struct job job;
    struct shared_slabs *shares;
    struct buffer paths;
    uint64_t bytes;
    unsigned count;
    struct resident_entry entries[JOB_ENTRIES];
};

void shared_slabs_init(struct shared_slabs *shares) {
    *shares = (struct shared_slabs){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void shared_slabs_free(struct shared_slabs *shares) {
    pthread_mutex_destroy(&shares->lock);
    buffer_free(&shares->known);
}

// Returns the slab's number in this feed, sharing it first if it is new, or an error.
static int share_slab(struct shared_slabs *shares, const struct slab *slab, struct sink *sink) {
    pthread_mutex_lock(&shares->lock);
    const struct shared_slab *known = (const struct shared_slab *)shares->known.data;
    size_t place = shares->known.size / sizeof(*known);
    while (place > 0 && known[place - 1].slab_id != slab->id) {
        place--;
    }
    struct shared_slab share = {slab->id, place > 0 ? known[place - 1].number : 0};
    if (place == 0 && (share.number = sink_share(sink, &slab->segment)) >= 0) {
        buffer_append(&shares->known, &share, sizeof(share));
    }
    pthread_mutex_unlock(&shares->lock);
    return share.number;
}

static void resident_job_free(struct resident_job *resident) {
    buffer_free(&resident->paths);
    free(resident);
}

static void deliver(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct resident_job *resident = (struct resident_job *)job;
    const char *path = resident->paths.data;
    const struct slab *slab = NULL;
    int number = 0;
    for (unsigned i = 0; i < resident->count && !sink_stopped(sink); i++) {
        struct resident_entry *held = &resident->entries[i];
        held->entry.path = path;
        path += held->entry.path_size + 1;
        if (held->slab) {
            held->entry.data = held->slab->segment.base + held->offset;
        }
        if (held->slab && held->slab != slab && sink_delivers_content(sink)) {
            slab = held->slab;
            number = share_slab(resident->shares, slab, sink);
        }
        if (!held->entry.data) {
            sink_add(sink, &held->entry);
        } else if (!held->slab) {
            sink_add_shared(sink, &held->entry, RING_ARENA, 0); // An empty file points anywhere.
        } else if (number < 0) {
            sink_report(sink, RF_FAILED, held->entry.path, number, NULL);
        } else {
            sink_add_shared(sink, &held->entry, number, held->offset);
        }
    }
    sink_flush(sink); // Columns are computed now, while the job's source keeps the slabs mapped.
    resident_job_free(resident);
}

struct resident_job *resident_job_new(struct shared_slabs *shares) {
    struct resident_job *resident = malloc(sizeof(*resident));
    if (resident) {
        resident->job = (struct job){.run = deliver};
        resident->shares = shares;
        resident->paths = (struct buffer){0};
        resident->bytes = resident->count = 0;
    }
    return resident;
}

void resident_job_add(struct resident_job *resident, const struct rf_entry *entry,
                      const struct slab *slab, uint64_t offset) {
    resident->entries[resident->count++] = (struct resident_entry){*entry, slab, offset};
    resident->bytes += slab ? entry->size : 0;
    buffer_append(&resident->paths, entry->path, entry->path_size + 1);
}

bool resident_job_is_full(const struct resident_job *resident) {
    return resident->count == JOB_ENTRIES || resident->bytes >= JOB_BYTES;
}

int resident_job_finish(struct resident_job *resident, struct job **job) {
    if (resident->paths.failed) {
        resident_job_free(resident);
        return -ENOMEM;
    }
    *job = &resident->job;
    return 1;
}
