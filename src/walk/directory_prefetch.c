#include "walk/directory_prefetch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_DIRECTORIES_AHEAD = 256,
    MAX_ENTRIES_AHEAD = 1 << 15,
};

static void link_before(struct tree_directory *node, struct tree_directory *later) {
    node->later = later;
    node->earlier = later->earlier;
    node->earlier->later = later->earlier = node;
}

void directory_prefetch_init(struct directory_prefetch *prefetch, struct walk *walk,
                             struct directory *root) {
    *prefetch = (struct directory_prefetch){.walk = walk, .root.directory = root};
    prefetch->list.earlier = prefetch->list.later = &prefetch->list;
    link_before(&prefetch->root, &prefetch->list);
    pthread_mutex_init(&prefetch->mutex, NULL);
    pthread_cond_init(&prefetch->listed, NULL);
}

// Keeps the first thing that went wrong. With no text, the message is that of `error`.
static void record_fault(struct tree_directory *node, enum rf_kind verdict, int error,
                         const char *text) {
    if (node->verdict == RF_FILE) {
        node->verdict = verdict;
        node->error = error;
        if (text) {
            buffer_append_text(&node->message, text);
        }
    }
}

// Writes the path from the source to `node`, with a slash after each name.
static bool write_path(const struct tree_directory *node, struct buffer *path) {
    size_t size = 0;
    for (const struct tree_directory *step = node; step->entry; step = step->parent) {
        size += step->entry->name_size + 1U;
    }
    if (!buffer_reserve(path, size)) {
        return false;
    }
    buffer_truncate(path, size);
    for (const struct tree_directory *step = node; step->entry; step = step->parent) {
        size -= step->entry->name_size + 1U;
        memcpy(path->data + size, step->entry->name, step->entry->name_size + 1U);
    }
    return true;
}

// Whether the walk may enter, as far as mounts and cycles of links go.
static bool may_enter(const struct directory_prefetch *prefetch, struct tree_directory *node,
                      int fd) {
    const struct options *options = prefetch->walk->options;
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
    if (options->one_file_system && node->device != prefetch->root.device) {
        record_fault(node, RF_SKIPPED, 0, "on another file system");
        return false;
    }
    for (const struct tree_directory *above = node->parent; above && options->follow;
         above = above->parent) {
        if (above->device == node->device && above->inode == node->inode) {
            record_fault(node, RF_WARNING, 0, "a cycle: it leads to a directory that holds it");
            return false;
        }
    }
    return true;
}

// `path` is the directory's, without its slash.
static void read_rules(struct tree_directory *node, int fd, const char *path) {
    struct buffer why = {0};
    struct ignore_rules *outer = node->parent ? node->parent->rules : NULL;
    int error = ignore_read(&node->rules, outer, fd, path, &why);
    if (error) {
        record_fault(node, RF_FAILED, error, why.data);
    }
    buffer_free(&why);
}

// Returns how many there are.
static size_t make_children(struct tree_directory *node) {
    struct listing *listing = &node->listing;
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++) {
        count += listing->entries[i]->kind == LISTED_DIRECTORY;
    }
    node->children = count ? calloc(count, sizeof(*node->children)) : NULL;
    if (!node->children) {
        if (count > 0) {
            record_fault(node, RF_FAILED, -ENOMEM, NULL);
            listing->count = 0;
        }
        return 0;
    }
    struct tree_directory *child = node->children;
    for (size_t i = 0; i < listing->count; i++) {
        if (listing->entries[i]->kind == LISTED_DIRECTORY) {
            *child++ = (struct tree_directory){node, listing->entries[i], .depth = node->depth + 1};
        }
    }
    return count;
}

// Returns a descriptor to list it with, or a negative errno value. `path` lacks its last slash.
static int open_node(struct directory_prefetch *prefetch, struct tree_directory *node,
                     const struct buffer *path) {
    if (!node->parent) {
        return node->directory->fd;
    }
    if (node->depth > WALK_MAX_DEPTH) {
        record_fault(node, RF_FAILED, -ENAMETOOLONG, "nested deeper than the limit of 4096 levels");
        return -ENAMETOOLONG;
    }
    const char *name = path->data + path->size - 1 - node->entry->name_size;
    return directory_open(&node->directory, node->parent->directory, name,
                          prefetch->walk->options->follow, &prefetch->walk->budget);
}

static int list(struct directory_prefetch *prefetch, struct tree_directory *node,
                struct buffer *path) {
    const struct options *options = prefetch->walk->options;
    if (!write_path(node, path)) {
        return -ENOMEM;
    }
    char *slash = node->parent ? path->data + path->size - 1 : path->data;
    *slash = '\0';
    int fd = open_node(prefetch, node, path);
    if (fd < 0) {
        return fd;
    }
    int error = 0;
    if (may_enter(prefetch, node, fd)) {
        if (options->gitignore) {
            read_rules(node, fd, path->data);
        }
        *slash = node->parent ? '/' : '\0';
        struct listing_place place = {prefetch->walk, node->directory, fd, node->rules,
                                      path,           node->depth + 1};
        error = listing_read(&node->listing, &place);
    }
    directory_give_back(node->directory, fd);
    return error;
}

// Called, and returns, with the mutex locked.
static void claim_and_list(struct directory_prefetch *prefetch, struct tree_directory *node) {
    node->state = DIRECTORY_LISTING;
    prefetch->directories_ahead++;
    pthread_mutex_unlock(&prefetch->mutex);

    struct buffer path = {0};
    int error = list(prefetch, node, &path);
    buffer_free(&path);
    if (error) {
        record_fault(node, RF_FAILED, error, NULL);
    }
    size_t children = make_children(node);

    pthread_mutex_lock(&prefetch->mutex);
    for (size_t i = 0; i < children; i++) {
        link_before(&node->children[i], node);
    }
    node->earlier->later = node->later;
    node->later->earlier = node->earlier;
    node->state = DIRECTORY_LISTED;
    prefetch->entries_ahead += node->listing.count;
    pthread_cond_signal(&prefetch->listed);
    if (children > 1) {
        pthread_mutex_unlock(&prefetch->mutex);
        prefetch->walk->want_help(prefetch->walk);
        pthread_mutex_lock(&prefetch->mutex);
    }
}

static bool list_ahead(struct directory_prefetch *prefetch) {
    if (prefetch->directories_ahead >= MAX_DIRECTORIES_AHEAD ||
        prefetch->entries_ahead >= MAX_ENTRIES_AHEAD ||
        atomic_load(&prefetch->walk->budget) <= prefetch->walk->budget_spare) {
        return false;
    }
    for (struct tree_directory *node = prefetch->list.later; node != &prefetch->list;
         node = node->later) {
        if (node->state == DIRECTORY_UNLISTED) {
            claim_and_list(prefetch, node);
            return true;
        }
    }
    return false;
}

bool directory_prefetch_help(struct directory_prefetch *prefetch) {
    pthread_mutex_lock(&prefetch->mutex);
    bool helped = list_ahead(prefetch);
    pthread_mutex_unlock(&prefetch->mutex);
    return helped;
}

void directory_prefetch_await(struct directory_prefetch *prefetch, struct tree_directory *node) {
    pthread_mutex_lock(&prefetch->mutex);
    while (node->state != DIRECTORY_LISTED) {
        if (node->state == DIRECTORY_UNLISTED) {
            claim_and_list(prefetch, node);
        } else if (!list_ahead(prefetch)) {
            pthread_cond_wait(&prefetch->listed, &prefetch->mutex);
        }
    }
    prefetch->directories_ahead--;
    prefetch->entries_ahead -= node->listing.count;
    pthread_mutex_unlock(&prefetch->mutex);
}

void tree_directory_clear(struct tree_directory *node) {
    directory_release(node->directory);
    ignore_release(node->rules);
    listing_free(&node->listing);
    buffer_free(&node->message);
    free(node->children);
}

void directory_prefetch_destroy(struct directory_prefetch *prefetch, struct tree_directory *node) {
    while (node) {
        if (node->next_entry == node->listing.count) {
            tree_directory_clear(node);
            node = node->parent;
        } else if (node->listing.entries[node->next_entry++]->kind == LISTED_DIRECTORY) {
            node = &node->children[node->next_child++];
        }
    }
    pthread_cond_destroy(&prefetch->listed);
    pthread_mutex_destroy(&prefetch->mutex);
}
