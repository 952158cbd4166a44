// io_uring, one ring a thread, in each of the ways that `enum submission` lists.

#include <err.h>
#include <errno.h>
#include <liburing.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tree.h"

enum step {
    STEP_OPEN,
    STEP_READ,
    STEP_CLOSE,
    STEP_COUNT
};

struct ring {
    struct io_uring uring;
    struct reader *reader;
    struct tree_file *files;
    char *slots;
    int *sizes;
    unsigned queued;
    bool direct;
};

static void require(int result, const char *what) {
    if (result < 0) {
        errx(EXIT_CANNOT_RUN, "%s: %s", what, strerror(-result));
    }
}

static void start(struct reader *reader) {
    const struct settings *settings = reader->settings;
    if (settings->submission == SUBMIT_LINKED && !settings->direct) {
        errx(2, "a linked read can only name a direct descriptor");
    }
    struct ring *ring = reader->state = allocated(calloc(1, sizeof *ring));
    size_t bytes = (size_t)settings->depth * settings->slot;
    ring->reader = reader;
    ring->direct = settings->direct && settings->submission != SUBMIT_READS;
    ring->slots = allocated(valloc(bytes));
    ring->sizes = allocated(calloc(settings->depth, sizeof *ring->sizes));

    unsigned entries = STEP_COUNT * settings->depth;
    unsigned flags = settings->sqpoll ? IORING_SETUP_SQPOLL
                                      : IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
    int result = io_uring_queue_init(entries, &ring->uring, flags);
    if (result == -EINVAL && !settings->sqpoll) {
        result = io_uring_queue_init(entries, &ring->uring, 0);
    }
    require(result, "io_uring_setup");
    if (ring->direct) {
        require(io_uring_register_files_sparse(&ring->uring, settings->depth),
                "direct descriptors");
    }
    if (settings->registered) {
        require(io_uring_register_buffers(&ring->uring, &(struct iovec){ring->slots, bytes}, 1),
                "registered buffers");
    }
}

static void stop(struct reader *reader) {
    struct ring *ring = reader->state;
    io_uring_queue_exit(&ring->uring);
    free(ring->slots);
    free(ring->sizes);
    free(ring);
}

static void queue_step(struct ring *ring, enum step step, unsigned index, unsigned flags) {
    const struct settings *settings = ring->reader->settings;
    const struct tree_file *file = &ring->files[index];
    struct io_uring_sqe *sqe = io_uring_get_sqe(&ring->uring);
    if (step == STEP_OPEN) {
        io_uring_prep_openat(sqe, file->directory, file->name, ring->reader->open_flags, 0);
    } else if (step == STEP_READ) {
        io_uring_prep_rw(settings->registered ? IORING_OP_READ_FIXED : IORING_OP_READ, sqe,
                         ring->direct ? (int)index : file->fd,
                         ring->slots + (size_t)index * settings->slot, settings->slot, 0);
        flags |= ring->direct ? IOSQE_FIXED_FILE : 0;
    } else {
        io_uring_prep_close(sqe, ring->direct ? 0 : file->fd);
    }
    if (ring->direct && step != STEP_READ) {
        sqe->file_index = index + 1;
    }
    sqe->flags = flags;
    sqe->user_data = (uint64_t)index * STEP_COUNT + step;
    ring->queued++;
}

static void complete_queued(struct ring *ring) {
    while (ring->queued > 0) {
        int result = io_uring_submit_and_wait(&ring->uring, ring->queued);
        if (result < 0 && result != -EINTR) {
            errx(EXIT_FAILURE, "io_uring_enter: %s", strerror(-result));
        }
        unsigned head = 0;
        unsigned seen = 0;
        struct io_uring_cqe *cqe = NULL;
        io_uring_for_each_cqe(&ring->uring, head, cqe) {
            unsigned index = cqe->user_data / STEP_COUNT;
            enum step step = cqe->user_data % STEP_COUNT;
            if (cqe->res < 0 && !(step == STEP_READ && cqe->res == -EAGAIN)) {
                errx(EXIT_FAILURE, "%s: %s", ring->files[index].name, strerror(-cqe->res));
            }
            if (step == STEP_OPEN) {
                ring->files[index].fd = cqe->res;
            } else if (step == STEP_READ) {
                ring->sizes[index] = cqe->res;
            }
            seen++;
        }
        io_uring_cq_advance(&ring->uring, seen);
        ring->queued -= seen;
    }
}

static void run_phase(struct ring *ring, enum step step, unsigned count, unsigned link) {
    for (unsigned i = 0; i < count; i++) {
        queue_step(ring, step, i, i + 1 < count ? link : 0);
    }
    complete_queued(ring);
}

// A file that filled its slot, or that the ring would not wait for, is finished with plain calls.
static void tally_slot(struct ring *ring, unsigned index) {
    struct reader *reader = ring->reader;
    unsigned slot = reader->settings->slot;
    const char *data = ring->slots + (size_t)index * slot;
    int size = ring->sizes[index];
    if (size >= 0 && (unsigned)size < slot) {
        tally_file(&reader->tally, reader->settings, data, size);
        return;
    }
    size = size < 0 ? 0 : size;
    memcpy(space_reserve(&reader->space, size), data, size);
    if (ring->direct) {
        tree_open(reader, &ring->files[index]);
    }
    tree_read_rest(reader, &ring->files[index], size);
    if (ring->direct) {
        close(ring->files[index].fd);
    }
}

static void read_batch(struct reader *reader, struct tree_file *files, unsigned count) {
    struct ring *ring = reader->state;
    enum submission submission = reader->settings->submission;
    ring->files = files;

    if (submission == SUBMIT_LINKED) {
        for (unsigned i = 0; i < count; i++) {
            queue_step(ring, STEP_OPEN, i, IOSQE_IO_LINK);
            queue_step(ring, STEP_READ, i, IOSQE_IO_HARDLINK);
            queue_step(ring, STEP_CLOSE, i, 0);
        }
        complete_queued(ring);
    } else if (submission == SUBMIT_READS) {
        for (unsigned i = 0; i < count; i++) {
            tree_open(reader, &files[i]);
        }
        run_phase(ring, STEP_READ, count, 0);
    } else {
        run_phase(ring, STEP_OPEN, count, submission == SUBMIT_CHAINED ? IOSQE_IO_HARDLINK : 0);
        run_phase(ring, STEP_READ, count, 0);
    }

    for (unsigned i = 0; i < count; i++) {
        tally_slot(ring, i);
        if (submission == SUBMIT_READS) {
            close(files[i].fd);
        }
    }
    if (submission == SUBMIT_PHASED || submission == SUBMIT_CHAINED) {
        run_phase(ring, STEP_CLOSE, count, 0);
    }
}

struct tally load_uring(const struct settings *settings) {
    return tree_load(settings, &(struct method){start, read_batch, stop});
}
