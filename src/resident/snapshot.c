#include "resident/snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    WEIGHT_BYTES = 16 << 10,
};

static bool is_last_reference(atomic_uint *references) {
    return atomic_fetch_sub(references, 1) == 1;
}

struct resident_file *resident_file_new(const char *name) {
    size_t size = strlen(name) + 1;
    struct resident_file *file = malloc(sizeof(*file) + size);
    if (file) {
        *file = (struct resident_file){.references = 1};
        memcpy(file->name, name, size);
    }
    return file;
}

void resident_file_release(struct store *store, struct resident_file *file) {
    if (file && is_last_reference(&file->references)) {
        store_drop(store, &file->content);
        free(file);
    }
}

uint32_t resident_file_weight(const struct resident_file *file) {
    uint64_t size = resident_file_is_regular(file) ? file->status.size : 0;
    return 1 + (uint32_t)MIN(size / WEIGHT_BYTES, UINT16_MAX);
}

struct file_list *file_list_new(uint32_t capacity) {
    struct file_list *list = malloc(sizeof(*list) + capacity * sizeof(*list->items));
    if (list) {
        *list = (struct file_list){.references = 1};
    }
    return list;
}

void file_list_add(struct file_list *list, struct resident_file *file) {
    file->references++;
    list->items[list->count++] = (struct listed_file){file, resident_file_weight(file)};
}

void file_list_release(struct store *store, struct file_list *list) {
    if (list && is_last_reference(&list->references)) {
        for (uint32_t i = 0; i < list->count; i++) {
            resident_file_release(store, list->items[i].file);
        }
        free(list);
    }
}

struct snapshot *snapshot_new(const char *name) {
    size_t size = strlen(name) + 1;
    struct snapshot *snapshot = malloc(sizeof(*snapshot));
    struct directory_record *record = malloc(sizeof(*record) + size);
    if (!snapshot || !record) {
        free(snapshot);
        free(record);
        return NULL;
    }
    *record = (struct directory_record){.references = 1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    memcpy(record->name, name, size);
    *snapshot = (struct snapshot){.references = 1, .record = record};
    return snapshot;
}

struct snapshot *snapshot_copy(const struct snapshot *snapshot) {
    struct snapshot *copy = malloc(sizeof(*copy));
    struct snapshot **directories = calloc(snapshot->directory_count + 1, sizeof(*directories));
    if (!copy || !directories) {
        free(copy);
        free(directories);
        return NULL;
    }
    *copy = (struct snapshot){
        .references = 1,
        .directory_count = snapshot->directory_count,
        .directories = directories,
        .files = snapshot->files,
        .record = snapshot->record,
        .changed = snapshot->changed,
        .weight = snapshot->weight,
        .device = snapshot->device,
        .is_present = snapshot->is_present,
        .is_forbidden = snapshot->is_forbidden,
        .has_git_files = snapshot->has_git_files,
    };
    for (uint32_t i = 0; i < copy->directory_count; i++) {
        directories[i] = snapshot_retain(snapshot->directories[i]);
    }
    if (copy->files) {
        copy->files->references++;
    }
    copy->record->references++;
    return copy;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot) {
    snapshot->references++;
    return snapshot;
}

void snapshot_release(struct store *store, struct snapshot *snapshot) {
    if (!snapshot || !is_last_reference(&snapshot->references)) {
        return;
    }
    for (uint32_t i = 0; i < snapshot->directory_count; i++) {
        snapshot_release(store, snapshot->directories[i]);
    }
    file_list_release(store, snapshot->files);
    if (is_last_reference(&snapshot->record->references)) {
        ignore_release(snapshot->record->rules);
        pthread_mutex_destroy(&snapshot->record->mutex);
        free(snapshot->record);
    }
    free(snapshot->directories);
    free(snapshot);
}

int snapshot_compare_names(const char *left, bool left_is_directory, const char *right,
                           bool right_is_directory) {
    while (*left && *left == *right) {
        left++;
        right++;
    }
    return (*left ? (unsigned char)*left : left_is_directory * '/') -
           (*right ? (unsigned char)*right : right_is_directory * '/');
}

uint32_t snapshot_files_before(const struct snapshot *snapshot, const char *name,
                               bool is_directory) {
    uint32_t low = 0;
    for (uint32_t high = snapshot_file_count(snapshot); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const char *other = snapshot->files->items[middle].file->name;
        if (snapshot_compare_names(other, false, name, is_directory) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct resident_file *snapshot_find_file(const struct snapshot *snapshot, const char *name) {
    uint32_t place = snapshot_files_before(snapshot, name, false);
    struct resident_file *file =
        place < snapshot_file_count(snapshot) ? snapshot->files->items[place].file : NULL;
    return file && strcmp(file->name, name) == 0 ? file : NULL;
}

static int compare_with_directory(const void *name, const void *directory) {
    const struct snapshot *snapshot = *(struct snapshot *const *)directory;
    return snapshot_compare_names(name, true, snapshot->record->name, true);
}

uint32_t snapshot_find_directory(const struct snapshot *snapshot, const char *name) {
    uint32_t count = snapshot->directory_count;
    struct snapshot **found = count > 0 ? bsearch(name, snapshot->directories, count,
                                                  sizeof(*found), compare_with_directory)
                                        : NULL;
    return found ? (uint32_t)(found - snapshot->directories) : count;
}
