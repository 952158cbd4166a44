// Reads versions 2 to 4 of gitformat-index(5), whole or split. What a sparse index keeps as one
// entry for a directory is in git's objects, so for that git is asked.

#include "select/git/index.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "select/git/command.h"
#include "select/text.h"

enum {
    MAX_INDEX_SIZE = 1 << 30, // Some ten million files. It also bounds the names, once expanded.
    MAX_HASH_SIZE = 32,
    STAT_SIZE = 40, // What an entry holds before its hash.
    FLAG_EXTENDED = 0x4000,
};

// Reading past the end gives zeros and sets `damaged`.
struct index_bytes {
    const char *at;
    size_t left;
    bool damaged;
};

// Walks the set bits of an EWAH bitmap, whose words say: "so many words of equal bits, then so many
// plain words".
struct ewah_bitmap {
    struct index_bytes words;
    uint64_t run_bits;
    uint64_t plain_bits;
    uint64_t word;
    bool run_value;
};

struct index_reader {
    struct git_index *tracked;
    const struct repository *repository;
    const char *prefix;
    size_t hash_size;
    bool lacks_directory; // One that is sparse in the index is on the disk.
};

static struct index_bytes take(struct index_bytes *from, uint64_t size) {
    from->damaged |= size > from->left;
    struct index_bytes part = {from->at, from->damaged ? 0 : size, from->damaged};
    from->at += part.left;
    from->left -= part.left;
    return part;
}

static uint64_t take_number(struct index_bytes *from, size_t size) {
    struct index_bytes bytes = take(from, size);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.left; i++) {
        number = number << 8 | (uint8_t)bytes.at[i];
    }
    return number;
}

static uint64_t take_varint(struct index_bytes *from) {
    uint64_t byte = take_number(from, 1);
    uint64_t number = byte & 0x7f;
    while (byte & 0x80) {
        byte = take_number(from, 1);
        number = (number + 1) << 7 | (byte & 0x7f);
    }
    return number;
}

// Returns the next bit, and 0 for ever after the last.
static bool bitmap_next(struct ewah_bitmap *bitmap) {
    while (!bitmap->run_bits && !bitmap->plain_bits && bitmap->words.left >= 8) {
        uint64_t marker = take_number(&bitmap->words, 8);
        bitmap->run_value = marker & 1;
        bitmap->run_bits = (marker >> 1 & UINT32_MAX) * 64;
        bitmap->plain_bits = (marker >> 33) * 64;
    }
    if (bitmap->run_bits) {
        bitmap->run_bits--;
        return bitmap->run_value;
    }
    if (!bitmap->plain_bits) {
        return false;
    }
    bitmap->word =
        bitmap->plain_bits-- % 64 == 0 ? take_number(&bitmap->words, 8) : bitmap->word >> 1;
    return bitmap->word & 1;
}

// `name` holds the name of the entry before, which version 4 builds on.
static void take_entry(struct index_bytes *index, unsigned version, size_t hash_size,
                       struct buffer *name) {
    const char *start = index->at;
    take(index, STAT_SIZE + hash_size);
    if (take_number(index, 2) & FLAG_EXTENDED) {
        take(index, 2);
    }
    uint64_t dropped = version == 4 ? take_varint(index) : name->size;
    index->damaged |= dropped > name->size;
    buffer_truncate(name, index->damaged ? 0 : name->size - dropped);
    struct index_bytes rest = take(index, strnlen(index->at, index->left));
    buffer_append(name, rest.at, rest.left);
    take(index, version == 4 ? 1 : 8 - (index->at - start) % 8);
}

static void keep_name(struct index_reader *reader, const char *name, size_t size) {
    size_t prefix_size = strlen(reader->prefix);
    if (size == 0 || memcmp(name, reader->prefix, MIN(size, prefix_size)) != 0) {
        return;
    }
    reader->tracked->is_sparse |= name[size - 1] == '/';
    if (name[size - 1] == '/' && !reader->lacks_directory) {
        reader->lacks_directory = faccessat(reader->repository->top, name, F_OK, 0) == 0 ||
                                  (errno != ENOENT && errno != ENOTDIR);
    }
    if (size > prefix_size) {
        reader->tracked->count += buffer_append(&reader->tracked->names, name, size + 1);
    }
}

// Leaves `index` at the extensions.
static int take_entries(struct index_reader *reader, struct index_bytes *index,
                        struct ewah_bitmap *deleted) {
    bool is_index = take_number(index, 4) == 0x44495243; // "DIRC"
    uint64_t version = take_number(index, 4);
    uint64_t count = take_number(index, 4);
    if (!is_index || version < 2 || version > 4) {
        return -EBADMSG;
    }
    struct buffer *names = &reader->tracked->names;
    struct buffer name = {0};
    for (; count > 0 && !index->damaged && names->size <= MAX_INDEX_SIZE; count--) {
        take_entry(index, version, reader->hash_size, &name);
        if (!bitmap_next(deleted)) {
            keep_name(reader, name.data, name.size);
        }
    }
    bool out_of_memory = name.failed || names->failed;
    buffer_free(&name);
    if (out_of_memory || index->damaged) {
        return out_of_memory ? -ENOMEM : -EBADMSG;
    }
    return count > 0 ? -EFBIG : 0;
}

// A split index names a shared one, and says which entries of that are gone.
static int follow_link(struct index_reader *reader, struct index_bytes link) {
    char name[sizeof("sharedindex.") + 2 * MAX_HASH_SIZE] = "sharedindex.";
    bool linked = false;
    for (size_t i = 0; i < reader->hash_size; i++) {
        uint8_t byte = take_number(&link, 1);
        snprintf(name + strlen(name), 3, "%02x", byte);
        linked |= byte != 0;
    }
    if (!linked) {
        return 0;
    }
    take(&link, 4); // The count of bits.
    uint64_t word_count = take_number(&link, 4);
    struct ewah_bitmap deleted = {.words = take(&link, 8 * word_count)};

    struct buffer file = {0};
    const struct repository *repository = reader->repository;
    int error = repository_read(&file, repository, &repository->git_dir, name, MAX_INDEX_SIZE);
    if (!error) {
        error = take_entries(reader, &(struct index_bytes){.at = file.data, .left = file.size},
                             &deleted);
    }
    buffer_free(&file);
    return error == -ENOENT ? -EBADMSG : error;
}

static int parse_index(struct index_reader *reader, struct index_bytes index) {
    int error = take_entries(reader, &index, &(struct ewah_bitmap){0});
    while (!error && index.left > reader->hash_size) {
        bool is_link = take_number(&index, 4) == 0x6c696e6b; // "link"
        uint64_t size = take_number(&index, 4);
        struct index_bytes extension = take(&index, size);
        if (index.damaged) {
            return -EBADMSG;
        }
        if (is_link) {
            return follow_link(reader, extension);
        }
    }
    return error;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int sort_names(struct git_index *tracked) {
    tracked->sorted = calloc(tracked->count + 1, sizeof(*tracked->sorted));
    if (!tracked->sorted) {
        return -ENOMEM;
    }
    bool in_order = true; // Unless the index is split.
    const char *name = tracked->names.data;
    for (size_t i = 0; i < tracked->count; i++, name += strlen(name) + 1) {
        tracked->sorted[i] = name;
        in_order = in_order && (i == 0 || strcmp(tracked->sorted[i - 1], name) <= 0);
    }
    if (!in_order) {
        qsort(tracked->sorted, tracked->count, sizeof(*tracked->sorted), compare_names);
    }
    return 0;
}

// Keeps the names that there are if git cannot be asked. The monitor would be a program that the
// repository names.
static int ask_git(struct index_reader *reader, struct buffer *why) {
    const struct repository *repository = reader->repository;
    struct buffer top = {0};
    struct buffer answer = {0};
    struct buffer cause = {0};
    int error = repository_real_path(&top, repository->top, ".");
    const char *question[] = {"git",
                              "-c",
                              "core.fsmonitor=",
                              "--no-literal-pathspecs",
                              "--work-tree",
                              top.data,
                              "ls-files",
                              "-z",
                              "--full-name",
                              ":/",
                              NULL};
    error = error ? error
                  : git_command_ask(&answer, repository->index.size ? GIT_AS_USER : repository->top,
                                    question, &cause);
    buffer_free(&top);
    if (!error) {
        git_index_free(reader->tracked);
        reader->tracked->is_sparse = true;
        for (const char *name = answer.data; name < answer.data + answer.size;
             name += strlen(name) + 1) {
            keep_name(reader, name, strlen(name));
        }
        error = reader->tracked->names.failed ? -ENOMEM : 0;
    }
    buffer_free(&answer);
    if (error) {
        return text_complain_of_git(why, "a directory lies outside the cone of git's sparse index",
                                    error, &cause);
    }
    buffer_free(&cause);
    return 0;
}

int git_index_read(struct git_index *tracked, const struct repository *repository, bool sha256,
                   const char *prefix, struct buffer *why) {
    *tracked = (struct git_index){0};
    struct index_reader reader = {tracked, repository, prefix, sha256 ? 32 : 20, false};
    struct buffer file = {0};
    const char *named = repository->index.size ? repository->index.data : NULL;
    int error =
        named ? text_read(&file, AT_FDCWD, named, 0, MAX_INDEX_SIZE)
              : repository_read(&file, repository, &repository->git_dir, "index", MAX_INDEX_SIZE);
    if (!error) {
        error = parse_index(&reader, (struct index_bytes){.at = file.data, .left = file.size});
    }
    buffer_free(&file);
    int result = !error && reader.lacks_directory ? ask_git(&reader, why) : 0;
    error = error ? error : sort_names(tracked);
    if (error) {
        git_index_free(tracked);
    }
    if (error && error != -ENOENT) {
        return text_complain(why, named ? named : ".git/index", error,
                             error == -EBADMSG ? "damaged, or of an unknown version" : NULL);
    }
    return result;
}

void git_index_free(struct git_index *tracked) {
    buffer_free(&tracked->names);
    free(tracked->sorted);
    *tracked = (struct git_index){0};
}

// Searches for `path` followed by the byte `end`.
static bool has_name(const struct git_index *tracked, const char *path, unsigned char end) {
    size_t size = strlen(path);
    size_t low = 0;
    size_t high = tracked->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const char *name = tracked->sorted[middle];
        int order = strncmp(name, path, size);
        order = order ? order : (unsigned char)name[size] - end;
        if (order == 0) {
            return true;
        }
        if (order < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return false;
}

bool git_index_has(const struct git_index *tracked, const char *path, bool is_directory) {
    // A submodule is a directory with an entry of its own.
    return has_name(tracked, path, '\0') || (is_directory && has_name(tracked, path, '/'));
}

bool git_index_has_below(const struct git_index *tracked, const char *path) {
    return has_name(tracked, path, '/');
}

// How many names come before those that start with `prefix`, or with `is_end` are not after them.
static size_t count_before(const struct git_index *tracked, const char *prefix, bool is_end) {
    size_t size = strlen(prefix);
    size_t low = 0;
    for (size_t high = tracked->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strncmp(tracked->sorted[middle], prefix, size);
        if (order < 0 || (order == 0 && is_end)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

struct git_index git_index_part(const struct git_index *whole, const char *prefix) {
    size_t first = count_before(whole, prefix, false);
    return (struct git_index){.sorted = whole->sorted + first,
                              .count = count_before(whole, prefix, true) - first};
}
