// Finds the git attributes of files by their paths. It keeps the files of the directories above the
// last path, so paths in sorted order cost a look at each directory once. One thread uses a reader.
//
// It reads a work tree's .gitattributes files and info/attributes. It leaves out the user's own
// file, so that a dataset does not depend on who made it.

#pragma once

#include "select/git/attribute_file.h"

// Zero all but the first two fields.
struct attribute_reader {
    int cwd, top; // Where relative and absolute paths start. Either may be AT_FDCWD.

    struct buffer anchor; // The directory in which the search for a work tree started.
    struct buffer path;   // The last file's, by way of the top of that work tree.
    size_t top_size;      // How much of `path` leads to that top, or else to the anchor,
    size_t anchor_size;   // and how much to the anchor.
    struct buffer levels; // Of struct attribute_level, for each directory of `path` from the top.
    struct buffer scratch;
};

// The first `anchor_size` bytes of `path` are empty, or name a directory in any way and end with a
// slash. What follows has no link to a directory. A file outside every work tree has no attributes.
// If a file cannot be read, this appends its name and the cause to `why`, and goes on without it.
// Returns 0 or -ENOMEM.
int attribute_reader_get(struct attribute_reader *reader, const char *path, size_t anchor_size,
                         struct git_attributes *attributes, struct buffer *why);

void attribute_reader_free(struct attribute_reader *reader);
