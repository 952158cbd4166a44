#include "walk/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "fs/iterator.h"
#include "select/selector.h"

static size_t stride(size_t name_size) {
    return roundup(sizeof(struct listing_entry) + name_size + sizeof("/"),
                   alignof(struct listing_entry));
}

static void keep(struct listing *listing, enum listed_kind kind, int detail, const char *name,
                 size_t name_size) {
    struct listing_entry *entry =
        (struct listing_entry *)buffer_reserve(&listing->memory, stride(name_size));
    if (entry) {
        *entry = (struct listing_entry){(uint8_t)kind, (uint8_t)detail, (uint16_t)name_size};
        memcpy(mempcpy(entry->name, name, name_size), kind == LISTED_DIRECTORY ? "/" : "\0", 2);
        listing->memory.size += stride(name_size);
        listing->count++;
    }
}

static int ask_type(int fd, const char *name, int flags) {
    struct statx status;
    if (statx(fd, name, flags | AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0) {
        return -errno;
    }
    return IFTODT(status.stx_mode);
}

// Returns a d_type, or a negative errno value. Only asks where the listing did not say.
static int find_type(const struct listing_place *place, const struct dirent64 *entry) {
    int type = entry->d_type;
    if (type == DT_UNKNOWN) {
        type = ask_type(place->fd, entry->d_name, AT_SYMLINK_NOFOLLOW);
    }
    if (type == DT_LNK && place->walk->options->follow) {
        type = ask_type(place->fd, entry->d_name, 0);
        bool dangles = type == -ENOENT || type == -ELOOP || type == -ENOTDIR;
        return dangles ? DT_LNK : type;
    }
    return type;
}

static enum candidate_type candidate_type_of(int type) {
    switch (type) {
    case DT_DIR:
        return CANDIDATE_DIRECTORY;
    case DT_REG:
        return CANDIDATE_FILE;
    default:
        return type < 0 ? CANDIDATE_UNKNOWN : CANDIDATE_OTHER;
    }
}

// `place->path` now ends in the entry's name.
static void keep_if_selected(struct listing *listing, const struct listing_place *place, int type,
                             const char *name, size_t name_size) {
    struct selector_candidate candidate = {
        .path = place->path->data,
        .type = candidate_type_of(type),
        .depth = place->depth,
        .rules = place->rules,
    };
    enum selection selection = selector_choose(place->walk->selector, &candidate);
    if (selection == SELECT_NOTHING) {
        return;
    }
    if (type < 0) {
        keep(listing, LISTED_FAILED, -type, name, name_size);
    } else if (selection == SELECT_DESCEND) {
        keep(listing, LISTED_DIRECTORY, 0, name, name_size);
    } else if (selection == SELECT_READ) {
        keep(listing, type == DT_REG ? LISTED_FILE : LISTED_SKIPPED, type, name, name_size);
    } else {
        keep(listing, LISTED_ARCHIVE, selection, name, name_size);
    }
}

static int read_entries(struct listing *listing, const struct listing_place *place) {
    struct directory_iterator iterator;
    directory_iterator_init(&iterator, place->fd, &place->directory->traits);
    size_t path_size = place->path->size;
    int result = 0;
    for (const struct dirent64 *entry; (result = directory_iterator_next(&iterator, &entry)) > 0;) {
        size_t name_size = strlen(entry->d_name);
        if (!buffer_append(place->path, entry->d_name, name_size)) {
            return -ENOMEM;
        }
        keep_if_selected(listing, place, find_type(place, entry), entry->d_name, name_size);
        buffer_truncate(place->path, path_size);
    }
    return result;
}

static int compare_names(const void *left, const void *right) {
    return strcmp((*(struct listing_entry *const *)left)->name,
                  (*(struct listing_entry *const *)right)->name);
}

int listing_read(struct listing *listing, const struct listing_place *place) {
    int error = read_entries(listing, place);
    listing->entries = reallocarray(NULL, listing->count + 1, sizeof(struct listing_entry *));
    if (!listing->entries) {
        listing->count = 0;
        return -ENOMEM;
    }
    char *next = listing->memory.data;
    for (size_t i = 0; i < listing->count; i++) {
        listing->entries[i] = (struct listing_entry *)next;
        next += stride(listing->entries[i]->name_size);
    }
    qsort(listing->entries, listing->count, sizeof(struct listing_entry *), compare_names);
    return listing->memory.failed ? -ENOMEM : error;
}

void listing_free(struct listing *listing) {
    free(listing->entries);
    buffer_free(&listing->memory);
}
