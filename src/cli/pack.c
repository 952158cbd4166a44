// ringfeed pack: writes the files of any sources as one archive.

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "archive/pack/index.h"
#include "archive/tar/header.h"
#include "archive/writer.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/path.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "cli/pack/packed_names.h"
#include "cli/reading.h"
#include "fs/staged_file.h"
#include "select/archive_name.h"

enum {
    DEFAULT_FRAME_SIZE = 1 << 20,
    MIN_FRAME_SIZE = 1 << 10,
};

struct output_format {
    const char *name;
    int (*new_writer)(struct writer **writer, int fd, const struct writer_settings *settings);
    int default_level, max_level;
    const char *description;
    const char *extensions[4]; // Those that say so.
};

static const struct output_format formats[] = {
    {"pack",
     pack_writer_new,
     3,
     22,
     "a tar compressed with zstd",
     {".tar.zst", ".zst", ".zstd", ".tzst"}},
    {"tar", tar_writer_new, 0, 0, "a tar with no compression", {".tar"}},
    {"sqlar",
     sqlar_writer_new,
     6,
     9,
     "an SQLite Archive",
     {".sqlar", ".db", ".sqlite", ".sqlite3"}},
    {0},
};

struct packing {
    const char *output;
    const struct output_format *format;
    struct writer_settings settings;
    bool fixes_time;
    int64_t mtime_ns;
    bool keeps_going;
    bool reads_stdin; // Its members' names are no paths on disk.
    struct buffer name;
    bool may_repeat; // Its sources may give one name twice.
    struct packed_names names;
    uint64_t repeats, clashes;

    struct reading reading;
    struct staged_file file;
    uint64_t own_failures; // Those of the old output, which is no input.
    bool met_itself;
    bool tainted;
};

static const struct flag flags[] = {
    {"output", 'o', "FILE", "the file to write, or - for standard output"},
    {"format", 0, "FORMAT", "pack (the default), tar or sqlar"},
    {"level", 0, "N", "compression: 1 to 22 for a pack (default 3), 1 to 9 for sqlar (6)"},
    {"frame-size", 0, "SIZE", "how much of a pack is compressed together: 1K to 64M (default 1M)"},
    {"mtime", 0, "TIME", "give every file this time, such as 2024-01-31, and mode 644 or 755"},
    {"keep-going", 0, NULL, "write the archive even if some files cannot be read"},
    {0},
};

// Seconds since 1970, with or without an @, or a date and time in UTC.
static bool parse_time(const char *text, int64_t *ns) {
    static const char *const layouts[] = {"%F", "%FT%T", "%FT%TZ", "%F %T", "%F %TZ", NULL};
    uint64_t seconds = 0;
    if (number_parse(text + (*text == '@'), &seconds)) {
        return !__builtin_mul_overflow(seconds, NS_PER_SECOND, ns);
    }
    for (const char *const *layout = layouts; *layout; layout++) {
        struct tm fields = {0};
        const char *end = strptime(text, *layout, &fields);
        if (end && !*end) {
            int day = fields.tm_mday; // timegm() would turn 30 February into March.
            return !__builtin_mul_overflow(timegm(&fields), NS_PER_SECOND, ns) &&
                   fields.tm_mday == day;
        }
    }
    return false;
}

static int parse_settings(struct packing *packing, const struct invocation *invocation) {
    const struct output_format *format = packing->format;
    const char *level_text = invocation_value(invocation, "level");
    const char *size_text = invocation_value(invocation, "frame-size");
    uint64_t level = (uint64_t)format->default_level;
    uint64_t size = DEFAULT_FRAME_SIZE;
    if (level_text && format->max_level == 0) {
        return invocation_refuse(invocation, "--format %s takes no --level", format->name);
    }
    if (level_text &&
        (!number_parse(level_text, &level) || level < 1 || level > (uint64_t)format->max_level)) {
        return invocation_refuse(invocation, "--level takes 1 to %d, not '%s'", format->max_level,
                                 level_text);
    }
    if (size_text && format->new_writer != pack_writer_new) {
        return invocation_refuse(invocation, "--format %s takes no --frame-size", format->name);
    }
    if (size_text && (!number_parse_size(size_text, &size) || size < MIN_FRAME_SIZE ||
                      size > PACK_MAX_FRAME_SIZE)) {
        return invocation_refuse(invocation, "--frame-size takes 1K to 64M, not '%s'", size_text);
    }
    packing->settings = (struct writer_settings){(int)level, size, 0};
    return EXIT_OK;
}

static int parse_flags(struct packing *packing, const struct invocation *invocation) {
    const char *format = invocation_value(invocation, "format");
    const char *mtime = invocation_value(invocation, "mtime");
    const char *keep_going = invocation_value(invocation, "keep-going");
    packing->output = invocation_value(invocation, "output");
    packing->keeps_going = keep_going && strcmp(keep_going, "yes") == 0;
    packing->fixes_time = mtime != NULL;
    packing->format = formats;
    while (format && packing->format->name && strcmp(packing->format->name, format) != 0) {
        packing->format++;
    }
    if (!packing->output) {
        return invocation_refuse(invocation, "name the file to write, with -o");
    }
    if (!packing->format->name) {
        return invocation_refuse(invocation, "--format takes pack, tar or sqlar, not '%s'", format);
    }
    if (mtime && !parse_time(mtime, &packing->mtime_ns)) {
        return invocation_refuse(invocation,
                                 "--mtime takes seconds since 1970, or a time in UTC such as "
                                 "2024-05-17 or 2024-05-17T09:30:00, not '%s'",
                                 mtime);
    }
    return parse_settings(packing, invocation);
}

static bool fail_output(const struct packing *packing, int error) {
    bool is_sqlar = packing->format->new_writer == sqlar_writer_new;
    const char *cause = system_error_text(error);
    if (is_sqlar && error == -EEXIST) {
        cause = "an SQLite archive cannot hold two files of one name";
    } else if (is_sqlar && error == -E2BIG) {
        cause = "a file compresses to more than the 1 GB that SQLite can hold";
    } else if (is_sqlar && error == -ENOTSUP) {
        cause = "this ringfeed was built without SQLite";
    } else if (error == -EOVERFLOW) {
        cause = "too many frames or files for one pack; raise --frame-size, or use --shard";
    }
    output_complain("%s: %s", packing->output, cause);
    return false;
}

static bool has_extension(const char *name, const char *const *extensions, size_t count) {
    const char *dot = strrchr(basename(name), '.');
    for (size_t i = 0; dot && i < count && extensions[i]; i++) {
        if (strcasecmp(dot, strrchr(extensions[i], '.')) == 0) {
            return true;
        }
    }
    return false;
}

static void warn_of_name(const struct packing *packing) {
    static const char *const compressed[] = {".gz", ".bz2", ".xz",   ".lz4",
                                             ".lz", ".zst", ".zstd", ".br"};
    const struct output_format *format = packing->format;
    const char *name = packing->output;
    if ((archive_name_of(name) ||
         has_extension(name, compressed, sizeof(compressed) / sizeof(*compressed))) &&
        !has_extension(name, format->extensions,
                       sizeof(format->extensions) / sizeof(*format->extensions))) {
        output_complain(
            "%s: warning: despite its name, this is %s; end the name in %s, or see --format", name,
            format->description, format->extensions[0]);
    }
}

// The names of one tree all differ, and then need not be remembered.
static bool may_repeat_names(const struct invocation *invocation) {
    struct stat status;
    return invocation->operand_count != 1 || invocation_value(invocation, "files-from") ||
           invocation_value(invocation, "archives") ||
           stat(invocation->operands[0], &status) != 0 || !S_ISDIR(status.st_mode);
}

static bool open_output(struct packing *packing, const struct invocation *invocation) {
    int error = staged_file_open(&packing->file, packing->output);
    if (error) {
        return fail_output(packing, error);
    }
    interrupt_guard(&packing->file);
    if (isatty(packing->file.fd)) {
        output_complain("%s: will not write an archive to a terminal", packing->output);
        return false;
    }
    if (packing->file.direct && packing->format->new_writer == sqlar_writer_new) {
        output_complain("%s: an SQLite archive needs a regular file", packing->output);
        return false;
    }
    for (size_t i = 0; i < invocation->operand_count; i++) {
        packing->reads_stdin |= strcmp(invocation->operands[i], "-") == 0;
        if (staged_file_covers(&packing->file, AT_FDCWD, invocation->operands[i])) {
            output_complain("%s: the output cannot also be a source", invocation->operands[i]);
            return false;
        }
    }
    return true;
}

static int pack_entry(struct packing *packing, struct writer *writer,
                      const struct rf_entry *entry) {
    if (!packing->reads_stdin && staged_file_covers(&packing->file, AT_FDCWD, entry->path)) {
        packing->own_failures += entry->kind == RF_FAILED || entry->kind == RF_TAINTED;
        packing->met_itself = true;
        return 0;
    }
    packing->tainted |= entry->kind == RF_TAINTED;
    if (entry->kind != RF_FILE) {
        return 0;
    }
    if (strcmp(entry->path, "-") == 0) { // As when the other end of the pipe has failed.
        output_complain("-: standard input holds no archive");
        packing->reading.counts.failed++;
        packing->reading.counts.files--;
        return 0;
    }
    buffer_truncate(&packing->name, 0);
    path_append_tidy(&packing->name, tar_member_name(entry->path));
    if (packing->name.failed) {
        return -ENOMEM;
    }
    int known = packing->may_repeat ? packed_names_add(&packing->names, packing->name.data, entry)
                                    : PACKED_NAME_IS_NEW;
    packing->repeats += known == PACKED_NAME_HAD_THIS_CONTENT;
    if (known == PACKED_NAME_IS_TAKEN) {
        output_complain("%s: another file has gone into the archive as %s", entry->path,
                        packing->name.data);
        packing->clashes++;
        packing->reading.counts.failed++;
    }
    if (known != PACKED_NAME_IS_NEW && known != PACKED_NAME_IS_REPLACED) {
        return known < 0 ? known : 0;
    }
    struct member member = {packing->name.data, entry->size, entry->mtime_ns, entry->mode};
    if (packing->fixes_time) {
        // A checkout's modes follow the umask, but for the one bit that git keeps.
        member.mode = S_IFREG | (entry->mode & S_IXUSR ? 0755 : 0644);
        member.mtime_ns = packing->mtime_ns;
    }
    int error = writer->add(writer, &member, entry->data);
    if (error == -ENAMETOOLONG) {
        output_complain("%.200s...: its name is over a pack's limit of %d bytes", entry->path,
                        PACK_MAX_NAME_SIZE);
        packing->reading.counts.failed++;
        return 0;
    }
    return error;
}

static int pack_sources(struct packing *packing, struct writer *writer) {
    int error = 0;
    for (rf_batch *batch; !error && (batch = reading_next(&packing->reading));) {
        for (size_t i = 0; !error && i < rf_batch_count(batch); i++) {
            error = pack_entry(packing, writer, rf_batch_entry(batch, i));
        }
        rf_batch_release(batch);
    }
    packing->reading.counts.failed -= packing->own_failures;
    return error;
}

// An archive that lacks files would replace a whole one, and pass for whole ever after.
static bool is_fit_to_keep(const struct packing *packing) {
    const struct reading *reading = &packing->reading;
    const char *fate = packing->file.direct ? "left unfinished" : "not written";
    if (reading->broken || packing->tainted) {
        output_complain("%s: %s, since %s", packing->output, fate,
                        reading->broken ? "the sources could not be read to their end"
                                        : "it would hold files that failed a checksum");
        return false;
    }
    if (reading->counts.failed > 0 && reading->counts.files == 0) {
        output_complain("%s: %s, since no file could be read", packing->output, fate);
        return false;
    }
    if (reading->counts.failed > 0 && !packing->keeps_going) {
        output_complain("%s: %s, since some files %s; --keep-going packs the rest", packing->output,
                        fate,
                        packing->clashes == reading->counts.failed ? "would have one name"
                                                                   : "could not be read");
        return false;
    }
    return true;
}

static bool write_archive(struct packing *packing) {
    struct writer *writer = NULL;
    int error = packing->format->new_writer(&writer, packing->file.fd, &packing->settings);
    if (error) {
        return fail_output(packing, error);
    }
    error = pack_sources(packing, writer);
    bool keep = !error && is_fit_to_keep(packing);
    if (keep && !(error = writer->finish(writer))) {
        error = staged_file_commit(&packing->file);
    }
    writer->free(writer);
    return error ? fail_output(packing, error) : keep;
}

static void tell_what_was_left_out(const struct packing *packing) {
    if (packing->met_itself) {
        output_complain("%s: left out, being the output", packing->output);
    }
    if (packing->repeats > 0) {
        output_complain("files that were given twice, and packed once: %" PRIu64, packing->repeats);
    }
    if (packing->reading.counts.skipped > 0) {
        output_complain("links and special files left out: %" PRIu64,
                        packing->reading.counts.skipped);
    }
}

static int run(const struct invocation *invocation) {
    struct packing packing = {0};
    if (parse_flags(&packing, invocation) != EXIT_OK ||
        !reading_open(&packing.reading, invocation)) {
        return EXIT_TROUBLE;
    }
    packing.settings.threads = reading_thread_count(&packing.reading);
    packing.may_repeat = may_repeat_names(invocation);
    rf_feed_set(packing.reading.feed, "stat", "yes");
    rf_feed_set(packing.reading.feed, "unordered", "no");
    signal(SIGXFSZ, SIG_IGN); // So that ulimit -f is an error like a full disk.

    bool written = open_output(&packing, invocation) && write_archive(&packing);
    staged_file_close(&packing.file);
    buffer_free(&packing.name);
    packed_names_free(&packing.names);
    if (written) {
        warn_of_name(&packing);
        tell_what_was_left_out(&packing);
    }
    packing.reading.broken |= !written; // So --cursor-file keeps its old cursor, too.
    return reading_close(&packing.reading);
}

const struct command pack_command = {
    .name = "pack",
    .operands = "-o FILE SOURCE...",
    .summary = "Write the files as one archive that loads fast.",
    .details =
        "A pack is a .tar.zst file with an index, which ringfeed decodes on all processors at\n"
        "once. tar can unpack it too. The format sqlar is an SQLite Archive.\n",
    .examples = "# Pack a tree, and then use the pack as a source.\n"
                "$ ringfeed pack -o repos.tar.zst repos\n"
                "$ ringfeed count repos.tar.zst\n",
    .flags = flags,
    .reads_sources = true,
    .run = run,
};
