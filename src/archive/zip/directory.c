#include "archive/zip/directory.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "archive/bytes.h"

#define WRAP (UINT64_C(1) << 32)

enum {
    END_SIZE = 22,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    MIN_DESCRIPTOR_SIZE = 12,
    MAX_DESCRIPTOR_SIZE = 24,
    MAX_USUAL_GAP = 64,
    TAIL_SIZE = END64_SIZE + LOCATOR_SIZE + END_SIZE + UINT16_MAX,
    READ_SIZE = 256 << 10, // More than any entry, with its three fields of up to 64 KiB.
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

// Whether a field of the old end record has zip64's value, or else says that it does not fit.
static bool agrees(const uint8_t *field, size_t width, uint64_t value) {
    uint64_t most = (UINT64_C(1) << 8 * width) - 1;
    return bytes_load(field, width) == most || bytes_load(field, width) == (value & most);
}

// Whether the record ends a zip that is a stored member of another, whose own end has been cut off.
static bool is_inside_another(const uint8_t *record, const uint8_t *end) {
    const uint8_t *after = record + END_SIZE + bytes_load(record + 20, 2);
    return end - after >= 4 &&
           (memcmp(after, "PK\3\4", 4) == 0 || memcmp(after, "PK\7\10", 4) == 0 ||
            memcmp(after, "PK\1\2", 4) == 0);
}

static void go_to_first(struct zip_directory *directory) {
    buffered_reader_seek(&directory->buffered, directory->start);
    directory->room_left = directory->start - directory->shift;
    directory->last_end = directory->shift;
    directory->count = 0;
    directory->is_in_order = true;
}

// The offsets can be told from their low bits only if the sizes add up.
static int check_wrapping(struct zip_directory *directory) {
    struct zip_entry entry;
    int result = 0;
    directory->wraps = true;
    directory->shift = 0;
    go_to_first(directory);
    while ((result = zip_directory_next(directory, &entry)) > 0) {
    }
    bool adds_up = directory->start < directory->last_end + WRAP / 2;
    go_to_first(directory);
    return !adds_up && (result == 0 || result == -ENOENT) ? -EOVERFLOW
           : result == -ENOENT                            ? 0
                                                          : result;
}

// A zip may follow a program that extracts it. If what it follows is the start of a zip, though, it
// is a stored member of that one, or else its offsets have wrapped.
static int check_prefix(struct zip_directory *directory, const char *magic) {
    if (directory->shift == 0 || memcmp(magic, "PK\3\4", 4) != 0) {
        return 0;
    }
    return directory->shift % WRAP == 0 ? check_wrapping(directory) : -ENODATA;
}

// `record` is the end record, in the bytes at hand.
static int read_end(struct zip_directory *directory, const uint8_t *record) {
    struct buffered_reader *buffered = &directory->buffered;
    uint64_t disk = bytes_load(record + 4, 2);
    uint64_t size = bytes_load(record + 12, 4);
    uint64_t offset = bytes_load(record + 16, 4);
    bool is_sound = true;
    directory->expected = bytes_load(record + 10, 2);
    if (record - buffered->data >= END64_SIZE + LOCATOR_SIZE &&
        memcmp(record - LOCATOR_SIZE, "PK\6\7", 4) == 0 &&
        memcmp(record - LOCATOR_SIZE - END64_SIZE, "PK\6\6", 4) == 0) {
        const uint8_t *old = record;
        record -= LOCATOR_SIZE + END64_SIZE;
        disk = bytes_load(record + 16, 4);
        size = bytes_load(record + 40, 8);
        offset = bytes_load(record + 48, 8);
        directory->expected = bytes_load(record + 32, 8);
        directory->is_zip64 = true;
        is_sound = agrees(old + 10, 2, directory->expected) && agrees(old + 12, 4, size) &&
                   agrees(old + 16, 4, offset);
    }
    uint64_t end = buffered->offset + (uint64_t)(record - buffered->data);
    if (disk != 0) {
        return -ENOTSUP;
    }
    if (!is_sound || size > end || offset > end - size) {
        return -EBADMSG;
    }
    directory->start = end - size;
    directory->shift = directory->start - offset;
    go_to_first(directory);
    buffered->end = end;
    return 0;
}

int zip_directory_open(struct zip_directory *directory, struct archive_input *input) {
    *directory = (struct zip_directory){.buffered = buffered_reader_on(input, READ_SIZE)};
    struct buffered_reader *buffered = &directory->buffered;
    size_t tail_size = MIN(input->size, TAIL_SIZE);
    buffered_reader_seek(buffered, input->size - tail_size);
    buffered->end = input->size;
    int error = buffered_reader_need(buffered, tail_size);
    if (error) {
        return error;
    }
    const uint8_t *record = find_end_record(buffered->data, tail_size);
    bool is_own = record && !is_inside_another(record, buffered->data + tail_size);
    directory->ends_file =
        record && record + END_SIZE + bytes_load(record + 20, 2) == buffered->data + tail_size;
    if (is_own && ((error = read_end(directory, record)) || directory->shift == 0)) {
        return error;
    }
    char magic[4];
    if ((error = archive_input_read_all(input, magic, sizeof(magic), 0))) {
        return error;
    }
    return is_own                             ? check_prefix(directory, magic)
           : memcmp(magic, "PK\7\10", 4) == 0 ? -ENOTSUP
                                              : -ENODATA;
}

void zip_directory_free(struct zip_directory *directory) {
    buffered_reader_free(&directory->buffered);
    buffer_free(&directory->name);
}

// Looks for a local header between the last member and `next`. Few zips leave room for one there,
// and only they pay for this. A header with no name is padding. Some writers give every member the
// same few bytes of extra fields, so a small gap of the size that held only those is not read
// again.
static int search_gap(struct zip_directory *directory, uint64_t next) {
    struct archive_input *input = directory->buffered.from;
    uint8_t bytes[MAX_DESCRIPTOR_SIZE + ZIP_LOCAL_HEADER_SIZE];
    uint64_t at = directory->shift;
    uint64_t gap = next > directory->last_end ? next - directory->last_end : 0;
    if (!directory->is_in_order || directory->has_unlisted || gap <= ZIP_LOCAL_HEADER_SIZE ||
        gap == directory->usual_gap) {
        return 0;
    }
    if (directory->count > 0) {
        int error =
            archive_input_read_all(input, bytes, ZIP_LOCAL_HEADER_SIZE, directory->last_offset);
        if (error) {
            return error;
        }
        at = directory->last_offset + ZIP_LOCAL_HEADER_SIZE + bytes_load(bytes + 26, 2) +
             bytes_load(bytes + 28, 2) + directory->last_stored_size;
    }
    size_t size = at < next ? MIN(next - at, sizeof(bytes)) : 0;
    if (size < ZIP_LOCAL_HEADER_SIZE) {
        directory->usual_gap = gap <= MAX_USUAL_GAP ? gap : 0;
        return 0;
    }
    int error = archive_input_read_all(input, bytes, size, at);
    for (size_t i = 0; !error && i + ZIP_LOCAL_HEADER_SIZE <= size; i += 4) {
        directory->has_unlisted |=
            memcmp(bytes + i, "PK\3\4", 4) == 0 && bytes_load(bytes + i + 26, 2) > 0;
    }
    return error;
}

// Makes the entry's offset one in the file. `record` is the entry as it is stored.
static int place_entry(struct zip_directory *directory, struct zip_entry *entry,
                       const uint8_t *record) {
    uint64_t least =
        directory->count > 0 ? directory->last_offset + directory->last_stored_size : 0;
    if (directory->wraps) {
        entry->offset = least + (uint32_t)(entry->offset - least);
    }
    // Members that share their data could make a small zip decode without end.
    if (entry->offset > directory->start - directory->shift ||
        entry->stored_size > directory->room_left ||
        directory->room_left - entry->stored_size < ZIP_LOCAL_HEADER_SIZE) {
        return -EBADMSG;
    }
    directory->room_left -= ZIP_LOCAL_HEADER_SIZE + entry->stored_size;
    entry->offset += directory->shift;
    directory->is_in_order &= entry->offset >= least;
    int error = search_gap(directory, entry->offset);
    directory->last_offset = entry->offset;
    directory->last_stored_size = entry->stored_size;
    directory->last_end = entry->offset + ZIP_LOCAL_HEADER_SIZE + bytes_load(record + 28, 2) +
                          entry->stored_size +
                          (entry->flags & ZIP_HAS_DESCRIPTOR ? MIN_DESCRIPTOR_SIZE : 0);
    return error;
}

static int check_end(struct zip_directory *directory) {
    // Without zip64 the count has 16 bits, and writers let it wrap or stop at the top.
    bool is_right = directory->is_zip64
                        ? directory->count == directory->expected
                        : (uint16_t)directory->count == directory->expected ||
                              MIN(directory->count, UINT16_MAX) == directory->expected;
    int error = is_right ? search_gap(directory, directory->start) : -EBADMSG;
    return !error && directory->is_in_order && directory->has_unlisted ? -ENOENT : error;
}

int zip_directory_next(struct zip_directory *directory, struct zip_entry *entry) {
    struct buffered_reader *buffered = &directory->buffered;
    if (buffered->offset == buffered->end) {
        return check_end(directory);
    }
    int error = buffered_reader_need(buffered, ZIP_ENTRY_SIZE);
    if (error || memcmp(buffered->data, "PK\1\2", 4) != 0) {
        return error && error != -ENODATA ? error : -EBADMSG;
    }
    size_t size = ZIP_ENTRY_SIZE + bytes_load(buffered->data + 28, 2) +
                  bytes_load(buffered->data + 30, 2) + bytes_load(buffered->data + 32, 2);
    if (size > buffered->end - buffered->offset) {
        return -EBADMSG;
    }
    if ((error = buffered_reader_need(buffered, size)) ||
        (error = zip_entry_parse(entry, buffered->data, &directory->name)) ||
        (error = place_entry(directory, entry, buffered->data))) {
        return error;
    }
    buffered_reader_skip(buffered, size);
    directory->count++;
    return 1;
}
