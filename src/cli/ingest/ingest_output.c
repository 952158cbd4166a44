#include "cli/ingest/ingest_output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"
#include "base/system.h"
#include "cli/interrupt.h"
#include "cli/output.h"

static const char *name_of(const struct ingest_output *output, size_t file) {
    return strcmp(output->paths[file], "-") == 0 ? "standard output" : output->paths[file];
}

static bool check(struct ingest_output *output, size_t file, int error) {
    output->broke_pipe |= error == -EPIPE;
    if (error && error != -EPIPE) {
        bool has_parts = file == INGEST_DATA && output->is_split && output->files[file];
        output_complain("%s: %s%s",
                        has_parts ? line_output_last_path(output->files[file])
                                  : name_of(output, file),
                        system_error_text(error),
                        has_parts && error == -EMFILE ? "; raise --split, or ulimit -n" : "");
    }
    return !error;
}

static bool is_special(const char *path) {
    struct stat status;
    return line_output_descriptor(path) >= 0 ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static bool has_ending(const char *name, size_t size, const char *ending) {
    size_t length = strlen(ending);
    return size >= length && strncasecmp(name + size - length, ending, length) == 0;
}

static size_t size_less_compression(const char *name) {
    const struct compressor *compressor = compressor_for(name);
    return strlen(name) - (compressor ? strlen(compressor->extension) : 0);
}

static bool check_not_parquet(const char *path) {
    if (!has_ending(path, size_less_compression(path), ".parquet")) {
        return true;
    }
    output_complain("%s: the command writes JSON Lines. Parquet takes the Python package, with "
                    "its extra [parquet]:",
                    path);
    output_complain("  import ringfeed");
    output_complain("  ringfeed.to_parquet('repos/', 'data.parquet', "
                    "columns=['default', 'text'], text_only=True, dedup='near')");
    return false;
}

// A dataset must not be named for a format that it is not in.
static int check_name(const struct invocation *invocation, const char *path) {
    const char *name = basename(path);
    size_t size = size_less_compression(name);
    if (!check_not_parquet(path)) {
        return EXIT_TROUBLE;
    }
    if (has_ending(name, size, ".jsonl") || has_ending(name, size, ".ndjson") ||
        has_ending(name, size, ".json") || !memchr(name, '.', size) || is_special(path)) {
        return EXIT_OK;
    }
    return invocation_refuse(invocation,
                             "--output takes a name that ends in .jsonl, .jsonl.zst or .jsonl.gz, "
                             "not '%s'",
                             path);
}

static int parse_settings(struct line_output_settings *settings,
                          const struct invocation *invocation) {
    const struct compressor *compressor = compressor_for(settings->path);
    const char *split = invocation_value(invocation, "split");
    const char *level_text = invocation_value(invocation, "level");
    uint64_t level = 0;
    if (split && (!number_parse_size(split, &settings->split) || settings->split == 0)) {
        return invocation_refuse(invocation, "--split takes a size, such as 256M, not '%s'", split);
    }
    if (split && !invocation_value(invocation, "output")) {
        return invocation_refuse(invocation, "--split needs -o, to name the parts");
    }
    if (split && is_special(settings->path)) {
        return invocation_refuse(invocation, "--split needs the name of a regular file, not '%s'",
                                 settings->path);
    }
    if (level_text && !compressor) {
        return invocation_refuse(invocation, "--level needs an -o that ends in .zst or .gz");
    }
    if (level_text && (!number_parse(level_text, &level) || level < 1 ||
                       level > (uint64_t)compressor->max_level)) {
        return invocation_refuse(invocation, "--level takes 1 to %d for %s, not '%s'",
                                 compressor->max_level, compressor->extension, level_text);
    }
    settings->level = (int)level;
    return check_name(invocation, settings->path);
}

static bool leads_to(const struct line_output *file, const char *path) {
    char *target = realpath(path, NULL);
    bool covered = line_output_covers(file, AT_FDCWD, target ? target : path);
    free(target);
    return covered;
}

static bool check_overlaps(const struct ingest_output *output,
                           const struct invocation *invocation) {
    const char *dropped = output->paths[INGEST_DROPPED];
    if (dropped &&
        (line_output_is_same(output->files[INGEST_DATA], output->files[INGEST_DROPPED]) ||
         (!is_special(dropped) && leads_to(output->files[INGEST_DATA], dropped)))) {
        output_complain("%s: cannot take both the dataset and --dropped",
                        name_of(output, INGEST_DROPPED));
        return false;
    }
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *source = invocation->operands[i];
        if (!is_special(source) && (leads_to(output->files[INGEST_DATA], source) ||
                                    (dropped && leads_to(output->files[INGEST_DROPPED], source)))) {
            output_complain("%s: the output cannot also be a source", source);
            return false;
        }
    }
    return true;
}

bool ingest_output_open(struct ingest_output *output, const struct invocation *invocation,
                        const char *usual_path, unsigned threads) {
    const char *path = invocation_value(invocation, "output");
    struct line_output_settings settings[INGEST_FILE_COUNT] = {
        [INGEST_DATA] = {.path = path ? path : usual_path, .threads = threads},
        [INGEST_DROPPED] = {.path = invocation_value(invocation, "dropped"), .threads = 1},
    };
    const char *dropped = settings[INGEST_DROPPED].path;
    if (parse_settings(&settings[INGEST_DATA], invocation) != EXIT_OK ||
        (dropped && !check_not_parquet(dropped))) {
        return false;
    }
    if ((output->is_split = settings[INGEST_DATA].split > 0)) {
        system_allow_descriptors(INT_MAX); // Each part stays open until all are published.
    }
    signal(SIGXFSZ, SIG_IGN); // So that ulimit -f is an error like a full disk.
    for (size_t i = 0; i < INGEST_FILE_COUNT && (output->paths[i] = settings[i].path); i++) {
        output->is_terminal |= strcmp(settings[i].path, "-") == 0 && isatty(STDOUT_FILENO);
        if (!check(output, i, line_output_open(&output->files[i], &settings[i]))) {
            return false;
        }
        interrupt_guard(line_output_first_file(output->files[i]));
    }
    return check_overlaps(output, invocation);
}

bool ingest_output_covers(const void *context, int cwd, const char *path) {
    const struct ingest_output *output = context;
    bool covered = false;
    for (size_t i = 0; i < INGEST_FILE_COUNT && output->files[i]; i++) {
        covered = covered || line_output_covers(output->files[i], cwd, path);
    }
    return covered;
}

bool ingest_output_write(struct ingest_output *output, struct buffer lines[INGEST_FILE_COUNT]) {
    if (output->is_terminal) {
        output_clear_progress();
    }
    bool ok = true;
    for (size_t i = 0; ok && i < INGEST_FILE_COUNT && output->files[i]; i++) {
        ok = check(output, i, line_output_write(output->files[i], &lines[i]));
    }
    return ok;
}

static bool for_each_file(struct ingest_output *output, int (*step)(struct line_output *file)) {
    bool ok = true;
    for (size_t i = 0; ok && i < INGEST_FILE_COUNT && output->files[i]; i++) {
        ok = check(output, i, step(output->files[i]));
    }
    return ok;
}

bool ingest_output_publish(struct ingest_output *output) {
    if (!for_each_file(output, line_output_finish)) {
        return false;
    }
    // From here on it is too late for Ctrl-C, which would leave some files new and some old.
    interrupt_hold_off();
    return for_each_file(output, line_output_prepare) && for_each_file(output, line_output_publish);
}

void ingest_output_withhold(const struct ingest_output *output, const char *since) {
    bool is_direct = line_output_is_direct(output->files[INGEST_DATA]);
    output_complain("%s: %s, since %s", name_of(output, INGEST_DATA),
                    is_direct ? "not to be trusted" : "not written", since);
}

void ingest_output_close(struct ingest_output *output) {
    for (size_t i = 0; i < INGEST_FILE_COUNT; i++) {
        line_output_free(output->files[i]);
    }
    if (output->broke_pipe) {
        raise(SIGPIPE); // The thread that wrote may have had it blocked.
    }
}
