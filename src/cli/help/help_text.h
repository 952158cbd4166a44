// The parts of a command's --help. packaging/help reads that text to make the manual pages and the
// completions, and tests/cli/test_help.py runs each example in it.

#pragma once

#include "base/buffer.h"
#include "select/options.h"

// The names that a flag takes a list of, where they are too many for the flag's own line.
struct flag_values {
    const char *flag;                        // Without the dashes. NULL ends a list.
    void (*write_names)(struct buffer *out); // With ", " between them.
};

void help_write_flags(struct buffer *out, const char *heading, const struct flag *flags);

void help_write_values(struct buffer *out, const struct flag_values *values);

// Each line of `examples` is empty, or is a comment after "# ", or a command line after "$ ".
void help_write_examples(struct buffer *out, const char *heading, const char *examples);

// For `write_names`: what the --language of `lex` takes.
void help_name_lexed_languages(struct buffer *out);
