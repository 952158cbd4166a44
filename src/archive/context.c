#include "archive/context.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/system.h"

// Returns what follows `scope` in `name`, or NULL. The scope is tidy; a name may have "//" or
// "/./".
static const char *past_scope(const char *name, const char *scope) {
    for (; *scope; scope++, name++) {
        if (*name != *scope) {
            return NULL;
        }
        while (*scope == '/' && (name[1] == '/' || (name[1] == '.' && name[2] == '/'))) {
            name++;
        }
    }
    return *name == '\0' || *name == '/' ? name : NULL;
}

static bool is_too_long(const char *name) {
    return strnlen(name, SELECTOR_MAX_PATH + 1) > SELECTOR_MAX_PATH;
}

bool archive_context_selects(struct archive_context *context, const char *name) {
    if (is_too_long(name)) {
        return true; // To be refused.
    }
    if (context->scope) {
        const char *rest = past_scope(name, context->scope);
        if (!rest) {
            return false;
        }
        atomic_store_explicit(&context->scope_found, true, memory_order_relaxed);
        if (!*rest) {
            return true; // A file named outright is not filtered.
        }
        name = rest + 1;
    }
    struct selector_candidate candidate = {
        .path = name, .type = CANDIDATE_OTHER, .any_shard = true};
    return selector_choose(context->selector, &candidate) == SELECT_READ;
}

bool archive_context_selects_in_shard(struct archive_context *context, const char *name) {
    return archive_context_selects(context, name) &&
           (context->sharded || selector_in_shard(context->selector, name));
}

const char *archive_context_describe(int error) {
    switch (error) {
    case -ENODATA:
        return "the archive is cut short";
    case -EBADMSG:
        return "the data is damaged";
    default:
        return system_error_text(error);
    }
}

static void append_path(struct buffer *path, const struct archive_context *context,
                        const char *name) {
    if (strcmp(context->name, "-") != 0) {
        buffer_append_text(path, context->name);
        buffer_append(path, "/", 1);
    }
    buffer_append_text(path, name);
}

int archive_context_fail(const struct archive_context *context, struct job **job, int error,
                         const char *format, ...) {
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);
    return job_of_report(job, RF_FAILED, context->name, error, message);
}

int archive_context_end(struct archive_context *context, struct job **job) {
    if (!context->scope || atomic_exchange(&context->scope_found, true)) {
        return 0;
    }
    struct buffer path = {0};
    append_path(&path, context, context->scope);
    int result = path.failed ? -ENOMEM : job_of_report(job, RF_FAILED, path.data, -ENOENT, NULL);
    buffer_free(&path);
    return result;
}

void delivery_free(struct member_delivery *delivery) {
    buffer_free(&delivery->path);
}

static bool names_a_file(const char *name) {
    const char *slash = strrchr(name, '/');
    const char *last = slash ? slash + 1 : name;
    return *last && strcmp(last, ".") != 0 && strcmp(last, "..") != 0;
}

bool delivery_name(struct member_delivery *delivery, const char *name) {
    buffer_truncate(&delivery->path, 0);
    append_path(&delivery->path, delivery->context, name);
    if (delivery->path.failed) {
        sink_report(delivery->sink, RF_FAILED, delivery->context->name, -ENOMEM, NULL);
        buffer_free(&delivery->path);
        return false;
    }
    return true;
}

bool delivery_begin(struct member_delivery *delivery, const struct member *member) {
    const struct options *options = delivery->context->options;
    struct buffer *path = &delivery->path;
    if (is_too_long(member->name)) {
        sink_report(delivery->sink, RF_FAILED, delivery->context->name, -ENAMETOOLONG,
                    "the name of a member is over the limit of 1 MiB");
        return false;
    }
    if (S_ISDIR(member->mode) || !delivery_name(delivery, member->name)) {
        return false;
    }
    if (!S_ISREG(member->mode)) {
        sink_report(delivery->sink, RF_SKIPPED, path->data, 0, "%s",
                    S_ISLNK(member->mode) ? "a symbolic link" : "a special file");
    } else if (!names_a_file(member->name)) {
        delivery_fail(delivery, -EINVAL, "a file cannot have this name");
    } else if (!options->content) {
        delivery_add(delivery, member, NULL);
    } else if (member->size > options->max_file_size) {
        sink_refuse_size(delivery->sink, path->data, options->max_file_size);
    } else {
        return true;
    }
    return false;
}

void delivery_add(struct member_delivery *delivery, const struct member *member,
                  const uint8_t *data) {
    const struct options *options = delivery->context->options;
    struct rf_entry entry = {
        .path = delivery->path.data,
        .path_size = (uint32_t)delivery->path.size,
        .data = data,
        .size = options->content || options->stat ? member->size : 0,
        .mtime_ns = options->stat ? member->mtime_ns : 0,
        .mode = options->stat ? member->mode : 0,
    };
    sink_set_archive(delivery->sink, delivery->context->name, delivery->context->scope);
    sink_add(delivery->sink, &entry);
}

void delivery_fail(struct member_delivery *delivery, int error, const char *message) {
    sink_report(delivery->sink, RF_FAILED, delivery->path.data, error, "%s",
                message ? message : archive_context_describe(error));
}

void delivery_warn(struct member_delivery *delivery, const char *name, const char *contradiction) {
    if (contradiction && !is_too_long(name) && delivery_name(delivery, name)) {
        sink_report(delivery->sink, RF_WARNING, delivery->path.data, 0,
                    "the archive contradicts itself: %s", contradiction);
    }
}

void delivery_report_decoder(const struct member_delivery *delivery, const struct decoder *decoder,
                             bool has_delivered) {
    struct sink *sink = delivery->sink;
    const char *name = delivery->context->name;
    const char *codec = decoder->current ? decoder->current->name : "compressed";
    int error = decoder->error;
    if (error == -E2BIG) {
        sink_report(sink, RF_FAILED, name, error,
                    "its %s window is larger than %" PRIu64
                    " bytes; raise --max-window (2G is enough for zstd --long=31)",
                    codec, decoder->max_window);
    } else if (error == -EBADMSG || error == -ENOKEY || error == -ENOTSUP) {
        sink_report(sink, RF_FAILED, name, error, "its %s data %s", codec,
                    error == -EBADMSG  ? "is damaged"
                    : error == -ENOKEY ? "needs the dictionary that it was compressed with"
                                       : "uses a feature that is not supported");
    } else {
        sink_report(sink, RF_FAILED, name, error, "%s", archive_context_describe(error));
    }
    // Damage can also look like a cut, and a cut leaves the checksum unchecked.
    if (decoder->codec && has_delivered) {
        bool is_bad = error == -EBADMSG || error == -ENODATA;
        sink_report(sink, RF_TAINTED, name, -EBADMSG,
                    "the files already read from it %s its checksum",
                    is_bad ? "did not pass" : "could not be checked against");
    }
}
