// A source as the consumer opened it. The loader uses the descriptor, and the name only to print:
// in a daemon, a path would mean the daemon's directory, standard input and mounts.

#pragma once

#include <stdbool.h>
#include <stddef.h>

struct root {
    char *name;       // From malloc().
    size_t name_size; // Less than strlen(name) if name is ARCHIVE/MEMBER: then a '/' is there.
    int fd;           // Or the negative errno value of opening it.
    bool is_list;     // It lists the files to read.
    bool last;        // No root follows.
};

// Makes a root that is not open yet. Returns 0 or -ENOMEM.
int root_init(struct root *root, const char *name, bool is_list);

// Opens its name from the directory `cwd`; "-" is standard input.
void root_open(struct root *root, int cwd);

void root_close(struct root *root);
