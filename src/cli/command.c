#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "cli/output.h"

enum {
    MAX_FLAGS = 64,
    FIRST_LONG_CODE = 256,
};

static const struct flag common_flags[] = {
    {"directory", 'C', "DIR", "change to DIR first"},
    {"help", 'h', NULL, "print this help"},
    {"version", 0, NULL, "print the version"},
    {0},
};

// A command's flags, and the same as getopt_long() wants them.
struct flag_parser {
    const struct flag *flags[MAX_FLAGS];
    size_t count;
    struct option long_options[MAX_FLAGS + 1];
    char letters[2 * MAX_FLAGS + 2];
};

static const struct flag *find_flag(const struct flag_parser *parser, int code) {
    if (code >= FIRST_LONG_CODE) {
        return parser->flags[code - FIRST_LONG_CODE];
    }
    for (size_t i = 0; i < parser->count; i++) {
        if (parser->flags[i]->letter == code) {
            return parser->flags[i];
        }
    }
    return NULL;
}

static void add_flags(struct flag_parser *parser, const struct flag *flags) {
    for (const struct flag *flag = flags; flag && flag->name && parser->count < MAX_FLAGS; flag++) {
        parser->long_options[parser->count] =
            (struct option){flag->name, flag->value ? required_argument : no_argument, NULL,
                            FIRST_LONG_CODE + (int)parser->count};
        parser->flags[parser->count++] = flag;
        char *end = strchr(parser->letters, '\0');
        end[0] = flag->letter;
        end[1] = flag->letter && flag->value ? ':' : '\0';
    }
}

static int print_help(const struct command *command) {
    struct buffer out = {0};
    buffer_printf(&out, "Usage: ringfeed %s [FLAG]...%s%s\n\n%s\n", command->name,
                  command->operands && *command->operands ? " " : "",
                  command->operands ? command->operands : "", command->summary);
    buffer_printf(&out, "\n%s", command->details);
    if (command->reads_sources) {
        buffer_append_text(
            &out,
            "\nA SOURCE is a directory, a file, an archive, ARCHIVE/MEMBER, or - for standard "
            "input.\n"
            "A LIST has commas between its items. A SIZE is in bytes, or ends in K, M or G.\n");
    }
    help_write_examples(&out, "Examples", command->examples);
    if (command->flags && command->flags->name) {
        help_write_flags(&out, "Flags", command->flags);
    }
    if (command->reads_sources) {
        help_write_flags(&out, "Selecting and loading", option_flags);
    }
    help_write_flags(&out, "General", common_flags);
    for (const struct flag_values *values = command->values; values && values->flag; values++) {
        help_write_values(&out, values);
    }
    output_flush(&out);
    buffer_free(&out);
    return EXIT_OK;
}

int command_print_version(void) {
    char line[64];
    output_write(line, (size_t)snprintf(line, sizeof(line), "ringfeed %s\n", rf_version()));
    return EXIT_OK;
}

bool command_change_directory(const char *path) {
    if (chdir(path) != 0) {
        output_complain("%s: %s", path, system_error_text(-errno));
        return false;
    }
    return true;
}

int invocation_refuse(const struct invocation *invocation, const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    output_complain("%s (try 'ringfeed %s --help')", text, invocation->command->name);
    return EXIT_TROUBLE;
}

const char *invocation_value(const struct invocation *invocation, const char *name) {
    for (size_t i = invocation->flag_count; i-- > 0;) {
        if (strcmp(invocation->flags[i].name, name) == 0) {
            return invocation->flags[i].value;
        }
    }
    return NULL;
}

static int refuse_flag(const struct invocation *invocation, int code, char **argv) {
    char letter[] = {'-', (char)optopt, '\0'};
    const char *word = optopt > 0 && optopt < FIRST_LONG_CODE ? letter : argv[optind - 1];
    return invocation_refuse(invocation, code == ':' ? "%s needs a value" : "unknown flag '%s'",
                             word);
}

static int parse_and_run(struct invocation *invocation, struct buffer *given, int argc,
                         char **argv) {
    const struct command *command = invocation->command;
    struct flag_parser parser = {.letters = ":"};
    add_flags(&parser, command->flags);
    add_flags(&parser, command->reads_sources ? option_flags : NULL);
    add_flags(&parser, common_flags);
    for (int code;
         (code = getopt_long(argc, argv, parser.letters, parser.long_options, NULL)) != -1;) {
        const struct flag *flag = find_flag(&parser, code);
        if (!flag) {
            return refuse_flag(invocation, code, argv);
        }
        if (strcmp(flag->name, "help") == 0) {
            return print_help(command);
        }
        if (strcmp(flag->name, "version") == 0) {
            return command_print_version();
        }
        if (strcmp(flag->name, "directory") != 0) {
            struct given_flag one = {flag->name, flag->value ? optarg : "yes"};
            buffer_append(given, &one, sizeof(one));
        } else if (!command_change_directory(optarg)) {
            return EXIT_TROUBLE;
        }
    }
    if (given->failed) {
        output_complain("out of memory");
        return EXIT_TROUBLE;
    }
    invocation->flags = (struct given_flag *)given->data;
    invocation->flag_count = given->size / sizeof(struct given_flag);
    invocation->operands = argv + optind;
    invocation->operand_count = (size_t)(argc - optind);
    return command->run(invocation);
}

int command_run(const struct command *command, int argc, char **argv) {
    struct buffer given = {0};
    int status = parse_and_run(&(struct invocation){.command = command}, &given, argc, argv);
    buffer_free(&given);
    return status;
}
