// loader_run(): a queue that carries nothing but the feed's end.

#include <semaphore.h>

#include "loader/loader.h"
#include "queue/ring.h"

static void ring_bell(void *bell) {
    sem_post(bell);
}

static int share_nothing(void *context, uint32_t number, const struct segment *segment) {
    (void)context;
    (void)number;
    (void)segment;
    return 0;
}

int loader_run(struct loader_config *config) {
    sem_t bell;
    struct queue_link link = {&bell, ring_bell, share_nothing};
    int error = queue_new(&config->queue, &link, false, 1);
    if (error) {
        return error;
    }
    sem_init(&bell, 0, 0);
    struct ring *ring = (struct ring *)queue_ring(config->queue)->base;
    atomic_store(&ring->starving, 1);
    struct loader *loader = NULL;
    if (!(error = loader_start(&loader, config))) {
        while (!atomic_load(&ring->ended)) {
            sem_wait(&bell);
        }
        error = ring->end.error;
        loader_free(loader);
    }
    queue_free(config->queue);
    sem_destroy(&bell);
    return error;
}
