// Runs a decoder on a thread that does nothing else, a few chunks ahead of its reader.

#pragma once

#include "archive/stream/decoder.h"

enum {
    DECODED_CHUNK_SIZE = 1 << 20,
    DECODED_HEADROOM = 8 << 10, // The reader may write so many bytes before each chunk.
};

struct decoding_thread;

// Takes over the decoder and its input. Returns NULL if no thread could start.
struct decoding_thread *decoding_thread_start(struct decoder *decoder);

// Gives the decoder back, which may have decoded more than was read. Accepts NULL.
void decoding_thread_stop(struct decoding_thread *thread);

// Returns the next chunk, which lasts until the next call, or NULL if memory ran out. As with
// decoder_read(), only the last is short.
uint8_t *decoding_thread_read(struct decoding_thread *thread, size_t *size);

// Returns once the thread is idle. It leaves the input alone until the next read. Accepts NULL.
void decoding_thread_pause(struct decoding_thread *thread);
