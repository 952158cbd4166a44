// A job of a tree. While it is planned, it only notes which stretches of which listings are its
// own. The worker that runs it builds their paths, and frees the listings that it was last to use.

#pragma once

#include "queue/source.h"
#include "walk/tree_node.h"

struct tree_job;

// Returns NULL when memory runs out.
struct tree_job *tree_job_new(struct walk *walk);

// Ask before each addition.
bool tree_job_is_full(const struct tree_job *job);

// Adds the report about the node itself.
void tree_job_add_verdict(struct tree_job *job, struct tree_node *node);

// Adds as many as fit of the entries from `first` up to `end`, none of which is a child. Returns
// how many that is.
size_t tree_job_add_entries(struct tree_job *job, struct tree_node *node, size_t first, size_t end);

// Takes a reference that the walk is done with.
void tree_job_release_later(struct tree_job *job, struct tree_node *node);

// Gives the job up, and returns as a source's next() does: 1 with `*out`, or 0 if it is empty.
int tree_job_finish(struct tree_job *job, struct job **out);

// Frees a job that is not to be run. Accepts NULL.
void tree_job_discard(struct tree_job *job);
