// ringfeed ls: the files' paths, and on request their modes, sizes and times.

#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "cli/output.h"
#include "cli/reading.h"

struct lister {
    struct buffer out;
    bool is_long, json;
    bool escaped; // A person is reading.
    char ending;
    time_t minute; // That `minute_text` shows. Neighbouring files tend to share one.
    char minute_text[32];
};

static void write_mode(struct buffer *out, uint32_t mode) {
    char text[] = "-rwxrwxrwx ";
    for (int i = 0; i < 9; i++) {
        if (!(mode & (S_IRUSR >> i))) {
            text[1 + i] = '-';
        }
    }
    for (int i = 0; i < 3; i++) {
        if (mode & (S_ISUID >> i)) {
            text[3 + 3 * i] = (mode & (S_IXUSR >> 3 * i) ? "sst" : "SST")[i];
        }
    }
    buffer_append(out, text, sizeof(text) - 1);
}

static void write_time(struct lister *lister, int64_t mtime_ns) {
    time_t seconds = clock_split(mtime_ns).tv_sec;
    time_t minute = seconds - (seconds % 60 + 60) % 60;
    if (!*lister->minute_text || minute != lister->minute) {
        struct tm local;
        lister->minute = minute;
        strftime(lister->minute_text, sizeof(lister->minute_text), " %Y-%m-%d %H:%M ",
                 localtime_r(&minute, &local));
    }
    buffer_append_text(&lister->out, lister->minute_text);
}

static void write_line(struct lister *lister, const struct rf_entry *file) {
    struct buffer *out = &lister->out;
    if (lister->is_long) {
        char digits[NUMBER_MAX_DIGITS];
        write_mode(out, file->mode);
        buffer_append(out, digits, (size_t)(number_write(digits, file->size) - digits));
        write_time(lister, file->mtime_ns);
    }
    if (lister->escaped) {
        escape_for_terminal(out, file->path);
    } else {
        buffer_append(out, file->path, file->path_size);
    }
    buffer_append(out, &lister->ending, 1);
}

static void write_json(struct lister *lister, const struct rf_entry *entry) {
    struct buffer *out = &lister->out;
    json_begin_object(out, NULL);
    json_path(out, entry->path);
    if (lister->is_long) {
        json_unsigned(out, "size", entry->size);
        json_unsigned(out, "mode", entry->mode);
        json_signed(out, "mtime_ns", entry->mtime_ns);
    }
    json_end_line(out);
}

static int run_ls(const struct invocation *invocation) {
    if (invocation_value(invocation, "events") && !invocation_value(invocation, "json")) {
        return invocation_refuse(invocation, "--events needs --json");
    }
    struct reading reading;
    if (!reading_open(&reading, invocation)) {
        return EXIT_TROUBLE;
    }
    bool null = invocation_value(invocation, "null");
    struct lister lister = {
        .is_long = invocation_value(invocation, "long"),
        .json = invocation_value(invocation, "json"),
        .escaped = isatty(STDOUT_FILENO),
        .ending = null ? '\0' : '\n',
    };
    rf_feed_set(reading.feed, "content", "no");
    rf_feed_set(reading.feed, "stat", lister.is_long ? "yes" : "no");
    for (rf_batch *batch; (batch = reading_next(&reading)); rf_batch_release(batch)) {
        reading_write_reset(&reading, &lister.out);
        const struct rf_entry *entry = NULL;
        for (size_t i = 0; (entry = rf_batch_entry(batch, i)); i++) {
            if (entry->kind == RF_FILE) {
                (lister.json ? write_json : write_line)(&lister, entry);
            } else if (entry->kind == RF_REMOVED && lister.json) {
                reading_write_removal(&lister.out, entry->path);
            } else if (entry->kind == RF_REMOVED) {
                output_complain("%s: removed", entry->path);
            }
        }
        output_flush(&lister.out);
    }
    reading_write_cursor(&reading, &lister.out);
    output_flush(&lister.out);
    buffer_free(&lister.out);
    return reading_close(&reading);
}

const struct command ls_command = {
    .name = "ls",
    .operands = "SOURCE...",
    .summary = "Print the paths of the regular files, one a line.",
    .details =
        "Use it to see which files the flags select, since the other commands select in the\n"
        "same way. It skips links and special files.\n"
        "\n"
        "A cursor is a short text that marks a moment in a tree that the daemon watches. With\n"
        "one, from --since or --cursor-file, only the files changed since then are listed. If\n"
        "the daemon cannot use the cursor, there is a reset, and every file comes.\n",
    .examples = "# List the files that git does not ignore, with their sizes.\n"
                "$ ringfeed ls --gitignore --long repos\n",
    .flags =
        (const struct flag[]){
            {"long", 'l', NULL, "also print each file's mode, size and time"},
            {"json", 0, NULL, "print a line of JSON for each file"},
            {"events", 0, NULL, "with --json, end with the new cursor, and start with any reset"},
            {0},
        },
    .reads_sources = true,
    .run = run_ls,
};
