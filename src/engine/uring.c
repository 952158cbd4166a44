// Files are loaded in waves. One system call opens a wave's files as direct descriptors, and closes
// those of the wave before; a second reads each file into a cell of scratch memory. Files that fit
// their cell, nearly all, are then packed into the batch. A larger one is still open, and the rest
// of it is read straight into the queue's memory.
//
// The steps are not linked into a chain for each file. Reads that are submitted together are merged
// by the block layer and linked ones never are, so a cold disk gets a quarter of the requests;
// warm, the two cost the same.
//
// Whatever goes wrong with a file, it is loaded again by the thread engine, which names the cause.
// That engine also takes each file of a file system that is not known to be local: the ring repeats
// a short read by itself, and on FUSE with direct_io it does so from the old offset.

#include "engine/uring.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/system.h"
#include "engine/content.h"
#include "engine/threads.h"

#ifdef __SANITIZE_THREAD__
// liburing maps a ring by raw system calls, which ThreadSanitizer does not see: it takes a ring at
// an address that another thread once used for a race. A ring is one thread's alone, so this hides
// accesses made right here or in liburing, and none made by what they call.
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void) {
    return "race_top:liburing\nrace_top:/uring.c\n";
}

// Nor does it see a ring close a descriptor, and it takes the next use of that number for a race.
#define RING_MAY_CLOSE false
#else
#define RING_MAY_CLOSE true
#endif

enum {
    WAVE_FILES = 32,
    STAT_WAVE_FILES = 1024,
    CELL_BYTES = 32 << 10,
    // Spreads the cells' first bytes, which are the ones in use, over the cache's sets.
    CELL_STRIDE = CELL_BYTES + 4096,
    STALL_SECONDS = 1,
};

// An operation's user_data is the place of its result.
struct wave_slot {
    int opened, advised, read, closed, described;
    bool is_open;
    struct open_how how;
};

struct uring {
    struct io_uring ring;
    const struct options *options;
    struct stopwatch *watch;
    unsigned wave_files;
    const struct file_request *wave;
    unsigned wave_size; // 0 between jobs.
    unsigned in_flight;
    bool broken; // The kernel stopped answering. It may yet write to our memory for what it took.
    int ignored;
    uint8_t *cells;
    struct statx *statuses;
    struct wave_slot slots[];
};

static int set_up_ring(struct uring *uring) {
    // Each is a gain, not a need: a kernel that lacks one is asked again with fewer.
    static const unsigned flags[] = {
        IORING_SETUP_SUBMIT_ALL | IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN,
        IORING_SETUP_SUBMIT_ALL,
        0,
    };
    unsigned entries = uring->options->content ? 4 * WAVE_FILES : STAT_WAVE_FILES;
    int error = -EINVAL;
    for (size_t i = 0; i < sizeof(flags) / sizeof(*flags) && error == -EINVAL; i++) {
        error = io_uring_queue_init(entries, &uring->ring, flags[i]);
    }
    if (error) {
        return error;
    }
    int empty[WAVE_FILES];
    memset(empty, -1, sizeof(empty));
    // Direct descriptors have no feature bit of their own; this is the first that came after them.
    if (!(uring->ring.features & IORING_FEAT_CQE_SKIP)) {
        error = -EOPNOTSUPP;
    } else if (uring->options->content) {
        error = io_uring_register_files(&uring->ring, empty, uring->wave_files);
    }
    if (error) {
        io_uring_queue_exit(&uring->ring);
    }
    return error;
}

static void free_memory(struct uring *uring) {
    free(uring->cells);
    free(uring->statuses);
    free(uring);
}

int uring_new(struct uring **made, const struct options *options, struct stopwatch *watch) {
    // The table of direct descriptors may be no larger than RLIMIT_NOFILE.
    unsigned files =
        options->content ? at_most(system_descriptor_limit(), WAVE_FILES) : STAT_WAVE_FILES;
    struct uring *uring = calloc(1, sizeof(*uring) + files * sizeof(*uring->slots));
    if (!uring) {
        return -ENOMEM;
    }
    uring->options = options;
    uring->watch = watch;
    uring->wave_files = files;
    uring->cells = options->content ? aligned_alloc(4096, (size_t)files * CELL_STRIDE) : NULL;
    uring->statuses = malloc(files * sizeof(*uring->statuses));
    bool has_memory = uring->statuses && (uring->cells || !options->content);
    int error = has_memory ? set_up_ring(uring) : -ENOMEM;
    if (error) {
        free_memory(uring);
        return error;
    }
    *made = uring;
    return 0;
}

// The ring has room for all that one step of a wave prepares.
static struct io_uring_sqe *prepare(struct uring *uring, int *result) {
    struct io_uring_sqe *sqe = io_uring_get_sqe(&uring->ring);
    io_uring_sqe_set_data(sqe, result);
    *result = -EINPROGRESS;
    uring->in_flight++;
    return sqe;
}

// A read of a FIFO or a terminal that took a file's place would wait for ever: io_uring polls such
// a file in spite of O_NONBLOCK. Cancelling a read that was only slow costs a second try.
static void cancel_reads(struct uring *uring) {
    for (unsigned i = 0; i < uring->wave_files; i++) {
        if (uring->slots[i].read == -EINPROGRESS && io_uring_sq_space_left(&uring->ring) > 0) {
            io_uring_prep_cancel(prepare(uring, &uring->ignored), &uring->slots[i].read, 0);
        }
    }
}

static void name_stalled_file(const struct uring *uring) {
    for (unsigned i = 0; i < uring->wave_size; i++) {
        const struct wave_slot *slot = &uring->slots[i];
        if (slot->opened == -EINPROGRESS || slot->read == -EINPROGRESS ||
            slot->described == -EINPROGRESS) {
            activity_rename(uring->wave[i].entry.path);
            return;
        }
    }
}

// Submits what is prepared, and waits for all of it.
static void complete(struct uring *uring) {
    while (uring->in_flight > 0 && !uring->broken) {
        struct io_uring_cqe *cqe = NULL;
        struct __kernel_timespec timeout = {.tv_sec = STALL_SECONDS};
        int error =
            io_uring_submit_and_wait_timeout(&uring->ring, &cqe, uring->in_flight, &timeout, NULL);
        unsigned head = 0;
        unsigned seen = 0;
        io_uring_for_each_cqe(&uring->ring, head, cqe) {
            *(int *)io_uring_cqe_get_data(cqe) = cqe->res;
            seen++;
        }
        io_uring_cq_advance(&uring->ring, seen);
        uring->in_flight -= seen;
        if (error == -ETIME) {
            name_stalled_file(uring);
            cancel_reads(uring);
        } else if (error < 0 && error != -EINTR && error != -EAGAIN && error != -EBUSY) {
            uring->broken = true;
        }
    }
}

static unsigned prepare_closes(struct uring *uring) {
    unsigned count = 0;
    for (unsigned i = 0; i < uring->wave_files; i++) {
        if (uring->slots[i].is_open) {
            io_uring_prep_close_direct(prepare(uring, &uring->slots[i].closed), i);
            uring->slots[i].is_open = false;
            count++;
        }
    }
    return count;
}

// What a broken ring never took from uring_begin_closing().
static void close_unsubmitted(const struct uring *uring) {
    const struct io_uring_sq *queue = &uring->ring.sq;
    for (unsigned i = queue->sqe_tail - io_uring_sq_ready(&uring->ring); i != queue->sqe_tail;
         i++) {
        const struct io_uring_sqe *sqe = &queue->sqes[i & *queue->kring_mask];
        if (sqe->opcode == IORING_OP_CLOSE && sqe->file_index == 0) {
            close(sqe->fd);
        }
    }
}

void uring_free(struct uring *uring) {
    if (uring && !uring->broken) {
        // The kernel takes a ring down in the background, and its files would stay open till then.
        stopwatch_enter(uring->watch, STAGE_CLOSE, prepare_closes(uring));
        complete(uring);
        stopwatch_enter(uring->watch, STAGE_OTHER, 0);
    }
    if (uring) {
        bool is_in_use = uring->in_flight > io_uring_sq_ready(&uring->ring);
        close_unsubmitted(uring);
        io_uring_queue_exit(&uring->ring);
        if (!is_in_use) {
            free_memory(uring);
        }
    }
}

static void prepare_read(struct uring *uring, unsigned slot, void *into, size_t size,
                         uint64_t offset) {
    struct io_uring_sqe *sqe = prepare(uring, &uring->slots[slot].read);
    io_uring_prep_read(sqe, (int)slot, into, (unsigned)size, offset);
    sqe->flags |= IOSQE_FIXED_FILE;
}

static uint8_t *cell(const struct uring *uring, unsigned slot) {
    return uring->cells + (size_t)slot * CELL_STRIDE;
}

static void open_wave(struct uring *uring, const struct file_request *requests, unsigned count) {
    const struct options *options = uring->options;
    unsigned closes = prepare_closes(uring);
    if (uring->watch) {
        stopwatch_enter(uring->watch, STAGE_CLOSE, closes);
        complete(uring);
    }
    stopwatch_enter(uring->watch, options->content ? STAGE_OPEN : STAGE_STAT, count);
    for (unsigned i = 0; i < count; i++) {
        const struct file_request *request = &requests[i];
        struct wave_slot *slot = &uring->slots[i];
        *slot =
            (struct wave_slot){.opened = -ECANCELED, .read = -ECANCELED, .described = -ECANCELED};
        if (request->entry.kind == RF_FILE && options->content && request->local) {
            // A file on another mount may be on a file system with other rules for short reads.
            slot->how.flags = (unsigned)file_request_open_flags(request);
            slot->how.resolve = RESOLVE_NO_XDEV;
            io_uring_prep_openat2_direct(prepare(uring, &slot->opened), request->at, request->name,
                                         &slot->how, i);
        }
        if (request->entry.kind == RF_FILE && options->stat) {
            io_uring_prep_statx(prepare(uring, &slot->described), request->at, request->name,
                                file_request_statx_flags(request), FILE_REQUEST_STATX_MASK,
                                &uring->statuses[i]);
        }
    }
    complete(uring);
}

static void read_wave(struct uring *uring, unsigned count) {
    stopwatch_enter(uring->watch, STAGE_READ, count);
    for (unsigned i = 0; i < count; i++) {
        struct wave_slot *slot = &uring->slots[i];
        slot->is_open = slot->opened >= 0;
        if (slot->is_open) {
            // Asks for nothing, and fails on a FIFO: the cheapest way to tell one from a file.
            struct io_uring_sqe *sqe = prepare(uring, &slot->advised);
            io_uring_prep_fadvise(sqe, (int)i, 0, 0, POSIX_FADV_NORMAL);
            sqe->flags |= IOSQE_FIXED_FILE;
            prepare_read(uring, i, cell(uring, i), CELL_BYTES, 0);
        }
    }
    complete(uring);
}

struct ring_file {
    struct content content;
    struct uring *uring;
    const struct file_request *request;
    unsigned slot;
};

static ssize_t read_more(struct content *content, uint8_t *into, size_t size, uint64_t offset) {
    struct ring_file *file = (struct ring_file *)content;
    prepare_read(file->uring, file->slot, into, size, offset);
    complete(file->uring);
    return file->uring->slots[file->slot].read;
}

// A direct descriptor cannot be asked, so the name is.
static int64_t measure_by_name(struct content *content) {
    const struct file_request *request = ((struct ring_file *)content)->request;
    struct statx status;
    if (statx(request->at, request->name, file_request_statx_flags(request),
              STATX_TYPE | STATX_SIZE, &status) != 0) {
        return -errno;
    }
    return S_ISREG(status.stx_mode) ? (int64_t)status.stx_size : -ENODEV;
}

static bool take_content(struct uring *uring, const struct file_request *request, unsigned index,
                         struct sink *sink, struct rf_entry *entry) {
    const struct wave_slot *slot = &uring->slots[index];
    uint64_t limit = uring->options->max_file_size;
    if (slot->read <= 0 || slot->advised == -ESPIPE || (uint64_t)slot->read > limit) {
        return false;
    }
    size_t size = (size_t)slot->read;
    if (content_is_whole(request->local, size)) {
        uint8_t *room = sink_reserve(sink, size);
        entry->data = room ? memcpy(room, cell(uring, index), size) : NULL;
        entry->size = size;
        return room;
    }
    struct ring_file file = {
        .content = {read_more, measure_by_name, request->local, limit, cell(uring, index), size},
        .uring = uring,
        .request = request,
        .slot = index,
    };
    return content_load(&file.content, sink, entry) == 0;
}

static bool deliver(struct uring *uring, const struct file_request *request, unsigned index,
                    struct sink *sink) {
    struct rf_entry entry = request->entry;
    if (uring->broken) {
        return false;
    }
    if (uring->options->stat) {
        if (uring->slots[index].described < 0 || !S_ISREG(uring->statuses[index].stx_mode)) {
            return false;
        }
        file_request_describe(&entry, &uring->statuses[index]);
    }
    if (uring->options->content && !take_content(uring, request, index, sink, &entry)) {
        return false;
    }
    sink_add(sink, &entry);
    return true;
}

void uring_load(struct uring *uring, const struct file_request *requests, size_t count,
                struct sink *sink) {
    while (count > 0 && !sink_stopped(sink)) {
        unsigned wave = (unsigned)MIN(count, uring->wave_files);
        uring->wave = requests;
        uring->wave_size = wave;
        activity_set(requests->entry.path);
        if (!uring->broken) {
            open_wave(uring, requests, wave);
        }
        if (!uring->broken && uring->options->content) {
            read_wave(uring, wave);
        }
        for (unsigned i = 0; i < wave; i++) {
            if (!deliver(uring, &requests[i], i, sink)) {
                threads_load(&requests[i], uring->options, sink, NULL);
            }
        }
        requests += wave;
        count -= wave;
    }
    uring->wave_size = 0;
}

void uring_begin_closing(struct uring *uring, int fd) {
    if (!RING_MAY_CLOSE || uring->broken || io_uring_sq_space_left(&uring->ring) == 0) {
        close(fd);
    } else {
        io_uring_prep_close(prepare(uring, &uring->ignored), fd);
    }
}

void uring_finish_closing(struct uring *uring) {
    complete(uring);
}
