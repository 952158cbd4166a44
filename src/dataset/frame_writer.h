// Cuts a stream of bytes into frames, compresses them on several threads, and writes them in order.
// The thread that drives it copies nothing: each frame is put together by the one that compresses
// it.
//
// Functions return 0 or a negative errno value.

#pragma once

#include <stdatomic.h>

#include "dataset/compressor.h"

// Bytes that several frames may each have a part of.
struct shared_bytes {
    struct buffer bytes;
    atomic_uint references;
};

// Takes the buffer's memory, and holds one reference. Returns NULL when memory runs out.
struct shared_bytes *shared_bytes_new(struct buffer *bytes);

// Accepts NULL.
void shared_bytes_release(struct shared_bytes *shared);

struct frame_writer;

struct frame_settings {
    const struct compressor *compressor;
    int level;
    unsigned threads;
    int (*write)(void *context, const char *data, size_t size); // On the driving thread.
    void *context;
};

int frame_writer_new(struct frame_writer **writer, const struct frame_settings *settings);

// Accepts NULL.
void frame_writer_free(struct frame_writer *writer);

// `data` lies in `shared`.
int frame_writer_add(struct frame_writer *writer, struct shared_bytes *shared, const char *data,
                     size_t size);

// Ends a file, which has at least one frame, and writes all of it.
int frame_writer_flush(struct frame_writer *writer);
