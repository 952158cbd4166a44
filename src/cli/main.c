// The ringfeed command. This is a map of the source, in which each folder includes only those below
// it. scripts/check-layout holds the source to this list.
//
//   cli       one file for each command
//   feed      the public API of feed.h, embedded or through a socket, and threads to consume it
//   daemon    the socket, its clients, systemd and the log
//   resident  trees held in memory, and kept up to date
//   protocol  the messages between a client and a daemon
//   dataset   finds duplicates, and writes JSON Lines
//   loader    the workers that join sources and engines to a queue
//   walk      trees, file lists and git revisions as sources
//   archive   archives and packs as sources, and their writers
//   engine    reads plain files, by io_uring or by system calls
//   queue     shared memory, batches, and their order
//   column    what is computed from a file's bytes, and the filters that go by it
//   select    the options, the selector, and git's ignore rules and attributes
//   lexer     the lexers, which know nothing of I/O; the ARM64 one is in asm/
//   fs        directories, the traits of file systems, and mounts
//   base      buffers, numbers, escapes, JSON, clocks
//
// docs/architecture.md follows one file through them.

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/output.h"

// In the order of --help, where a heading starts a group.
static const struct {
    const struct command *command;
    const char *heading;
} commands[] = {
    {&ingest_command, "Datasets and counts"},
    {&count_command, NULL},
    {&serve_command, "The daemon"},
    {&watch_command, NULL},
    {&unwatch_command, NULL},
    {&status_command, NULL},
    {&lex_command, "Other commands"},
    {&ls_command, NULL},
    {&cat_command, NULL},
    {&pack_command, NULL},
    {&verify_command, NULL},
    {&profile_command, NULL},
};

enum {
    COMMAND_COUNT = sizeof(commands) / sizeof(*commands),
};

static const char common_jobs[] =
    "# Build a dataset of the directory repos: each text file once, as a line of JSON.\n"
    "$ ringfeed ingest --text-only --dedup near --columns default,text -o data.jsonl.zst repos\n"
    "\n"
    "# Count the lines of code in each language.\n"
    "$ ringfeed count --gitignore repos\n"
    "\n"
    "# Keep a dataset fresh. Leave the daemon running, and use another terminal for ingest.\n"
    "# Its first run prints every file. Each later run waits, and prints only what has changed.\n"
    "$ ringfeed serve --socket rf.sock --watch repos\n"
    "$ ringfeed ingest --socket rf.sock --cursor-file cursor --wait repos\n";

static void write_help(struct buffer *out) {
    buffer_append_text(
        out, "Usage: ringfeed COMMAND [FLAG]... [SOURCE]...\n\n"
             "Reads trees of source code fast, and turns them into datasets, counts and tokens.\n");
    help_write_examples(out, "Common jobs", common_jobs);
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (commands[i].heading) {
            buffer_printf(out, "\n%s:\n", commands[i].heading);
        }
        buffer_printf(out, "  %-8s  %s\n", commands[i].command->name, commands[i].command->summary);
    }
    buffer_append_text(
        out, "\n"
             "Run 'ringfeed COMMAND --help' for a command's flags and examples, and\n"
             "'ringfeed --version' for the version.\n"
             "\n"
             "The exit status is 0 if all is well, and 1 if lex found lexical errors. It is 2 for\n"
             "bad usage, or if something could not be read or written.\n");
}

static const struct command *find_command(const char *name) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcmp(commands[i].command->name, name) == 0) {
            return commands[i].command;
        }
    }
    return NULL;
}

// Were a standard descriptor closed, the next file that we open would be taken for it. Each gets
// one that is open the wrong way, so using it is still an error.
static void plug_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && errno == EBADF) {
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
        }
    }
}

static int run(int argc, char **argv) {
    // As in git and tar, -C may also come before the command.
    for (; argc > 2 && strcmp(argv[1], "-C") == 0; argc -= 2, argv += 2) {
        if (!command_change_directory(argv[2])) {
            return EXIT_TROUBLE;
        }
    }
    const char *first = argc > 1 ? argv[1] : "";
    const struct command *command = find_command(first);
    if (command) {
        return command_run(command, argc - 1, argv + 1);
    }
    bool help = !strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help");
    if (help && argc > 2 && (command = find_command(argv[2]))) {
        return command_run(command, 2, (char *[]){argv[2], "--help", NULL});
    }
    if (!strcmp(first, "--version") || !strcmp(first, "-V")) {
        return command_print_version();
    }
    if (!help && argc > 1) {
        output_complain("unknown command '%s' (try 'ringfeed --help')", first);
        return EXIT_TROUBLE;
    }
    struct buffer out = {0};
    write_help(&out);
    if (help) {
        output_flush(&out);
    } else {
        output_diagnostics(&out);
    }
    buffer_free(&out);
    return help ? EXIT_OK : EXIT_TROUBLE;
}

static bool has_returned;

// When some of its allocations fail, libarchive calls exit(1), which would pass for lexical errors.
// Nothing else calls exit().
static void check_exit(void) {
    if (!has_returned) {
        output_exit_for_memory();
    }
}

int main(int argc, char **argv) {
    plug_standard_descriptors();
    atexit(check_exit);
    int status = run(argc, argv);
    has_returned = true;
    return status;
}
