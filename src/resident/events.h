// Turns what the kernel reports, of files and of mounts, into marks on an index's nodes.

#pragma once

#include <stdbool.h>

#include "resident/watch_index.h"

// Cannot fail: an index without inotify polls everything.
void events_open(struct watch_index *index);
void events_close(struct watch_index *index);

// Watches the open file `fd` for `node`, in place of whatever it watched. Returns whether it could.
bool events_watch(struct watch_index *index, struct watch_node *node, int fd);

// Accepts a node that has no watch.
void events_unwatch(struct watch_index *index, struct watch_node *node);

// Takes in every event that is queued now.
void events_drain(struct watch_index *index);
