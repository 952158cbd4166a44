// Ways to load many small files, side by side. Each hands every file, whole, to tally_file().
//
// These are experiments: any error ends the process, and a short read counts as the end of a file.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum order {
    ORDER_LISTED,
    ORDER_NAME,
    ORDER_INODE
};

// How io_uring is given a batch of files.
enum submission {
    SUBMIT_LINKED,  // One chain of open, read and close for each file.
    SUBMIT_PHASED,  // All opens, then all reads, then all closes.
    SUBMIT_CHAINED, // As phased, with the opens in one chain, which one kernel worker can run.
    SUBMIT_READS,   // Plain openat() and close(), and only the reads through the ring.
};

enum ending {
    END_RETURN,  // Return from main().
    END_ABRUPT,  // _exit() as soon as the result is printed.
    END_WRAPPED, // A parent exits on seeing the result, while its child is still being torn down.
};

struct settings {
    const char *source;
    unsigned threads;    // 0: one, or for the feed its default.
    unsigned depth;      // Files in a batch.
    unsigned slot;       // Bytes asked for by the first read of a file.
    unsigned order;      // An enum order, for the entries of each directory.
    unsigned submission; // An enum submission.
    unsigned ending;     // An enum ending.
    unsigned direct;     // Direct descriptors.
    unsigned registered; // Registered buffers.
    unsigned sqpoll;
    unsigned noatime;
    unsigned own_credentials; // Each thread has a copy, whose reference count no other touches.
    unsigned own_descriptors; // Each thread has a descriptor table, and so its lock, to itself.
    unsigned digest;          // Hash every byte, where a timed run reads one of each cache line.
    char **feed_options;      // NAME=VALUE, up to a NULL.
};

struct tally {
    uint64_t files, bytes;
    uint64_t digest; // A sum over the files, so that their order does not matter.
};

void tally_file(struct tally *tally, const struct settings *settings, const void *data,
                size_t size);
void tally_add(struct tally *sum, const struct tally *tally);

// Memory for one file at a time, which grows and keeps its contents.
struct space {
    char *data;
    size_t capacity;
};

char *space_reserve(struct space *space, size_t size);

// Returns `memory`, unless it is NULL.
void *allocated(void *memory);

// Exit status of a strategy that this kernel or this user cannot run.
#define EXIT_CANNOT_RUN 77

typedef struct tally strategy(const struct settings *settings);

strategy load_stdio, load_plain;                             // paths.c
strategy load_raw, load_mapped, load_advised, load_unclosed; // syscalls.c
strategy load_uring;                                         // uring.c
strategy load_archive, load_sqlite, load_git;                // containers.c
strategy load_feed;                                          // feed.c

// Prints how many cores' worth of time others are taking, and the nanoseconds of an empty call.
void probe_machine(void);
