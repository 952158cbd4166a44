// Looks at the marked nodes of a tree again, and makes them what the disk has.

#pragma once

#include "resident/watch_index.h"

// Stamps what has changed with `now`. With `polling` it also checks the nodes that are polled.
void refresh_tree(struct watch_index *index, struct watched_tree *tree, uint64_t now, bool polling);
