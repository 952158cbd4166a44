// A loader inside the consumer's own process. The doorbell is a semaphore, and a segment
// is shared by lending its address.

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/machine/processor.h"
#include "base/system.h"
#include "feed/link.h"
#include "loader/loader.h"

struct embedded {
    struct feed_link link;
    struct queue *queue;
    struct loader *loader;

    sem_t bell;
    atomic_bool rung; // So that the bell counts no higher than 1.
};

static void wake_consumer(void *context) {
    struct embedded *embedded = context;
    if (!atomic_exchange(&embedded->rung, true)) {
        sem_post(&embedded->bell);
    }
}

static int share(void *context, uint32_t number, const struct segment *segment) {
    struct embedded *embedded = context;
    int error = reader_attach(embedded->link.reader, number, *segment, false);
    wake_consumer(embedded);
    return error;
}

static int wait_for_producer(void *context, int64_t deadline, struct buffer *why) {
    (void)why;
    struct embedded *embedded = context;
    struct timespec until = clock_split(deadline);
    if ((deadline == CLOCK_NEVER ? sem_wait(&embedded->bell)
                                 : sem_clockwait(&embedded->bell, CLOCK_MONOTONIC, &until)) != 0) {
        return errno == ETIMEDOUT ? -ETIMEDOUT : 0;
    }
    atomic_store(&embedded->rung, false);
    return 0;
}

static void wake_producer(void *context) {
    queue_wake(((struct embedded *)context)->queue);
}

static int next_root(void *config, struct root *root) {
    return feed_config_next_root(config, root);
}

static void interrupt(struct feed_link *link) {
    struct embedded *embedded = (struct embedded *)link;
    queue_end(embedded->queue, -ECANCELED, READER_STOPPED);
    wake_consumer(embedded);
}

static void close_embedded(struct feed_link *link) {
    struct embedded *embedded = (struct embedded *)link;
    loader_free(embedded->loader);
    reader_free(link->reader);
    queue_free(embedded->queue);
    sem_destroy(&embedded->bell);
    free(embedded);
}

// Half of what seems free, going by the lowest free descriptor. The rest are the program's.
static unsigned descriptor_share(void) {
    int lowest = open("/", O_PATH | O_CLOEXEC);
    unsigned share = lowest < 0 ? 0 : (system_descriptor_limit() - (unsigned)lowest) / 2;
    system_close(&lowest);
    return MAX(share, LOADER_MIN_DESCRIPTORS);
}

static int start(struct embedded *embedded, struct feed_config *config) {
    unsigned processors = processor_count_for_jobs(config->options.jobs);
    struct queue_link link = {embedded, wake_consumer, share};
    int error = queue_new(&embedded->queue, &link, false, processors);
    if (error) {
        return error;
    }
    struct ring *ring = (struct ring *)queue_ring(embedded->queue)->base;
    embedded->link.reset = &ring->reset;
    embedded->link.reader =
        reader_new(ring, &(struct reader_link){embedded, wake_producer, wait_for_producer});
    if (!embedded->link.reader) {
        return -ENOMEM;
    }
    struct loader_config loader_config = {
        .options = &config->options,
        .plan = &config->plan,
        .queue = embedded->queue,
        .cwd = config->cwd,
        .top = AT_FDCWD,
        .processors = processors,
        .descriptors = descriptor_share(),
        .activities = &config->activities,
        .stopwatches = config->stopwatches,
        .caller_may_work = config->waits_for_ever,
        .context = config,
        .next_root = next_root,
        .opens_roots = true,
    };
    return loader_start(&embedded->loader, &loader_config);
}

int embedded_open(struct feed_link **link, struct feed_config *config, struct buffer *why) {
    struct embedded *embedded = calloc(1, sizeof(*embedded));
    int error = -ENOMEM;
    if (embedded) {
        embedded->link.interrupt = interrupt;
        embedded->link.close = close_embedded;
        sem_init(&embedded->bell, 0, 0);
        error = start(embedded, config);
    }
    if (error) {
        buffer_printf(why, "cannot start the loader: %s", system_error_text(error));
        if (embedded) {
            close_embedded(&embedded->link);
        }
        return error;
    }
    *link = &embedded->link;
    return 0;
}
