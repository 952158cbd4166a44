// A file that takes its name only once it is whole and on the disk.
//
// Until then it has no name at all, so a kill leaves nothing behind. Where the file system cannot
// do that (NFS, some FUSE), it has a hidden one beside its own.

#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/buffer.h"

struct staged_file {
    int fd;
    bool direct; // It is standard output, a device or a pipe, and is simply written to.

    int directory;
    char *path; // With links resolved.
    const char *base;
    struct buffer temporary; // Its hidden name, while it has one.
};

// One that is not open, and can be closed.
#define STAGED_FILE_NONE ((struct staged_file){.fd = -1, .directory = -1})

// "-" is standard output. The new file takes the mode of the one it will replace. Close it even if
// this fails.
int staged_file_open(struct staged_file *file, const char *path);

// Writes straight to a copy of a descriptor that is open already. Close it even if this fails.
int staged_file_open_descriptor(struct staged_file *file, int fd);

// Committing does these two first. Several files that belong together can each do them before any
// is committed. The first puts the file on the disk, and the second gives it a hidden name.
int staged_file_sync(struct staged_file *file);
int staged_file_prepare(struct staged_file *file);

int staged_file_commit(struct staged_file *file);

// Leaves the old file as it was, unless the new one was committed.
void staged_file_close(struct staged_file *file);

// For a command that cleans up after a signal. The first remembers this file's hidden name, and
// that of each file which the process opens later. The second removes them all, from any thread,
// and lets no more be made: the process must then end.
void staged_file_track_hidden(const struct staged_file *file);
void staged_file_remove_hidden(void);

// Whether `path`, from the directory `cwd`, is this file or the one it will replace, or lies inside
// either as in an archive. The hidden files of this process beside it count too.
bool staged_file_covers(const struct staged_file *file, int cwd, const char *path);

// Whether `path` passes through a name in this file's directory that `matches` accepts.
bool staged_file_is_beside(const struct staged_file *file, int cwd, const char *path,
                           bool (*matches)(const void *context, const char *name, size_t size),
                           const void *context);
