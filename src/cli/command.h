// A subcommand: its flags, and how they were given.

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "cli/help/help_text.h"
#include "ringfeed/feed.h"
#include "select/options.h"

enum exit_status {
    EXIT_OK = 0,
    EXIT_LEXICAL_ERRORS = 1,
    EXIT_TROUBLE = 2, // Something could not be read or written, or bad usage.
};

struct given_flag {
    const char *name;
    const char *value; // "yes" for a switch.
};

struct invocation {
    const struct command *command;
    struct given_flag *flags; // In the order given.
    size_t flag_count;
    char **operands;
    size_t operand_count;
};

struct command {
    const char *name;
    const char *operands; // As the usage line shows them.
    const char *summary;  // One line, with no newline.
    const char *details;  // Paragraphs of whole lines.
    const char *examples; // As help_write_examples() takes them.
    const struct flag *flags;
    const struct flag_values *values; // May be NULL.
    bool always_tells_of_archives;    // Of those that it has passed over.
    bool reads_sources;               // It also takes option_flags.
    int (*run)(const struct invocation *invocation);
};

// Each is in the file of its name.
extern const struct command ingest_command, count_command;
extern const struct command lex_command, ls_command, cat_command, pack_command, verify_command;
extern const struct command serve_command, watch_command, unwatch_command, status_command;
extern const struct command profile_command;

// Reads the arguments after the command's name, obeys -C and --help, and runs the command.
int command_run(const struct command *command, int argc, char **argv);

// Obeys -C. Returns false after saying why not.
bool command_change_directory(const char *path);

// Obeys --version, and returns EXIT_OK.
int command_print_version(void);

// The last value given for a flag, or NULL.
const char *invocation_value(const struct invocation *invocation, const char *name);

// Prints a complaint about the command line, with a pointer to --help. Returns EXIT_TROUBLE.
__attribute__((format(printf, 2, 3))) int invocation_refuse(const struct invocation *invocation,
                                                            const char *format, ...);
