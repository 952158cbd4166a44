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
    bool has_pax, has_size;
    bool is_odd; // libarchive is to read the member.
    uint64_t size;
};

#define TWO_SIZES "it gives this member two sizes, of which the pax header's is taken"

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

// A text must not be empty. It may be given twice, if it is the same.
static bool set_text(struct ordinary_member *read, struct buffer *text, const char *bytes,
                     size_t size) {
    if (text->size > 0 && (text->size != size || memcmp(text->data, bytes, size) != 0)) {
        read->contradiction = text == &read->name ? "it gives this member another name too"
                                                  : "it gives this link two targets";
    }
    return text->size == 0 && size > 0 && size <= ORDINARY_MAX_TEXT &&
           buffer_append(text, bytes, size);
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
        "NODETAR.",       "APK-TOOLS.",
        "MSWINDOWS.",     "RHT.security.",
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
    bool is_negative = *record->value == '-';
    const char *next = number_scan(record->value + is_negative, &seconds);
    if (next && *next == '.') {
        next++;
        for (int64_t unit = NS_PER_SECOND; *next >= '0' && *next <= '9'; next++) {
            fraction += (*next - '0') * (unit /= 10);
        }
    }
    if (next != record->end || seconds > INT64_MAX) {
        return false;
    }
    *ns = is_negative ? clock_join(-(int64_t)seconds, -fraction)
                      : clock_join((int64_t)seconds, fraction);
    return true;
}

static bool apply_record(struct ordinary_member *read, struct overrides *overrides,
                         const struct pax_record *record) {
    size_t size = (size_t)(record->end - record->value);
    if (key_starts_with(record, "mtime=")) {
        return read->has_pax_time = read_time(record, &read->pax_time_ns);
    }
    if (key_starts_with(record, "size=")) {
        uint64_t earlier = overrides->size;
        bool is_number = number_scan(record->value, &overrides->size) == record->end;
        read->contradiction =
            overrides->has_size && earlier != overrides->size ? TWO_SIZES : read->contradiction;
        overrides->has_size = true;
        return is_number && overrides->size < INT64_MAX / 16;
    }
    bool is_path = key_starts_with(record, "path=");
    if (is_path || key_starts_with(record, "linkpath=")) {
        return !memchr(record->value, '\0', size) &&
               set_text(read, is_path ? &read->name : &read->target, record->value, size);
    }
    return changes_nothing(record);
}

// A time that is empty takes the earlier one back.
static bool apply_global_record(struct ordinary_member *read, const struct pax_record *record) {
    if (key_starts_with(record, "mtime=")) {
        read->has_global_time = read_time(record, &read->global_time_ns);
        read->has_pax_time = read->has_global_time;
        read->pax_time_ns = read->global_time_ns;
        return true;
    }
    if (key_starts_with(record, "path=") || key_starts_with(record, "size=")) {
        read->contradiction =
            "a header gives one name or size to all members from here on, and is ignored";
    }
    return changes_nothing(record);
}

// Each record is "LENGTH KEY=VALUE\n". Global ones are for all later members too.
static bool read_pax(struct ordinary_member *read, struct overrides *overrides, bool is_global,
                     const char *text, size_t size) {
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
        overrides->is_odd |= !(is_global ? apply_global_record(read, &record)
                                         : apply_record(read, overrides, &record));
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
        return set_text(read, type == 'L' ? &read->name : &read->target, text, strnlen(text, size));
    }
    overrides->is_odd |= overrides->has_pax;
    overrides->has_pax |= type == 'x';
    return read_pax(read, overrides, type == 'g', text, size);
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

static void note_contradiction(struct ordinary_member *read, const struct overrides *overrides,
                               const struct tar_block *block, uint64_t size) {
    uint32_t type = file_type_of(block->type);
    // Where the size does not fit its field, writers put anything there.
    if (overrides->has_size && size > 0 && size != overrides->size &&
        overrides->size <= TAR_OCTAL_MAX) {
        read->contradiction = TWO_SIZES;
    } else if (type && type != S_IFREG && type != S_IFDIR && (size > 0 || overrides->size > 0)) {
        read->contradiction = "it gives this link or special file a size, which is ignored";
    }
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
    bool ends_in_slash = read->name.size > 0 && read->name.data[read->name.size - 1] == '/';
    note_contradiction(read, overrides, block, size);
    // With content, such a file is refused by name. libarchive would take it for a directory.
    if (overrides->is_odd || !type || (has_content && (type != S_IFREG || is_link)) ||
        read->name.failed || read->name.size == 0 ||
        (type == S_IFREG && ends_in_slash && size == 0) ||
        !read_octal(block->mode, sizeof(block->mode), &mode) ||
        !read_octal(block->mtime, sizeof(block->mtime), &seconds) ||
        (is_link && (!block->link[0] || read->target.failed || mode > 07777))) {
        return false;
    }
    read->link = is_link ? tar_member_name(read->target.data) : NULL;
    read->member = (struct member){
        .name = tar_member_name(read->name.data),
        .size = overrides->has_size ? overrides->size : size,
        .mtime_ns = read->has_pax_time ? read->pax_time_ns : clock_join((int64_t)seconds, 0),
        .mode = type | (mode & 07777),
    };
    return true;
}

size_t ordinary_member_read(struct ordinary_member *read, const void *bytes, size_t size) {
    const struct tar_block *blocks = bytes;
    size_t count = size / TAR_BLOCK_SIZE;
    struct overrides overrides = {0};
    buffer_truncate(&read->name, 0);
    buffer_truncate(&read->target, 0);
    read->has_pax_time = read->has_global_time;
    read->pax_time_ns = read->global_time_ns;
    read->contradiction = NULL;
    read->headers_size = 0;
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
        read->headers_size = (at + 1) * (uint64_t)TAR_BLOCK_SIZE;
        if (at < count) {
            bool is_ordinary =
                read_extension(read, &overrides, block->type, (const char *)(block + 1), length);
            overrides.is_odd |= !is_ordinary;
        }
    }
    return 0;
}

void ordinary_member_free(struct ordinary_member *read) {
    buffer_free(&read->name);
    buffer_free(&read->target);
}
