#include "dataset/line_output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/number.h"
#include "base/system.h"
#include "dataset/frame_writer.h"

enum {
    WRITE_BACK_BYTES = 8 << 20,
    PART_DIGITS = 5,
};

struct line_output {
    struct line_output_settings settings;
    struct frame_writer *frames; // NULL without compression.
    const char *name;            // In `settings.path`.
    const char *extension;       // Likewise: ".jsonl.zst", which follows a part's number.

    struct staged_file first; // Other threads read this one, so it is not in a buffer that moves.
    struct buffer later;      // Of struct staged_file.
    uint64_t part_bytes;      // Of lines, in the last part.
    size_t unsynced_bytes;
    struct buffer path;
};

static size_t part_count(const struct line_output *output) {
    return 1 + output->later.size / sizeof(struct staged_file);
}

static struct staged_file *part_at(struct line_output *output, size_t number) {
    return number == 0 ? &output->first : (struct staged_file *)output->later.data + number - 1;
}

// Returns NULL when memory runs out.
static const char *part_path(struct line_output *output, size_t number) {
    const char *path = output->settings.path;
    if (output->settings.split == 0) {
        return path;
    }
    buffer_truncate(&output->path, 0);
    return buffer_printf(&output->path, "%.*s-%0*zu%s", (int)(output->extension - path), path,
                         PART_DIGITS, number, output->extension)
               ? output->path.data
               : NULL;
}

static int write_out(void *context, const char *data, size_t size) {
    struct line_output *output = context;
    const struct staged_file *file = part_at(output, part_count(output) - 1);
    int error = system_write_all(file->fd, data, size);
    // The disk then works beside us, and the fsync() at the end has little left to wait for.
    if (!file->direct && (output->unsynced_bytes += size) >= WRITE_BACK_BYTES) {
        sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        output->unsynced_bytes = 0;
    }
    return error;
}

// The last one or, after a compressor's, the last two.
static const char *find_extension(const char *name, bool is_compressed) {
    const char *extension = strchr(name, '\0');
    for (int i = 0; i < 1 + is_compressed; i++) {
        const char *dot = memrchr(name, '.', (size_t)(extension - name));
        extension = dot && dot > name ? dot : extension;
    }
    return extension;
}

int line_output_descriptor(const char *path) {
    static const char *const directories[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < sizeof(directories) / sizeof(*directories); i++) {
        size_t size = strlen(directories[i]);
        uint64_t fd = 0;
        if (strncmp(path, directories[i], size) == 0 && number_parse(path + size, &fd)) {
            return (int)MIN(fd, INT_MAX);
        }
    }
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        return STDOUT_FILENO;
    }
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

int line_output_open(struct line_output **made, const struct line_output_settings *settings) {
    struct line_output *output = *made = calloc(1, sizeof(*output));
    if (!output) {
        return -ENOMEM;
    }
    output->settings = *settings;
    output->name = basename(settings->path);
    const struct compressor *compressor = compressor_for(output->name);
    output->extension = find_extension(output->name, compressor);
    output->first = STAGED_FILE_NONE;
    int fd = line_output_descriptor(settings->path);
    const char *path = part_path(output, 0);
    int error = !path     ? -ENOMEM
                : fd >= 0 ? staged_file_open_descriptor(&output->first, fd)
                          : staged_file_open(&output->first, path);
    if (error || !compressor) {
        return error;
    }
    int level = settings->level ? settings->level : compressor->default_level;
    struct frame_settings frames = {compressor, level, settings->threads, write_out, output};
    return frame_writer_new(&output->frames, &frames);
}

void line_output_free(struct line_output *output) {
    if (!output) {
        return;
    }
    frame_writer_free(output->frames);
    for (size_t i = 0; i < part_count(output); i++) {
        staged_file_close(part_at(output, i));
    }
    buffer_free(&output->later);
    buffer_free(&output->path);
    free(output);
}

bool line_output_is_direct(const struct line_output *output) {
    return output->first.direct;
}

const struct staged_file *line_output_first_file(const struct line_output *output) {
    return &output->first;
}

bool line_output_is_same(const struct line_output *one, const struct line_output *other) {
    struct stat first;
    struct stat second;
    return fstat(one->first.fd, &first) == 0 && fstat(other->first.fd, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino &&
           !S_ISCHR(first.st_mode);
}

const char *line_output_last_path(struct line_output *output) {
    const char *path = part_path(output, part_count(output) - 1);
    return path ? path : output->settings.path;
}

static bool is_part_name(const void *context, const char *name, size_t size) {
    const struct line_output *output = context;
    size_t stem = (size_t)(output->extension - output->name);
    if (size <= stem || memcmp(name, output->name, stem) != 0 || name[stem] != '-') {
        return false;
    }
    size_t digits = strspn(name + stem + 1, "0123456789");
    size_t rest = size - stem - 1 - digits;
    return digits >= PART_DIGITS && rest == strlen(output->extension) &&
           memcmp(name + size - rest, output->extension, rest) == 0;
}

bool line_output_covers(const struct line_output *output, int cwd, const char *path) {
    return staged_file_covers(&output->first, cwd, path) ||
           (output->settings.split > 0 &&
            staged_file_is_beside(&output->first, cwd, path, is_part_name, output));
}

static int write_to_part(struct line_output *output, struct shared_bytes *shared, const char *lines,
                         size_t size) {
    output->part_bytes += size;
    return output->frames ? frame_writer_add(output->frames, shared, lines, size)
                          : write_out(output, lines, size);
}

static int end_part(struct line_output *output) {
    return output->frames ? frame_writer_flush(output->frames) : 0;
}

static int start_part(struct line_output *output) {
    const char *path = part_path(output, part_count(output));
    if (!path || !buffer_append(&output->later, &STAGED_FILE_NONE, sizeof(struct staged_file))) {
        return -ENOMEM;
    }
    output->part_bytes = 0;
    return staged_file_open(part_at(output, part_count(output) - 1), path);
}

// How many bytes of the lines still go into the last part. One too long for any part gets its own.
static size_t fitting_size(const struct line_output *output, const char *lines, size_t size) {
    uint64_t split = output->settings.split;
    if (split == 0 || output->part_bytes + size <= split) {
        return size;
    }
    const char *end = memrchr(lines, '\n', split - MIN(output->part_bytes, split));
    end = end || output->part_bytes > 0 ? end : memchr(lines, '\n', size);
    return end ? (size_t)(end - lines) + 1 : 0;
}

int line_output_write(struct line_output *output, struct buffer *buffer) {
    const char *lines = buffer->data;
    size_t size = buffer->size;
    struct shared_bytes *shared = NULL;
    if (output->frames && !(shared = shared_bytes_new(buffer))) {
        return -ENOMEM;
    }
    int error = 0;
    for (size_t fitting; size > 0 && !error; lines += fitting, size -= fitting) {
        fitting = fitting_size(output, lines, size);
        if (fitting > 0) {
            error = write_to_part(output, shared, lines, fitting);
        } else if (!(error = end_part(output))) {
            error = start_part(output);
        }
    }
    shared_bytes_release(shared);
    return error;
}

static int for_each_part(struct line_output *output, int (*step)(struct staged_file *file)) {
    int error = 0;
    for (size_t i = 0; !error && i < part_count(output); i++) {
        error = step(part_at(output, i));
    }
    return error;
}

int line_output_finish(struct line_output *output) {
    int error = end_part(output);
    return error ? error : for_each_part(output, staged_file_sync);
}

int line_output_prepare(struct line_output *output) {
    return for_each_part(output, staged_file_prepare);
}

int line_output_publish(struct line_output *output) {
    int error = for_each_part(output, staged_file_commit);
    for (size_t number = part_count(output); !error && output->settings.split > 0; number++) {
        const char *path = part_path(output, number);
        if (!path || unlink(path) != 0) {
            return !path ? -ENOMEM : errno == ENOENT ? 0 : -errno;
        }
    }
    return error;
}
