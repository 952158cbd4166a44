#include "archive/tar/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

const char tar_zeros[TAR_END_SIZE];

static void put_octal(char *field, size_t width, uint64_t number) {
    field[--width] = '\0';
    for (; width > 0; number >>= 3) {
        field[--width] = (char)('0' + (number & 7));
    }
}

unsigned tar_checksum(const struct tar_block *block) {
    const unsigned char *bytes = (const unsigned char *)block;
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof(*block); i++) {
        sum += bytes[i];
    }
    for (size_t i = 0; i < sizeof(block->checksum); i++) {
        sum += ' ' - (unsigned char)block->checksum[i];
    }
    return sum;
}

bool tar_is_header(const void *bytes) {
    const struct tar_block *block = bytes;
    char digits[sizeof(block->checksum) + 1] = {0};
    memcpy(digits, block->checksum, sizeof(block->checksum));
    return strtoul(digits, NULL, 8) == tar_checksum(block);
}

bool tar_has_magic(const void *bytes) {
    const char *magic = (const char *)bytes + offsetof(struct tar_block, magic);
    return memcmp(magic, "ustar\00000", 8) == 0 || memcmp(magic, "ustar  ", 8) == 0;
}

bool tar_is_zeros(const void *bytes, size_t size) {
    const char *first = bytes;
    return size == 0 || (*first == 0 && memcmp(first, first + 1, size - 1) == 0);
}

// Completes a block that has its name and type.
static void append_block(struct buffer *out, struct tar_block *block, uint64_t size, uint32_t mode,
                         uint64_t mtime) {
    put_octal(block->mode, sizeof(block->mode), mode & 07777);
    put_octal(block->uid, sizeof(block->uid), 0);
    put_octal(block->gid, sizeof(block->gid), 0);
    put_octal(block->size, sizeof(block->size), size);
    put_octal(block->mtime, sizeof(block->mtime), mtime);
    memcpy(block->magic, "ustar", sizeof(block->magic));
    block->version[0] = block->version[1] = '0';
    put_octal(block->checksum, sizeof(block->checksum) - 1, tar_checksum(block));
    block->checksum[sizeof(block->checksum) - 1] = ' ';
    buffer_append(out, block, sizeof(*block));
}

// Appends a header whose content describes the next member.
static void append_extension(struct buffer *out, struct tar_block block, const char *content,
                             size_t size) {
    append_block(out, &block, size, 0644, 0);
    buffer_append(out, content, size);
    buffer_append(out, tar_zeros, tar_padding(size));
}

// Writes "LENGTH TEXT\n" and returns LENGTH, which has two digits for all that is written here.
static size_t put_record(char *out, const char *text) {
    size_t length = strlen(text) + 4;
    snprintf(out, length + 1, "%zu %s\n", length, text);
    return length;
}

static void append_pax(struct buffer *out, uint64_t size, int64_t mtime_ns) {
    char text[48];
    char records[2 * sizeof(text)];
    uint64_t magnitude = mtime_ns < 0 ? -(uint64_t)mtime_ns : (uint64_t)mtime_ns;
    snprintf(text, sizeof(text), "mtime=%s%" PRIu64 ".%09" PRIu64, mtime_ns < 0 ? "-" : "",
             magnitude / NS_PER_SECOND, magnitude % NS_PER_SECOND);
    size_t length = put_record(records, text);
    if (size > TAR_OCTAL_MAX) {
        snprintf(text, sizeof(text), "size=%" PRIu64, size);
        length += put_record(records + length, text);
    }
    append_extension(out, (struct tar_block){.name = "././@PaxHeader", .type = 'x'}, records,
                     length);
}

// Stores as much of `path` as fits, and returns whether that is all of it.
static bool put_path(struct tar_block *block, const char *path, size_t length) {
    if (length <= sizeof(block->name)) {
        memcpy(block->name, path, length);
        return true;
    }
    const char *slash = strchr(path + length - sizeof(block->name) - 1, '/');
    if (!slash || slash == path || slash > path + sizeof(block->prefix)) {
        memcpy(block->name, path, sizeof(block->name));
        return false;
    }
    memcpy(block->prefix, path, (size_t)(slash - path));
    memcpy(block->name, slash + 1, length - (size_t)(slash + 1 - path));
    return true;
}

void tar_header_append(struct buffer *out, const char *path, uint64_t size, uint32_t mode,
                       int64_t mtime_ns) {
    int64_t seconds = mtime_ns / NS_PER_SECOND;
    bool time_fits = mtime_ns >= 0 && seconds <= TAR_OCTAL_MAX;
    if (!time_fits || mtime_ns % NS_PER_SECOND != 0 || size > TAR_OCTAL_MAX) {
        append_pax(out, size, mtime_ns);
    }

    // A pax path is UTF-8, which readers convert to their locale or refuse. A GNU one is bytes.
    struct tar_block block = {.type = '0'};
    size_t length = strlen(path);
    if (!put_path(&block, path, length)) {
        append_extension(out, (struct tar_block){.name = "././@LongLink", .type = 'L'}, path,
                         length + 1);
    }
    append_block(out, &block, size > TAR_OCTAL_MAX ? 0 : size, mode,
                 time_fits ? (uint64_t)seconds : 0);
}

size_t tar_padding(uint64_t size) {
    return -size % TAR_BLOCK_SIZE;
}

const char *tar_member_name(const char *path) {
    const char *name = path;
    for (const char *dots = path; (dots = strstr(dots, "../")); dots += 3) {
        if (dots == path || dots[-1] == '/') {
            name = dots + 3;
        }
    }
    while (name[0] == '/' || (name[0] == '.' && name[1] == '/')) {
        name++;
    }
    return name;
}
