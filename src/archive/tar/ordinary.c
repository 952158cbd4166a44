#include "archive/tar/ordinary.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "archive/tar/header.h"
#include "base/clock.h"
#include "base/number.h"

// Where a GNU header has what makes a file sparse, in the place of ustar's prefix.
enum {
    GNU_SPARSE_MAP = 386,
    GNU_REAL_SIZE = 483,
};

// What the headers before a member's own have said of it. A name is in the ordinary_member.
struct overrides {
    bool has_pax, has_size, has_time;
    uint64_t size;
    int64_t mtime_ns;
};

struct pax_record {
    const char *key, *value, *end; // An '=' comes before the value, and a newline after it.
};

// Digits, and then a NUL or a space. The field always ends in one of those.
static bool read_octal(const char *field, size_t width, uint64_t *number) {
    size_t at = 0;
    for (*number = 0; at < width - 1 && (field[at] & ~7) == '0'; at++) {
        *number = *number << 3 | (field[at] & 7);
    }
    return at > 0 && (field[at] == '\0' || field[at] == ' ');
}

static bool is_gnu(const struct tar_block *block) {
    return block->version[0] == ' ';
}

static bool is_sound(const struct tar_block *block) {
    const char *bytes = (const char *)block;
    uint64_t checksum = 0;
    return tar_has_magic(block) &&
           read_octal(block->checksum, sizeof(block->checksum), &checksum) &&
           (block->checksum[7] == ' ' || block->checksum[7] == '\0') &&
           checksum == tar_checksum(block) &&
           !(is_gnu(block) && (bytes[GNU_SPARSE_MAP] || bytes[GNU_REAL_SIZE]));
}

// A text may be given once, and must not be empty.
static bool set_text(struct buffer *text, const char *bytes, size_t size) {
    return text->size == 0 && size > 0 && buffer_append(text, bytes, size);
}

static bool key_starts_with(const struct pax_record *record, const char *start) {
    size_t size = strlen(start);
    return (size_t)(record->value - record->key) >= size && memcmp(record->key, start, size) == 0;
}

static bool changes_nothing(const struct pax_record *record) {
    static const char *const starts[] = {
        "atime=",         "ctime=",
        "uid=",           "gid=",
        "uname=",         "gname=",
        "comment=",       "SCHILY.xattr.",
        "SCHILY.fflags=", "LIBARCHIVE.xattr.",
        "SCHILY.dev=",    "SCHILY.ino=",
        "SCHILY.nlink=",  "LIBARCHIVE.creationtime=",
    };
    for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++) {
        if (key_starts_with(record, starts[i])) {
            return true;
        }
    }
    return false;
}

static bool read_time(const struct pax_record *record, int64_t *ns) {
    uint64_t seconds = 0;
    int64_t fraction = 0;
    const char *next = number_scan(record->value, &seconds);
    if (next && *next == '.') {
        next++;
        for (int64_t unit = NS_PER_SECOND; *next >= '0' && *next <= '9'; next++) {
            fraction += (*next - '0') * (unit /= 10);
        }
    }
    *ns = clock_join((int64_t)seconds, fraction);
    return next == record->end && seconds <= UINT32_MAX;
}

static bool apply_record(struct ordinary_member *read, struct overrides *overrides,
                         const struct pax_record *record) {
    size_t size = (size_t)(record->end - record->value);
    if (key_starts_with(record, "mtime=")) {
        overrides->has_time = true;
        return read_time(record, &overrides->mtime_ns);
    }
    if (key_starts_with(record, "size=")) {
        overrides->has_size = true;
        return number_scan(record->value, &overrides->size) == record->end &&
               overrides->size < INT64_MAX / 16;
    }
    bool is_path = key_starts_with(record, "path=");
    if (is_path || key_starts_with(record, "linkpath=")) {
        return !memchr(record->value, '\0', size) &&
               set_text(is_path ? &read->name : &read->target, record->value, size);
    }
    return changes_nothing(record);
}

// Each record is "LENGTH KEY=VALUE\n". With no `overrides`, they are those of all later members.
static bool read_pax(struct ordinary_member *read, struct overrides *overrides, const char *text,
                     size_t size) {
    if (size == 0 || text[size - 1] != '\n') { // So no scan runs past the end.
        return false;
    }
    for (const char *end = text + size; text < end;) {
        uint64_t length = 0;
        const char *space = number_scan(text, &length);
        if (!space || *space != ' ' || length > (size_t)(end - text) ||
            text + length <= space + 1) {
            return false;
        }
        struct pax_record record = {.key = space + 1, .end = text + length - 1};
        const char *equals = memchr(record.key, '=', (size_t)(record.end - record.key));
        if (!equals || *record.end != '\n' ||
            memchr(record.key, '\0', (size_t)(equals - record.key))) {
            return false;
        }
        record.value = equals + 1;
        if (overrides ? !apply_record(read, overrides, &record)
                      : !key_starts_with(&record, "comment=")) {
            return false;
        }
        text += length;
    }
    return true;
}

// Whether a header of this type describes the next one, with content of its own.
static bool is_extension(char type) {
    return type == 'x' || type == 'g' || type == 'L' || type == 'K';
}

static bool read_extension(struct ordinary_member *read, struct overrides *overrides, char type,
                           const char *text, size_t size) {
    if (type == 'L' || type == 'K') {
        return set_text(type == 'L' ? &read->name : &read->target, text, strnlen(text, size));
    }
    if (overrides->has_pax) {
        return false;
    }
    overrides->has_pax = type == 'x';
    return read_pax(read, type == 'x' ? overrides : NULL, text, size);
}

// Returns 0 for a type that is not ordinary.
static uint32_t file_type_of(char type) {
    switch (type) {
    case '\0':
    case '0':
    case '1':
        return S_IFREG;
    case '2':
        return S_IFLNK;
    case '3':
        return S_IFCHR;
    case '4':
        return S_IFBLK;
    case '5':
        return S_IFDIR;
    case '6':
        return S_IFIFO;
    default:
        return 0;
    }
}

static void read_name(struct buffer *name, const struct tar_block *block) {
    size_t prefix_size = is_gnu(block) ? 0 : strnlen(block->prefix, sizeof(block->prefix));
    if (prefix_size > 0) {
        buffer_append(name, block->prefix, prefix_size);
        buffer_append_text(name, block->prefix[prefix_size - 1] == '/' ? "" : "/");
    }
    buffer_append(name, block->name, strnlen(block->name, sizeof(block->name)));
}

static bool read_member(struct ordinary_member *read, const struct overrides *overrides,
                        const struct tar_block *block, uint64_t size) {
    uint32_t type = file_type_of(block->type);
    bool is_link = block->type == '1';
    uint64_t mode = 0;
    uint64_t seconds = 0;
    if (read->name.size == 0) {
        read_name(&read->name, block);
    }
    if (is_link && read->target.size == 0) {
        buffer_append(&read->target, block->link, strnlen(block->link, sizeof(block->link)));
    }
    bool has_content = size > 0 || overrides->has_size;
    if (!type || (has_content && (type != S_IFREG || is_link)) || read->name.failed ||
        read->name.size == 0 || (type == S_IFREG && read->name.data[read->name.size - 1] == '/') ||
        !read_octal(block->mode, sizeof(block->mode), &mode) ||
        !read_octal(block->mtime, sizeof(block->mtime), &seconds) ||
        (is_link && (!block->link[0] || read->target.failed || mode > 07777))) {
        return false;
    }
    read->link = is_link ? tar_member_name(read->target.data) : NULL;
    read->member = (struct member){
        .name = tar_member_name(read->name.data),
        .size = overrides->has_size ? overrides->size : size,
        .mtime_ns = overrides->has_time ? overrides->mtime_ns : clock_join((int64_t)seconds, 0),
        .mode = type | (mode & 07777),
    };
    return true;
}

size_t ordinary_member_read(struct ordinary_member *read, const void *bytes, size_t size) {
    const struct tar_block *blocks = bytes;
    size_t count = MIN(size, ORDINARY_HEADERS_SIZE) / TAR_BLOCK_SIZE;
    struct overrides overrides = {0};
    buffer_truncate(&read->name, 0);
    buffer_truncate(&read->target, 0);
    for (size_t at = 0; at < count && is_sound(&blocks[at]);) {
        const struct tar_block *block = &blocks[at++];
        uint64_t length = 0;
        if (!read_octal(block->size, sizeof(block->size), &length)) {
            break;
        }
        if (!is_extension(block->type)) {
            return read_member(read, &overrides, block, length) ? at * TAR_BLOCK_SIZE : 0;
        }
        at += howmany(length, TAR_BLOCK_SIZE);
        if (at >= count ||
            !read_extension(read, &overrides, block->type, (const char *)(block + 1), length)) {
            break;
        }
    }
    return 0;
}

void ordinary_member_free(struct ordinary_member *read) {
    buffer_free(&read->name);
    buffer_free(&read->target);
}
