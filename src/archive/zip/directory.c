// The offsets here are those of PKWARE's APPNOTE.TXT, section 4.

#include "archive/zip/directory.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "archive/bytes.h"
#include "archive/tar/header.h"
#include "base/clock.h"

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    ENTRY_SIZE = 46,
    LOCAL_HEADER_SIZE = 30,
    TAIL_SIZE = END64_SIZE + LOCATOR_SIZE + END_SIZE + UINT16_MAX,
    READ_SIZE = 256 << 10, // More than any entry, with its three fields of up to 64 KiB.

    HOST_DOS = 0,
    HOST_UNIX = 3,
    HOST_MACOS = 19,

    EXTRA_ZIP64 = 0x0001,
    EXTRA_TIMES = 0x5455,
    EXTRA_UNICODE_NAME = 0x7075,
};

// A comment follows the end record and may hold its magic, so one that ends the file is preferred.
static const uint8_t *find_end_record(const uint8_t *tail, size_t size) {
    const uint8_t *last = NULL;
    for (size_t after = END_SIZE; after <= size; after++) {
        const uint8_t *record = tail + size - after;
        if (memcmp(record, "PK\5\6", 4) == 0) {
            size_t comment_size = bytes_load(record + 20, 2);
            if (END_SIZE + comment_size == after) {
                return record;
            }
            last = last || END_SIZE + comment_size > after ? last : record;
        }
    }
    return last;
}

// A zip may follow a program that extracts it. If what it follows is the start of a zip, though, it
// is a stored member of that one, whose own directory has been cut off.
static int check_prefix(struct archive_input *input) {
    char magic[4];
    int error = archive_input_read_all(input, magic, sizeof(magic), 0);
    return error || memcmp(magic, "PK\3\4", sizeof(magic)) != 0 ? error : -ENODATA;
}

int zip_directory_open(struct zip_directory *directory, struct archive_input *input) {
    *directory = (struct zip_directory){.buffered = buffered_reader_on(input, READ_SIZE)};
    struct buffered_reader *buffered = &directory->buffered;
    size_t tail_size = MIN(input->size, TAIL_SIZE);
    buffered_reader_seek(buffered, input->size - tail_size);
    buffered->end = input->size;
    int error = buffered_reader_need(buffered, tail_size);
    const uint8_t *record = error ? NULL : find_end_record(buffered->data, tail_size);
    if (!record) {
        return error ? error : -ENODATA;
    }

    uint64_t disk = bytes_load(record + 4, 2);
    uint64_t size = bytes_load(record + 12, 4);
    uint64_t offset = bytes_load(record + 16, 4);
    directory->expected = bytes_load(record + 10, 2);
    if (record - buffered->data >= END64_SIZE + LOCATOR_SIZE &&
        memcmp(record - LOCATOR_SIZE, "PK\6\7", 4) == 0 &&
        memcmp(record - LOCATOR_SIZE - END64_SIZE, "PK\6\6", 4) == 0) {
        record -= LOCATOR_SIZE + END64_SIZE;
        disk = bytes_load(record + 16, 4);
        size = bytes_load(record + 40, 8);
        offset = bytes_load(record + 48, 8);
        directory->expected = bytes_load(record + 32, 8);
        directory->is_zip64 = true;
    }
    uint64_t end = buffered->offset + (uint64_t)(record - buffered->data);
    if (disk != 0) {
        return -ENOTSUP;
    }
    if (size > end || offset > end - size) {
        return -EBADMSG;
    }
    directory->start = end - size;
    directory->shift = directory->start - offset;
    directory->room_left = offset;
    buffered_reader_seek(buffered, directory->start);
    buffered->end = end;
    return directory->shift > 0 ? check_prefix(input) : 0;
}

void zip_directory_free(struct zip_directory *directory) {
    buffered_reader_free(&directory->buffered);
    buffer_free(&directory->name);
}

// A DOS time has no zone. It is taken as UTC, so that every reader sees the same.
static int64_t dos_time_ns(unsigned date, unsigned time) {
    struct tm fields = {
        .tm_year = (int)(date >> 9) + 80,
        .tm_mon = (int)(date >> 5 & 15) - 1,
        .tm_mday = (int)(date & 31),
        .tm_hour = (int)(time >> 11),
        .tm_min = (int)(time >> 5 & 63),
        .tm_sec = (int)(time & 31) * 2,
    };
    return clock_join(timegm(&fields), 0);
}

// Each number that did not fit in 32 bits follows here, in this order.
static void read_zip64(struct zip_entry *entry, const uint8_t *data, size_t size) {
    uint64_t *numbers[] = {&entry->member.size, &entry->stored_size, &entry->offset};
    for (size_t i = 0, at = 0; i < 3 && at + 8 <= size; i++) {
        if (*numbers[i] == UINT32_MAX) {
            *numbers[i] = bytes_load(data + at, 8);
            at += 8;
        }
    }
}

// Returns whether the fields gave a time.
static bool read_extra_fields(struct zip_entry *entry, struct buffer *name, const uint8_t *at,
                              const uint8_t *end) {
    bool has_time = false;
    for (size_t size = 0; end - at >= 4; at += 4 + size) {
        uint64_t kind = bytes_load(at, 2);
        const uint8_t *data = at + 4;
        size = MIN(bytes_load(at + 2, 2), (size_t)(end - data));
        if (kind == EXTRA_ZIP64) {
            read_zip64(entry, data, size);
        } else if (kind == EXTRA_TIMES && size >= 5 && data[0] & 1) {
            entry->member.mtime_ns = clock_join((int64_t)bytes_load(data + 1, 4), 0);
            has_time = true;
        } else if (kind == EXTRA_UNICODE_NAME && size > 5 && data[0] == 1 &&
                   bytes_load(data + 1, 4) == entry->name_crc) {
            buffer_truncate(name, 0);
            buffer_append(name, data + 5, size - 5);
        }
    }
    return has_time;
}

static uint32_t mode_of(const struct zip_entry *entry, const struct buffer *name, unsigned host,
                        uint32_t attributes) {
    uint32_t mode = host == HOST_UNIX || host == HOST_MACOS ? attributes >> 16 : 0;
    if (name->size > 0 && name->data[name->size - 1] == '/' && entry->member.size == 0) {
        return S_IFDIR;
    }
    // `zip -` marks its input as a FIFO. Whatever has content is a file, except for a link.
    if (!(mode & S_IFMT) || (entry->member.size > 0 && !S_ISLNK(mode))) {
        return S_IFREG | (mode ? mode & 07777 : 0644);
    }
    return mode;
}

static int parse_entry(struct zip_directory *directory, struct zip_entry *entry) {
    const uint8_t *fixed = directory->buffered.data;
    struct buffer *name = &directory->name;
    size_t name_size = bytes_load(fixed + 28, 2);
    const uint8_t *extra = fixed + ENTRY_SIZE + name_size;
    *entry = (struct zip_entry){
        .flags = bytes_load(fixed + 8, 2),
        .method = bytes_load(fixed + 10, 2),
        .crc = bytes_load(fixed + 16, 4),
        .stored_size = bytes_load(fixed + 20, 4),
        .member.size = bytes_load(fixed + 24, 4),
        .offset = bytes_load(fixed + 42, 4),
        .name_crc = crc32_gzip_refl(0, fixed + ENTRY_SIZE, name_size),
    };
    buffer_truncate(name, 0);
    buffer_append(name, fixed + ENTRY_SIZE, name_size);
    if (!read_extra_fields(entry, name, extra, extra + bytes_load(fixed + 30, 2))) {
        entry->member.mtime_ns = dos_time_ns(bytes_load(fixed + 14, 2), bytes_load(fixed + 12, 2));
    }
    if (name->failed) {
        return -ENOMEM;
    }
    // Beside a slash, a backslash is more likely half of a Shift-JIS character.
    bool uses_backslash = fixed[5] == HOST_DOS && !strchr(name->data, '/');
    for (char *at = name->data; uses_backslash && (at = strchr(at, '\\'));) {
        *at = '/'; // Some Windows tools write their own separator.
    }
    entry->member.name = tar_member_name(name->data);
    entry->member.mode = mode_of(entry, name, fixed[5], bytes_load(fixed + 38, 4));

    // Members that share their data could make a small zip decode without end.
    if (strlen(name->data) != name->size || entry->offset > directory->start - directory->shift ||
        entry->stored_size > directory->room_left ||
        directory->room_left - entry->stored_size < LOCAL_HEADER_SIZE) {
        return -EBADMSG;
    }
    directory->room_left -= LOCAL_HEADER_SIZE + entry->stored_size;
    entry->offset += directory->shift;
    return 0;
}

int zip_directory_next(struct zip_directory *directory, struct zip_entry *entry) {
    struct buffered_reader *buffered = &directory->buffered;
    if (buffered->offset == buffered->end) {
        // Without zip64 the count has 16 bits, and writers let it wrap or stop at the top.
        bool agrees = directory->is_zip64
                          ? directory->count == directory->expected
                          : (uint16_t)directory->count == directory->expected ||
                                MIN(directory->count, UINT16_MAX) == directory->expected;
        return agrees ? 0 : -EBADMSG;
    }
    int error = buffered_reader_need(buffered, ENTRY_SIZE);
    if (error || memcmp(buffered->data, "PK\1\2", 4) != 0) {
        return error && error != -ENODATA ? error : -EBADMSG;
    }
    size_t size = ENTRY_SIZE + bytes_load(buffered->data + 28, 2) +
                  bytes_load(buffered->data + 30, 2) + bytes_load(buffered->data + 32, 2);
    if (size > buffered->end - buffered->offset) {
        return -EBADMSG;
    }
    if ((error = buffered_reader_need(buffered, size)) || (error = parse_entry(directory, entry))) {
        return error;
    }
    buffered_reader_skip(buffered, size);
    directory->count++;
    return 1;
}
