// The input is an index, and from any second "DIRC" on, the shared index that it names. Its lines
// are also paths, which are written as an index here and must be read back.

#include <errno.h>
#include <stdint.h>
#include <string.h>

#include "memory_files.h"
#include "select/git/index.h"
#include "select/text.h"

enum {
    MAX_PATHS = 320, // Five words of a bitmap.
    MAX_PROBES = 8,
};

static int read_index(struct git_index *tracked, bool sha256, const char *prefix) {
    struct buffer why = {0};
    int error = git_index_read(tracked, &memory_repository, sha256, prefix, &why);
    REQUIRE((error != 0) == (why.size > 0));
    buffer_free(&why);
    error = error == TEXT_WARNING ? 0 : error; // It is sparse, and there is no git to ask.
    REQUIRE(error == 0 || (error == -EBADMSG && tracked->count == 0));
    for (size_t i = 1; i < tracked->count; i++) {
        REQUIRE(strcmp(tracked->sorted[i - 1], tracked->sorted[i]) <= 0);
    }
    return error;
}

// The search must say what a look at every name does.
static void check_search(const struct git_index *tracked, const char *path) {
    size_t size = strlen(path);
    bool itself = false;
    bool below = false;
    for (size_t i = 0; i < tracked->count; i++) {
        if (strncmp(tracked->sorted[i], path, size) == 0) {
            itself |= tracked->sorted[i][size] == '\0';
            below |= tracked->sorted[i][size] == '/';
        }
    }
    REQUIRE(git_index_has(tracked, path, false) == itself);
    REQUIRE(git_index_has(tracked, path, true) == (itself || below));
}

static void check_prefix(const struct git_index *whole, bool sha256, const char *prefix) {
    struct git_index part;
    REQUIRE(read_index(&part, sha256, prefix) == 0);
    size_t size = strlen(prefix);
    size_t count = 0;
    for (size_t i = 0; i < whole->count; i++) {
        const char *name = whole->sorted[i];
        if (strncmp(name, prefix, size) == 0 && name[size]) {
            REQUIRE(count < part.count && strcmp(part.sorted[count++], name) == 0);
        }
    }
    REQUIRE(count == part.count);
    git_index_free(&part);
}

static void check_as_index(bool sha256) {
    struct git_index tracked;
    read_index(&tracked, sha256, "");
    check_search(&tracked, "absent");
    for (size_t i = 0; i < tracked.count; i += tracked.count / MAX_PROBES + 1) {
        check_search(&tracked, tracked.sorted[i]);
        char *start = strndup(tracked.sorted[i], strcspn(tracked.sorted[i], "/") + 1);
        if (i == 0) {
            check_prefix(&tracked, sha256, start);
        }
        start[strlen(start) - 1] = '\0';
        check_search(&tracked, start);
        free(start);
    }
    git_index_free(&tracked);
}

struct index_form {
    unsigned version;
    size_t hash_size;
};

// Big-endian, with zeros before it to any size.
static void put_number(struct buffer *out, uint64_t number, size_t size) {
    char *room = buffer_reserve(out, size);
    REQUIRE(room);
    memset(room, 0, size);
    out->size += size;
    for (; number > 0 && size > 0; number >>= 8) {
        room[--size] = (char)number;
    }
}

static void put_varint(struct buffer *out, size_t number, unsigned more) {
    if (number >= 0x80) {
        put_varint(out, (number >> 7) - 1, 0x80);
    }
    put_number(out, (number & 0x7f) | more, 1);
}

static void put_entry(struct buffer *out, struct index_form form, const char *path,
                      const char *before) {
    size_t start = out->size;
    size_t size = strlen(path);
    bool extended = form.version > 2 && size % 3 == 0;
    put_number(out, UINT64_MAX, 40 + form.hash_size);
    put_number(out, (extended ? 0x4000 : 0) | (size < 0xfff ? size : 0xfff), 2);
    put_number(out, 0x2000, extended ? 2 : 0);
    size_t common = 0;
    if (form.version == 4) {
        while (path[common] && path[common] == before[common]) {
            common++;
        }
        put_varint(out, strlen(before) - common, 0);
    }
    buffer_append(out, path + common, size - common + 1);
    put_number(out, 0, form.version == 4 ? 0 : (start - out->size) % 8);
}

static void put_entries(struct buffer *out, struct index_form form, const char *const *paths,
                        size_t count) {
    buffer_append_text(out, "DIRC");
    put_number(out, form.version, 4);
    put_number(out, count, 4);
    for (size_t i = 0; i < count; i++) {
        put_entry(out, form, paths[i], i > 0 ? paths[i - 1] : "");
    }
}

static bool is_run(uint64_t word) {
    return word == 0 || word == UINT64_MAX;
}

static void put_bitmap(struct buffer *out, const uint64_t *words, size_t count) {
    struct buffer packed = {0};
    for (size_t at = 0; at < count;) {
        size_t start = at;
        while (at < count && is_run(words[at]) && words[at] == words[start]) {
            at++;
        }
        size_t plain = at;
        while (at < count && !is_run(words[at])) {
            at++;
        }
        put_number(&packed, (at - plain) << 33 | (plain - start) << 1 | (words[start] & 1), 8);
        for (; plain < at; plain++) {
            put_number(&packed, words[plain], 8);
        }
    }
    put_number(out, 64 * count, 4);
    put_number(out, packed.size / 8, 4);
    buffer_append(out, packed.size ? packed.data : "", packed.size);
    put_number(out, 0, 4);
    buffer_free(&packed);
}

static void put_link(struct buffer *out, struct index_form form, const uint64_t *deleted) {
    struct buffer link = {0};
    put_number(&link, 0xab01, form.hash_size);
    put_bitmap(&link, deleted, MAX_PATHS / 64);
    put_bitmap(&link, NULL, 0);
    buffer_append_text(out, "link");
    put_number(out, link.size, 4);
    buffer_append(out, link.data, link.size);
    buffer_free(&link);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void require_paths(bool sha256, const char **paths, size_t count) {
    struct git_index tracked;
    REQUIRE(read_index(&tracked, sha256, "") == 0 && tracked.count == count);
    qsort(paths, count, sizeof(*paths), compare_paths);
    for (size_t i = 0; i < count; i++) {
        REQUIRE(strcmp(tracked.sorted[i], paths[i]) == 0);
    }
    git_index_free(&tracked);
}

// The first `shared_count` paths go in a shared index, and those of odd length are deleted there.
static void check_round_trip(struct index_form form, const char *const *paths, size_t count,
                             size_t shared_count) {
    bool sha256 = form.hash_size == 32;
    uint64_t deleted[MAX_PATHS / 64] = {0};
    const char *kept[MAX_PATHS];
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < shared_count && strlen(paths[i]) % 2) {
            deleted[i / 64] |= (uint64_t)1 << i % 64;
        } else {
            kept[kept_count++] = paths[i];
        }
    }
    struct buffer shared = {0};
    put_entries(&shared, form, paths, shared_count);
    put_number(&shared, 0, form.hash_size);
    struct buffer index = {0};
    put_entries(&index, form, paths + shared_count, count - shared_count);
    size_t entries_end = index.size;
    buffer_append(&index, "TREE\0\0\0\4link", 12);
    if (shared_count > 0) {
        put_link(&index, form, deleted);
    }
    put_number(&index, 0, form.hash_size);

    struct git_index tracked;
    memory_files_clear();
    memory_files_put(".git/index", index.data, entries_end - 1);
    REQUIRE(read_index(&tracked, sha256, "") == -EBADMSG);
    memory_files_put(".git/index", index.data, index.size);
    REQUIRE(shared_count == 0 || read_index(&tracked, sha256, "") == -EBADMSG);

    char name[96];
    snprintf(name, sizeof(name), ".git/sharedindex.%0*x", 2 * (int)form.hash_size, 0xab01);
    memory_files_put(name, shared.data, shared.size);
    require_paths(sha256, kept, kept_count);
    memory_files_clear();
    buffer_free(&index);
    buffer_free(&shared);
}

static void check_as_paths(const char *data, size_t size) {
    char *text = strndup(data, size);
    const char *paths[MAX_PATHS];
    size_t count = 0;
    for (char *rest = text, *line; count < MAX_PATHS && (line = strsep(&rest, "\n"));) {
        if (*line) {
            paths[count++] = line;
        }
    }
    struct index_form form = {2 + size % 3, size % 2 ? 32 : 20};
    check_round_trip(form, paths, count, 0);
    check_round_trip(form, paths, count, count - count / 8);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *shared = size > 4 ? memmem(data + 4, size - 4, "DIRC", 4) : NULL;
    memory_files_clear();
    memory_files_put(".git/index", data, shared ? (size_t)(shared - data) : size);
    if (shared) {
        memory_files_put(".git/sharedindex.*", shared, (size_t)(data + size - shared));
    }
    check_as_index(false);
    check_as_index(true);
    check_as_paths((const char *)data, size);
    return 0;
}
