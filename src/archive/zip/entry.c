#include "archive/zip/entry.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>

#include "archive/bytes.h"
#include "archive/tar/header.h"
#include "base/clock.h"
#include "base/escape.h"

enum {
    HOST_UNIX = 3,
    HOST_MACOS = 19,
    // DOS, OS/2, NTFS by PKWARE's number and by Info-ZIP's, and VFAT.
    WINDOWS_HOSTS = 1 << 0 | 1 << 6 | 1 << 10 | 1 << 11 | 1 << 14,
    DOS_DIRECTORY = 0x10,

    EXTRA_ZIP64 = 0x0001,
    EXTRA_NTFS = 0x000a,
    EXTRA_PKWARE_UNIX = 0x000d,
    EXTRA_TIMES = 0x5455,
    EXTRA_OLD_UNIX = 0x5855,
    EXTRA_UNICODE_NAME = 0x7075,
};

#define SECONDS_FROM_1601_TO_1970 INT64_C(11644473600)

// Of several times, the one that comes last here is taken.
enum time_source {
    TIME_OF_DOS,
    TIME_OF_OLD_UNIX,
    TIME_OF_NTFS,
    TIME_OF_TIMES,
};

struct entry_parser {
    struct zip_entry *entry;
    const uint8_t *record;
    struct buffer *name;
    enum time_source time_source;
};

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

// The 32 bits are signed, but writers use them for times after 2038 too. The DOS year tells which.
static int64_t unix_time_ns(const struct entry_parser *parser, const uint8_t *field) {
    bool is_late = 1980 + (bytes_load(parser->record + 14, 2) >> 9) >= 2038;
    uint32_t seconds = bytes_load(field, 4);
    return clock_join(is_late ? (int64_t)seconds : (int32_t)seconds, 0);
}

static void offer_time(struct entry_parser *parser, enum time_source source, int64_t ns) {
    if (source >= parser->time_source) {
        parser->time_source = source;
        parser->entry->member.mtime_ns = ns;
    }
}

// After four unused bytes come attributes, of which number 1 has three times in steps of 100 ns.
static void read_ntfs(struct entry_parser *parser, const uint8_t *data, size_t size) {
    for (size_t at = 4; at + 12 <= size; at += 4 + bytes_load(data + at + 2, 2)) {
        uint64_t steps = bytes_load(data + at + 4, 8);
        if (bytes_load(data + at, 2) == 1 && steps != 0) {
            offer_time(parser, TIME_OF_NTFS,
                       clock_join((int64_t)(steps / 10000000) - SECONDS_FROM_1601_TO_1970,
                                  (int64_t)(steps % 10000000) * 100));
        }
    }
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

// It is there to spell what the stored name cannot, so one in plain ASCII should be the same.
static void read_unicode_name(struct entry_parser *parser, const uint8_t *text, size_t size) {
    struct buffer *name = parser->name;
    bool is_ascii = true;
    for (size_t i = 0; i < size; i++) {
        is_ascii &= text[i] < 0x80;
    }
    if (is_ascii && (size != name->size || memcmp(text, name->data, size) != 0)) {
        parser->entry->contradiction = "it gives this member another name too";
    }
    buffer_truncate(name, 0);
    buffer_append(name, text, size);
}

static void read_extra_fields(struct entry_parser *parser, const uint8_t *at, const uint8_t *end) {
    for (size_t size = 0; end - at >= 4; at += 4 + size) {
        uint64_t kind = bytes_load(at, 2);
        const uint8_t *data = at + 4;
        size = MIN(bytes_load(at + 2, 2), (size_t)(end - data));
        if (kind == EXTRA_ZIP64) {
            read_zip64(parser->entry, data, size);
        } else if (kind == EXTRA_TIMES && size >= 5 && data[0] & 1) {
            offer_time(parser, TIME_OF_TIMES, unix_time_ns(parser, data + 1));
        } else if ((kind == EXTRA_OLD_UNIX || kind == EXTRA_PKWARE_UNIX) && size >= 8) {
            offer_time(parser, TIME_OF_OLD_UNIX, unix_time_ns(parser, data + 4));
        } else if (kind == EXTRA_NTFS) {
            read_ntfs(parser, data, size);
        } else if (kind == EXTRA_UNICODE_NAME && size > 5 && data[0] == 1 &&
                   bytes_load(data + 1, 4) == parser->entry->name_crc) {
            read_unicode_name(parser, data + 5, size - 5);
        }
    }
}

static bool is_utf8(const struct buffer *name) {
    size_t at = 0;
    for (size_t length;
         at < name->size && (length = escape_utf8_length(name->data + at, name->size - at));) {
        at += length;
    }
    return at == name->size;
}

// The length of the Shift-JIS character at `at`, or 0. No character is 82 5C, which is "é\\" in
// DOS.
static size_t shift_jis_length(const uint8_t *at) {
    if (at[0] < 0x80 || (at[0] >= 0xa1 && at[0] <= 0xdf)) {
        return 1;
    }
    bool is_first = (at[0] >= 0x81 && at[0] <= 0x9f) || (at[0] >= 0xe0 && at[0] <= 0xfc);
    return is_first && at[1] >= 0x40 && at[1] <= 0xfc && !(at[0] == 0x82 && at[1] == '\\') ? 2 : 0;
}

static bool is_shift_jis(const struct buffer *name) {
    size_t at = 0;
    for (size_t length;
         at < name->size && (length = shift_jis_length((uint8_t *)name->data + at));) {
        at += length;
    }
    return at == name->size;
}

// Some Windows tools write their own separator. In Shift-JIS its byte is also the second half of
// many characters. So it is in GBK and Big5, which cannot be told from the encodings of one byte.
// Returns whether one may have been cut in two.
static bool replace_backslashes(struct buffer *name) {
    bool is_unicode = is_utf8(name);
    bool has_pairs = !is_unicode && is_shift_jis(name);
    bool is_guess = false;
    bool may_be_second = false;
    for (uint8_t *at = (uint8_t *)name->data; *at; at += has_pairs ? shift_jis_length(at) : 1) {
        is_guess |= *at == '\\' && may_be_second;
        may_be_second = !is_unicode && !may_be_second && *at > 0x80 &&
                        !(has_pairs && shift_jis_length(at) == 2);
        *at = *at == '\\' ? '/' : *at;
    }
    return is_guess;
}

static uint32_t mode_of(struct zip_entry *entry, const struct buffer *name, unsigned host,
                        uint32_t attributes) {
    uint32_t mode = host == HOST_UNIX || host == HOST_MACOS ? attributes >> 16 : 0;
    bool is_directory = mode & S_IFMT ? S_ISDIR(mode) : attributes & DOS_DIRECTORY;
    bool ends_in_slash = name->size > 0 && name->data[name->size - 1] == '/';
    if ((is_directory || ends_in_slash) && entry->member.size == 0) {
        return S_IFDIR;
    }
    if (is_directory && !ends_in_slash) {
        entry->contradiction = "it marks this member as a directory, but gives it content";
    }
    // `zip -` marks its input as a FIFO. Whatever has content is a file, except for a link.
    if (!(mode & S_IFMT) || (entry->member.size > 0 && !S_ISLNK(mode))) {
        return S_IFREG | (mode ? mode & 07777 : 0644);
    }
    return mode;
}

int zip_entry_parse(struct zip_entry *entry, const uint8_t *record, struct buffer *name) {
    size_t name_size = bytes_load(record + 28, 2);
    const uint8_t *extra = record + ZIP_ENTRY_SIZE + name_size;
    *entry = (struct zip_entry){
        .flags = bytes_load(record + 8, 2),
        .method = bytes_load(record + 10, 2),
        .crc = bytes_load(record + 16, 4),
        .stored_size = bytes_load(record + 20, 4),
        .member.size = bytes_load(record + 24, 4),
        .offset = bytes_load(record + 42, 4),
        .name_crc = crc32_gzip_refl(0, record + ZIP_ENTRY_SIZE, name_size),
    };
    buffer_truncate(name, 0);
    if (!buffer_append(name, record + ZIP_ENTRY_SIZE, name_size)) {
        return -ENOMEM;
    }
    struct entry_parser parser = {entry, record, name, TIME_OF_DOS};
    read_extra_fields(&parser, extra, extra + bytes_load(record + 30, 2));
    if (parser.time_source == TIME_OF_DOS) {
        entry->member.mtime_ns =
            dos_time_ns(bytes_load(record + 14, 2), bytes_load(record + 12, 2));
    }
    if (name->failed) {
        return -ENOMEM;
    }
    // Java gives its zips the host DOS everywhere, so beside a slash a backslash is part of a name.
    unsigned host = record[5];
    if (host < 16 && WINDOWS_HOSTS >> host & 1 && !strchr(name->data, '/') &&
        strchr(name->data, '\\')) {
        entry->is_name_guessed = replace_backslashes(name);
    }
    entry->member.name = tar_member_name(name->data);
    entry->member.mode = mode_of(entry, name, host, bytes_load(record + 38, 4));
    return strlen(name->data) == name->size ? 0 : -EBADMSG;
}
