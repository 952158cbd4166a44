// A repository in memory, for the fuzzers of git's files. The linker puts these files behind
// text_read(), so that no path in an input, whether absolute or with "~/" or "..", reaches a disk.

#pragma once

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "select/git/repository.h"

#define MEMORY_HOME "/home/user"

// Its work tree is MEMORY_HOME/project.
extern const struct repository memory_repository;

// Borrows `path` and `data`, and replaces any file of that path. Paths match as text, and a '*'
// at the end of one matches anything. Reading a file whose `data` is NULL fails with -EIO.
void memory_files_put(const char *path, const void *data, size_t size);

void memory_files_clear(void);

// How often a file has been read since it was put.
unsigned memory_files_reads(const char *path);

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
