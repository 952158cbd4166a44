// Works out from a file's path which source it came from. The loader knows that, so this serves
// only with a daemon that computes no columns. Where sources overlap, it takes the first that fits.

#pragma once

#include "column/describer.h"
#include "feed/link.h"

// A zeroed struct has made no guess yet.
struct origin_guess {
    struct file_origin origin;
    struct buffer source;
    size_t place;          // Of the source that fitted last, which is tried first.
    struct buffer checked; // The last path that was looked for on disk,
    bool is_file;          // and whether that is a file, and so an archive.
};

// Returns NULL when memory runs out. The origin lasts until the next call.
const struct file_origin *origin_guess(struct origin_guess *guess, const struct feed_config *config,
                                       const char *path);

void origin_guess_free(struct origin_guess *guess);
