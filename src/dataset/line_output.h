// Writes lines to a file, or to numbered parts, compressed as the name says. Nothing takes its name
// before line_output_publish(). One thread writes at a time.
//
// Parts and frames are cut by the lines' own bytes, so the files do not depend on how the lines
// were batched, or on the number of threads. Functions return 0 or a negative errno value.

#pragma once

#include <stdint.h>

#include "dataset/compressor.h"
#include "fs/staged_file.h"

struct line_output;

struct line_output_settings {
    const char *path; // It outlives the output.
    uint64_t split;   // The most bytes of lines in a part, or 0 for one file.
    int level;        // 0 for the compressor's default.
    unsigned threads;
};

// The descriptor that a path such as "-", /dev/stderr or /dev/fd/3 stands for, or -1. Lines are
// written straight to that: to replace the file behind it would lose what else goes there.
int line_output_descriptor(const char *path);

// Free the output even if this fails.
int line_output_open(struct line_output **output, const struct line_output_settings *settings);

// Leaves the older files as they were, unless these were published. Accepts NULL.
void line_output_free(struct line_output *output);

// Whether it is a device, a pipe or standard output, where what is written cannot be taken back.
bool line_output_is_direct(const struct line_output *output);

const struct staged_file *line_output_first_file(const struct line_output *output);

// Whether both write straight into one file or pipe, where their lines would mix.
bool line_output_is_same(const struct line_output *one, const struct line_output *other);

// The name of the file, or of its last part so far. It lasts until the next call.
const char *line_output_last_path(struct line_output *output);

// Whether `path`, from `cwd`, is one of these files or of those that they replace, or lies inside
// one. Any thread may call this until line_output_finish().
bool line_output_covers(const struct line_output *output, int cwd, const char *path);

// Takes whole lines. It may take their memory too, and leave the buffer empty.
int line_output_write(struct line_output *output, struct buffer *lines);

// The three steps that end it. The first puts everything on the disk. The second does what else
// could fail for lack of room, and leaves hidden files that only line_output_free() removes. The
// third renames them, and removes the parts of an older, longer run.
int line_output_finish(struct line_output *output);
int line_output_prepare(struct line_output *output);
int line_output_publish(struct line_output *output);
