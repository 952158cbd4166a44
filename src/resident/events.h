// Turns what the kernel reports, of files and of mounts, into marks on a forest's nodes.

#pragma once

#include <stdbool.h>

#include "resident/watch_index.h"

// Cannot fail: a forest without inotify polls everything.
void events_open(struct forest *forest);
void events_close(struct forest *forest);

// Watches the open file `fd` for `node`, in place of whatever it watched. Returns whether it could.
bool events_watch(struct forest *forest, struct node *node, int fd);

// Accepts a node that has no watch.
void events_unwatch(struct forest *forest, struct node *node);

// Takes in every event that is queued now.
void events_drain(struct forest *forest);
