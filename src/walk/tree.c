#include "walk/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "engine/file_job.h"
#include "engine/request.h"
#include "select/selector.h"
#include "walk/directory_prefetch.h"
#include "walk/named.h"

struct tree_source {
    struct source source;
    struct walk *walk;
    struct directory_prefetch prefetch;
    struct tree_directory *here; // NULL at the end.
    bool entered;                // The root has been.
    struct buffer path;
    size_t root_size;       // Where the path below the source starts.
    struct source *archive; // One met in the walk, until it has given all its jobs.
};

// `tree->path` is the directory's, and has no slash added yet.
static void enter(struct tree_source *tree, struct tree_directory *node, struct file_job *files) {
    directory_prefetch_await(&tree->prefetch, node);
    // Every shard meets every directory. Each must hear of a failure; one counts the rest.
    const char *below = tree->path.data + (node->parent ? tree->root_size : tree->path.size);
    if (node->verdict == RF_FAILED ||
        (node->verdict != RF_FILE && selector_in_shard(tree->walk->selector, below))) {
        file_job_add_report(files, node->verdict, tree->path.data, node->error, node->message.data);
    }
    if (tree->path.data[tree->path.size - 1] != '/') {
        buffer_append_text(&tree->path, "/");
    }
    node->path_size = tree->path.size;
    tree->root_size = tree->prefetch.root.path_size;
    tree->here = node;
}

static int open_archive(struct tree_source *tree, const struct listing_entry *entry,
                        struct file_job *files) {
    const struct directory *directory = tree->here->directory;
    struct file_request request = {.follow = tree->walk->options->follow};
    bool crossed = false;
    int at = directory_borrow(directory);
    int fd =
        at < 0 ? at
               : directory_open_entry(at, entry->name, file_request_open_flags(&request), &crossed);
    directory_give_back(directory, at);
    if (fd < 0) {
        file_job_add_report(files, RF_FAILED, tree->path.data, fd, NULL);
        return 0;
    }
    struct named_file file = {.fd = fd,
                              .name = tree->path.data,
                              .met_in_walk = true,
                              .only_archive = entry->detail == SELECT_ARCHIVE};
    return named_source_open(&tree->archive, &file, tree->walk);
}

// Moves on by one entry, adding at most one to the job.
static int step(struct tree_source *tree, struct file_job *files) {
    struct tree_directory *node = tree->here;
    if (node->next_entry == node->listing.count) {
        tree->here = node->parent;
        tree_directory_clear(node);
        return 0;
    }
    const struct listing_entry *entry = node->listing.entries[node->next_entry];
    struct buffer *path = &tree->path;
    buffer_truncate(path, node->path_size);
    if (!buffer_append(path, entry->name, entry->name_size)) {
        return -ENOMEM;
    }
    node->next_entry++;
    switch (entry->kind) {
    case LISTED_FILE:
        file_job_add_file(files, node->directory, path->data, path->size, node->path_size,
                          tree->walk->options->follow ? FILE_JOB_FOLLOW : 0);
        return 0;
    case LISTED_DIRECTORY:
        enter(tree, &node->children[node->next_child++], files);
        return 0;
    case LISTED_ARCHIVE:
        return open_archive(tree, entry, files);
    case LISTED_SKIPPED:
        file_job_add_report(files, RF_SKIPPED, path->data, 0,
                            file_request_skip_reason(DTTOIF(entry->detail)));
        return 0;
    default:
        file_job_add_report(files, RF_FAILED, path->data, -entry->detail, NULL);
        return 0;
    }
}

// Fills a job, up to the next archive.
static int next_file_job(struct tree_source *tree, struct job **job) {
    struct file_job *files = file_job_new(tree->walk->options);
    if (!files) {
        return -ENOMEM;
    }
    if (!tree->entered) {
        tree->entered = true;
        enter(tree, tree->here, files);
    }
    int error = 0;
    while (!error && tree->here && !tree->archive && !file_job_is_full(files) &&
           !queue_stopped(tree->walk->queue)) {
        error = step(tree, files);
    }
    if (error) {
        file_job_discard(files);
        return error;
    }
    tree->source.exhausted = !tree->here;
    return file_job_finish(files, job);
}

static int next_job(struct source *source, struct job **job) {
    struct tree_source *tree = (struct tree_source *)source;
    int result = 0;
    while (result == 0 && tree->here && !queue_stopped(tree->walk->queue)) {
        result =
            tree->archive ? source_next_or_release(&tree->archive, job) : next_file_job(tree, job);
    }
    return result;
}

static bool help(struct source *source) {
    return directory_prefetch_help(&((struct tree_source *)source)->prefetch);
}

static void close_tree(struct source *source) {
    struct tree_source *tree = (struct tree_source *)source;
    source_release(tree->archive);
    directory_prefetch_destroy(&tree->prefetch, tree->here);
    buffer_free(&tree->path);
    free(tree);
}

int tree_source_open(struct source **source, int fd, const char *name, struct walk *walk) {
    struct directory *root = directory_adopt(fd);
    struct tree_source *tree = root ? calloc(1, sizeof(*tree)) : NULL;
    if (!tree || !buffer_append_text(&tree->path, *name ? name : ".")) {
        directory_release(root);
        free(tree);
        return -ENOMEM;
    }
    tree->source.next = next_job;
    tree->source.help = help;
    tree->source.close = close_tree;
    tree->walk = walk;
    directory_prefetch_init(&tree->prefetch, walk, root);
    tree->here = &tree->prefetch.root;
    *source = &tree->source;
    return 0;
}
