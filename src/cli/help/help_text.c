#include "cli/help/help_text.h"

#include <stdio.h>
#include <string.h>

#include "ringfeed/lexer.h"

enum {
    HELP_WIDTH = 100,
};

void help_write_flags(struct buffer *out, const char *heading, const struct flag *flags) {
    buffer_printf(out, "\n%s:\n", heading);
    for (const struct flag *flag = flags; flag->name; flag++) {
        char form[64];
        snprintf(form, sizeof(form), "%c%c%c --%s %s", flag->letter ? '-' : ' ',
                 flag->letter ? flag->letter : ' ', flag->letter ? ',' : ' ', flag->name,
                 flag->value ? flag->value : "");
        buffer_printf(out, "  %-25s  %s\n", form, flag->help);
    }
}

static void write_wrapped(struct buffer *out, const char *words) {
    size_t column = 0;
    for (const char *word = words; *word; word += strspn(word, " ")) {
        size_t size = strcspn(word, " ");
        if (column + 1 + size > HELP_WIDTH) {
            buffer_append_text(out, "\n");
            column = 0;
        }
        const char *gap = column == 0 ? "  " : " ";
        buffer_printf(out, "%s%.*s", gap, (int)size, word);
        column += strlen(gap) + size;
        word += size;
    }
    buffer_append_text(out, "\n");
}

void help_write_values(struct buffer *out, const struct flag_values *values) {
    struct buffer names = {0};
    values->write_names(&names);
    buffer_printf(out, "\nValues of --%s:\n", values->flag);
    write_wrapped(out, names.failed ? "" : names.data);
    out->failed |= names.failed;
    buffer_free(&names);
}

void help_write_examples(struct buffer *out, const char *heading, const char *examples) {
    buffer_printf(out, "\n%s:\n", heading);
    for (const char *line = examples; *line;) {
        size_t size = strcspn(line, "\n");
        buffer_printf(out, "%s%.*s\n", size > 0 ? "  " : "", (int)size, line);
        line += size + (line[size] == '\n');
    }
}

void help_name_lexed_languages(struct buffer *out) {
    buffer_append_text(out, "auto");
    for (enum rf_language language = RF_LANGUAGE_DART; rf_language_name(language); language++) {
        if (language != RF_LANGUAGE_TSX) {
            buffer_printf(out, ", %s", rf_language_name(language));
        }
    }
}
