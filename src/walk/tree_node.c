#include "walk/tree_node.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/activity.h"
#include "engine/request.h"
#include "walk/named.h"

enum {
    ENTRIES_PER_WEIGHT = 128,
};

static size_t run_task(struct prefetch_task *task);

void tree_node_init_root(struct tree_node *root, struct tree *tree, struct directory *directory) {
    *root = (struct tree_node){
        .task.run = run_task,
        .tree = tree,
        .path_size = strlen(tree->name),
        .references = 1,
        .directory = directory,
    };
}

size_t tree_node_write_path(const struct tree_node *node, struct buffer *path) {
    const char *name = node->tree->name;
    size_t name_size = strlen(name);
    size_t size = 0;
    for (const struct tree_node *step = node; step->entry; step = step->parent) {
        size += 1U + step->entry->name_size;
    }
    bool shares_slash = size > 0 && name[name_size - 1] == '/';
    buffer_append(path, name, name_size - shares_slash);
    size_t start = path->size;
    if (!buffer_reserve(path, size)) {
        return start;
    }
    buffer_truncate(path, start + size);
    char *end = path->data + path->size;
    for (const struct tree_node *step = node; step->entry; step = step->parent) {
        end = memcpy(end - step->entry->name_size, step->entry->name, step->entry->name_size);
        *--end = '/';
    }
    return start + (size > 0);
}

// Keeps the first thing that went wrong, unless that was only a warning. With no text, the message
// is that of `error`.
static void record_fault(struct tree_node *node, enum rf_kind verdict, int error,
                         const char *text) {
    if (node->verdict == RF_FILE || node->verdict == RF_WARNING) {
        buffer_free(&node->message);
        node->verdict = verdict;
        node->error = error;
        if ((text && !buffer_append_text(&node->message, text)) || (!text && !error)) {
            node->verdict = RF_FAILED;
            node->error = -ENOMEM;
        }
    }
}

// Whether the walk may enter, as far as mounts and cycles of links go.
static bool may_enter(struct tree_node *node, int fd) {
    const struct options *options = node->tree->walk->options;
    struct stat status;
    if (!options->follow && !options->one_file_system) {
        return true;
    }
    if (fstat(fd, &status) != 0) {
        record_fault(node, RF_FAILED, -errno, NULL);
        return false;
    }
    node->device = status.st_dev;
    node->inode = status.st_ino;
    if (options->one_file_system && node->parent && node->device != node->parent->device) {
        record_fault(node, RF_SKIPPED, 0, "on another file system");
        return false;
    }
    for (const struct tree_node *above = node->parent; above && options->follow;
         above = above->parent) {
        if (above->device == node->device && above->inode == node->inode) {
            record_fault(node, RF_WARNING, 0, "a cycle: it leads to a directory that holds it");
            return false;
        }
    }
    return true;
}

// `path` is the directory's, without its slash.
static void read_rules(struct tree_node *node, int fd, const char *path) {
    struct buffer why = {0};
    struct ignore_rules *outer = node->parent ? node->parent->rules : NULL;
    int error = ignore_read(&node->rules, outer, fd, path,
                            selector_git_memo(node->tree->walk->selector), &why);
    if (error) {
        record_fault(node, error < 0 ? RF_FAILED : RF_WARNING, MIN(error, 0), why.data);
    }
    buffer_free(&why);
}

static bool is_child(const struct listing_entry *entry) {
    return entry->kind == LISTED_DIRECTORY || entry->kind == LISTED_ARCHIVE;
}

static int make_children(struct tree_node *node) {
    struct listing *listing = &node->listing;
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++) {
        count += is_child(listing->entries[i]);
    }
    if (count > 0 && !(node->children = reallocarray(NULL, count, sizeof(*node->children)))) {
        listing->count = 0;
        return -ENOMEM;
    }
    for (size_t i = 0; node->child_count < count; i++) {
        const struct listing_entry *entry = listing->entries[i];
        if (is_child(entry)) {
            struct tree_node *child = &node->children[node->child_count++];
            *child = (struct tree_node){
                .task = {.run = run_task, .opens_file = entry->kind == LISTED_ARCHIVE},
                .tree = node->tree,
                .parent = node,
                .entry = entry,
                .place = i,
                .depth = node->depth + 1,
                .path_size = node->path_size + 1 + entry->name_size,
                .references = 1,
            };
            prefetch_add_after(&node->task, &child->task);
        }
    }
    atomic_fetch_add(&node->references, count);
    return 0;
}

// Returns a descriptor to list it with, or a negative errno value. `path` ends in its name.
static int open_directory(struct tree_node *node, const struct buffer *path) {
    struct walk *walk = node->tree->walk;
    if (!node->parent) {
        return node->directory->fd;
    }
    if (node->depth > WALK_MAX_DEPTH) {
        record_fault(node, RF_FAILED, -ENAMETOOLONG, "nested deeper than the limit of 4096 levels");
        return -ENAMETOOLONG;
    }
    return directory_open(&node->directory, node->parent->directory,
                          path->data + path->size - node->entry->name_size, walk->options->follow,
                          &walk->prefetch.descriptors,
                          node->task.is_far ? walk->prefetch.spare_descriptors : 0);
}

// `below` is the part of `path` below the source.
static int list(struct tree_node *node, const struct buffer *path, const char *below) {
    const struct walk *walk = node->tree->walk;
    int fd = open_directory(node, path);
    if (fd < 0) {
        return fd;
    }
    int error = 0;
    if (may_enter(node, fd)) {
        if (walk->options->gitignore) {
            read_rules(node, fd, below);
        }
        struct buffer scratch = {0};
        buffer_append_text(&scratch, below);
        buffer_append(&scratch, "/", node->parent != NULL);
        struct listing_place place = {walk,        node->directory, fd,
                                      node->rules, &scratch,        node->depth + 1};
        error = scratch.failed ? -ENOMEM : listing_read(&node->listing, &place);
        buffer_free(&scratch);
    }
    directory_give_back(node->directory, fd);
    int children_error = make_children(node);
    return error ? error : children_error;
}

static int open_archive(struct tree_node *node, const char *path) {
    struct walk *walk = node->tree->walk;
    const struct directory *directory = node->parent->directory;
    int flags = file_request_open_flags(&(struct file_request){.follow = walk->options->follow});
    bool crossed = false;
    int at = directory_borrow(directory);
    struct named_file file = {
        .fd = at < 0 ? at : directory_open_entry(at, node->entry->name, flags, &crossed),
        .name = path,
        .met_in_walk = true,
        .only_archive = node->entry->detail == SELECT_ARCHIVE,
    };
    directory_give_back(directory, at);
    return file.fd < 0 ? file.fd : named_source_open(&node->archive, &file, walk);
}

static size_t run_task(struct prefetch_task *task) {
    struct tree_node *node = (struct tree_node *)task;
    struct buffer path = {0};
    size_t below = tree_node_write_path(node, &path);
    int error = -ENOMEM;
    if (!path.failed) {
        activity_set(path.data);
        error = node->parent && node->entry->kind == LISTED_ARCHIVE
                    ? open_archive(node, path.data)
                    : list(node, &path, path.data + below);
        activity_set(NULL);
    }
    buffer_free(&path);
    if (error) {
        record_fault(node, RF_FAILED, error, NULL);
    }
    return 1 + node->listing.count / ENTRIES_PER_WEIGHT;
}

void tree_node_retain(struct tree_node *node) {
    atomic_fetch_add_explicit(&node->references, 1, memory_order_relaxed);
}

void tree_node_release(struct tree_node *node) {
    for (; node && atomic_fetch_sub(&node->references, 1) == 1; node = node->parent) {
        source_release(node->archive);
        directory_release(node->directory);
        ignore_release(node->rules);
        listing_free(&node->listing);
        buffer_free(&node->message);
        free(node->children);
    }
}
