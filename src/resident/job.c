#include "resident/job.h"

#include <errno.h>
#include <stdlib.h>

#include "queue/ring.h"

// A parcel is one batch. Large ones save wake-ups; small ones let a client's threads end together.
enum {
    PARCEL_BYTES = 4 << 20,
    PARCEL_ENTRIES = 384,
};

struct share {
    uint64_t slab_id;
    int number;
};

struct article {
    struct rf_entry entry; // Its path is the next in `paths`.
    const struct slab *slab;
    uint64_t offset;
};

struct parcel {
    struct job job;
    struct shares *shares;
    struct buffer paths;
    uint64_t bytes;
    unsigned count;
    struct article articles[PARCEL_ENTRIES];
};

void shares_init(struct shares *shares) {
    *shares = (struct shares){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void shares_free(struct shares *shares) {
    pthread_mutex_destroy(&shares->lock);
    buffer_free(&shares->known);
}

// Returns the slab's number in this feed, sharing it first if it is new, or an error.
static int share_slab(struct shares *shares, const struct slab *slab, struct sink *sink) {
    pthread_mutex_lock(&shares->lock);
    const struct share *known = (const struct share *)shares->known.data;
    size_t place = shares->known.size / sizeof(*known);
    while (place > 0 && known[place - 1].slab_id != slab->id) {
        place--;
    }
    struct share share = {slab->id, place > 0 ? known[place - 1].number : 0};
    if (place == 0 && (share.number = sink_share(sink, &slab->segment)) >= 0) {
        buffer_append(&shares->known, &share, sizeof(share));
    }
    pthread_mutex_unlock(&shares->lock);
    return share.number;
}

static void parcel_free(struct parcel *parcel) {
    buffer_free(&parcel->paths);
    free(parcel);
}

static void deliver(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct parcel *parcel = (struct parcel *)job;
    const char *path = parcel->paths.data;
    const struct slab *slab = NULL;
    int number = 0;
    for (unsigned i = 0; i < parcel->count && !sink_stopped(sink); i++) {
        struct article *article = &parcel->articles[i];
        article->entry.path = path;
        path += article->entry.path_size + 1;
        if (article->slab && article->slab != slab) {
            slab = article->slab;
            number = share_slab(parcel->shares, slab, sink);
        }
        if (!article->entry.data) {
            sink_add(sink, &article->entry);
        } else if (!article->slab) {
            sink_add_shared(sink, &article->entry, RING_ARENA, 0); // An empty file points anywhere.
        } else if (number < 0) {
            sink_report(sink, RF_FAILED, article->entry.path, number, NULL);
        } else {
            sink_add_shared(sink, &article->entry, number, article->offset);
        }
    }
    parcel_free(parcel);
}

struct parcel *parcel_new(struct shares *shares) {
    struct parcel *parcel = malloc(sizeof(*parcel));
    if (parcel) {
        parcel->job = (struct job){.run = deliver};
        parcel->shares = shares;
        parcel->paths = (struct buffer){0};
        parcel->bytes = parcel->count = 0;
    }
    return parcel;
}

void parcel_add(struct parcel *parcel, const struct rf_entry *entry, const struct slab *slab,
                uint64_t offset) {
    parcel->articles[parcel->count++] = (struct article){*entry, slab, offset};
    parcel->bytes += slab ? entry->size : 0;
    buffer_append(&parcel->paths, entry->path, entry->path_size + 1);
}

bool parcel_is_full(const struct parcel *parcel) {
    return parcel->count == PARCEL_ENTRIES || parcel->bytes >= PARCEL_BYTES;
}

int parcel_finish(struct parcel *parcel, struct job **job) {
    if (parcel->paths.failed) {
        parcel_free(parcel);
        return -ENOMEM;
    }
    *job = &parcel->job;
    return 1;
}
