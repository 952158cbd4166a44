#include "walk/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "engine/file_job.h"
#include "engine/request.h"
#include "select/filter.h"
#include "walk/directory_prefetch.h"
#include "walk/named.h"

struct tree {
    struct source source;
    struct walk *walk;
    struct scout scout;
    struct node *here; // NULL at the end.
    bool entered;      // The root has been.
    struct buffer path;
    size_t root_size;       // Where the path below the source starts.
    struct source *archive; // One met in the walk, until it has given all its jobs.
};

// `tree->path` is the directory's, and has no slash added yet.
static void enter(struct tree *tree, struct node *node, struct run *run) {
    scout_await(&tree->scout, node);
    // Every shard meets every directory. Each must hear of a failure; one counts the rest.
    const char *below = tree->path.data + (node->parent ? tree->root_size : tree->path.size);
    if (node->verdict == RF_FAILED ||
        (node->verdict != RF_FILE && filter_in_shard(tree->walk->options, below))) {
        run_add_report(run, node->verdict, tree->path.data, node->error, node->message.data);
    }
    if (node->listing.archives_passed_over) {
        tree->walk->archives_passed_over += node->listing.archives_passed_over;
    }
    if (tree->path.data[tree->path.size - 1] != '/') {
        buffer_append_text(&tree->path, "/");
    }
    node->path_size = tree->path.size;
    tree->root_size = tree->scout.root.path_size;
    tree->here = node;
}

static int open_archive(struct tree *tree, const struct listed *entry, struct run *run) {
    const struct directory *directory = tree->here->directory;
    struct request request = {.follow = tree->walk->options->follow};
    bool crossed = false;
    int at = directory_borrow(directory);
    int fd =
        at < 0 ? at : directory_open_entry(at, entry->name, request_open_flags(&request), &crossed);
    directory_give_back(directory, at);
    if (fd < 0) {
        run_add_report(run, RF_FAILED, tree->path.data, fd, NULL);
        return 0;
    }
    struct named_file file = {
        .fd = fd, .name = tree->path.data, .met_in_walk = true, .only_archive = !entry->detail};
    return named_source_open(&tree->archive, &file, tree->walk);
}

// Moves on by one entry, adding at most one to the run.
static int step(struct tree *tree, struct run *run) {
    struct node *node = tree->here;
    if (node->next_entry == node->listing.count) {
        tree->here = node->parent;
        scout_clear(node);
        return 0;
    }
    const struct listed *entry = node->listing.entries[node->next_entry];
    struct buffer *path = &tree->path;
    buffer_truncate(path, node->path_size);
    if (!buffer_append(path, entry->name, entry->name_size)) {
        return -ENOMEM;
    }
    node->next_entry++;
    switch (entry->kind) {
    case LISTED_FILE:
        run_add_file(run, node->directory, path->data, path->size, node->path_size,
                     tree->walk->options->follow ? RUN_FOLLOW : 0);
        return 0;
    case LISTED_DIRECTORY:
        enter(tree, &node->children[node->next_child++], run);
        return 0;
    case LISTED_ARCHIVE:
        return open_archive(tree, entry, run);
    case LISTED_SKIPPED:
        run_add_report(run, RF_SKIPPED, path->data, 0, request_skip_reason(DTTOIF(entry->detail)));
        return 0;
    default:
        run_add_report(run, RF_FAILED, path->data, -entry->detail, NULL);
        return 0;
    }
}

// Fills a run, up to the next archive.
static int next_run(struct tree *tree, struct job **job) {
    struct run *run = run_new(tree->walk->options);
    if (!run) {
        return -ENOMEM;
    }
    if (!tree->entered) {
        tree->entered = true;
        enter(tree, tree->here, run);
    }
    int error = 0;
    while (!error && tree->here && !tree->archive && !run_is_full(run) &&
           !queue_stopped(tree->walk->queue)) {
        error = step(tree, run);
    }
    if (error) {
        run_discard(run);
        return error;
    }
    tree->source.exhausted = !tree->here;
    return run_finish(run, job);
}

static int next_job(struct source *source, struct job **job) {
    struct tree *tree = (struct tree *)source;
    int result = 0;
    while (result == 0 && tree->here && !queue_stopped(tree->walk->queue)) {
        result = tree->archive ? source_next_or_release(&tree->archive, job) : next_run(tree, job);
    }
    return result;
}

static bool help(struct source *source) {
    return scout_help(&((struct tree *)source)->scout);
}

static void close_tree(struct source *source) {
    struct tree *tree = (struct tree *)source;
    source_release(tree->archive);
    scout_destroy(&tree->scout, tree->here);
    buffer_free(&tree->path);
    free(tree);
}

int tree_source_open(struct source **source, int fd, const char *name, struct walk *walk) {
    struct directory *root = directory_adopt(fd);
    struct tree *tree = root ? calloc(1, sizeof(*tree)) : NULL;
    if (!tree || !buffer_append_text(&tree->path, *name ? name : ".")) {
        directory_release(root);
        free(tree);
        return -ENOMEM;
    }
    tree->source.next = next_job;
    tree->source.help = help;
    tree->source.close = close_tree;
    tree->walk = walk;
    scout_init(&tree->scout, walk, root);
    tree->here = &tree->scout.root;
    *source = &tree->source;
    return 0;
}
