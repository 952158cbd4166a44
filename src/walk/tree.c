// The walk goes through the listings in order, and cuts them into jobs. Only one thread can do
// that, so it never lists, waits or builds a path, and it takes a step for each directory rather
// than for each file.

#include "walk/tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "walk/tree_job.h"
#include "walk/tree_node.h"

struct tree_source {
    struct source source;
    struct tree tree;
    struct tree_node root;
    struct tree_node *here; // NULL at the end.
    struct tree_job *job;   // It waits here while a listing that it needs is not done.
    struct source *archive; // One met in the walk, until it has given all its jobs.
    char name[];
};

// Adds at most one thing to the job. Returns false if it needs a task that is not done.
static bool step(struct tree_source *source) {
    struct tree_node *node = source->here;
    if (!node->is_entered) {
        node->is_entered = prefetch_take(&source->tree.walk->prefetch, &node->task);
        if (node->is_entered && node->verdict != RF_FILE) {
            tree_job_add_verdict(source->job, node);
        }
        return node->is_entered;
    }
    bool has_child = node->next_child < node->child_count;
    size_t end = has_child ? node->children[node->next_child].place : node->listing.count;
    if (node->next_entry < end) {
        node->next_entry += tree_job_add_entries(source->job, node, node->next_entry, end);
    } else if (has_child) {
        node->next_entry++;
        source->here = &node->children[node->next_child++];
    } else {
        source->here = node->parent;
        source->archive = node->archive;
        node->archive = NULL;
        tree_job_release_later(source->job, node);
    }
    return true;
}

// Fills a job, up to the next archive.
static int next_file_job(struct tree_source *source, struct job **job) {
    if (!source->job && !(source->job = tree_job_new(source->tree.walk))) {
        return -ENOMEM;
    }
    while (source->here && !source->archive && !tree_job_is_full(source->job)) {
        if (!step(source)) {
            return -EAGAIN;
        }
    }
    struct tree_job *full = source->job;
    source->job = NULL;
    source->source.exhausted = !source->here;
    return tree_job_finish(full, job);
}

static int next_job(struct source *base, struct job **job) {
    struct tree_source *source = (struct tree_source *)base;
    int result = 0;
    while (result == 0 && source->here) {
        result = source->archive ? source_next_or_release(&source->archive, job)
                                 : next_file_job(source, job);
    }
    return result;
}

// Gives up the walk's reference to each node that it has yet to leave.
static void close_tree(struct source *base) {
    struct tree_source *source = (struct tree_source *)base;
    source_release(source->archive);
    tree_job_discard(source->job);
    for (struct tree_node *node = source->here; node;) {
        if (node->next_child < node->child_count) {
            node = &node->children[node->next_child++];
        } else {
            struct tree_node *parent = node->parent;
            tree_node_release(node);
            node = parent;
        }
    }
    free(source);
}

int tree_source_open(struct source **opened, int fd, const char *name, struct walk *walk,
                     struct prefetch_task *opener) {
    name = *name ? name : ".";
    size_t name_size = strlen(name) + 1;
    struct directory *root = directory_adopt(fd);
    struct tree_source *source = root ? calloc(1, sizeof(*source) + name_size) : NULL;
    if (!source) {
        directory_release(root);
        return -ENOMEM;
    }
    source->source.next = next_job;
    source->source.close = close_tree;
    source->tree = (struct tree){walk, memcpy(source->name, name, name_size)};
    tree_node_init_root(&source->root, &source->tree, root);
    source->here = &source->root;
    prefetch_add_after(opener, &source->root.task);
    *opened = &source->source;
    return 0;
}
