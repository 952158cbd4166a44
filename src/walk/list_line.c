#include "walk/list_line.h"

#include <string.h>

#include "base/bom.h"

#define SPACES " \t"
#define PADDING SPACES ",;\r"

bool list_line_is_odd(const char *line, size_t size) {
    return strchr(SPACES "\"'", line[0]) || strchr(PADDING, line[size - 1]) ||
           bom_size(line, size) > 0 || memchr(line, '\\', size);
}

static bool is_octal(char digit, char most) {
    return digit >= '0' && digit <= most;
}

// Returns false for an escape that git does not write.
static bool undo_escapes(struct buffer *path, const char *at, const char *end) {
    static const char letters[] = "abtnvfr\"\\";
    while (at < end) {
        char byte = *at++;
        const char *letter = byte == '\\' && at < end ? strchr(letters, *at) : NULL;
        if (letter) {
            byte = "\a\b\t\n\v\f\r\"\\"[letter - letters];
            at++;
        } else if (byte == '\\' && end - at >= 3 && is_octal(at[0], '3') && is_octal(at[1], '7') &&
                   is_octal(at[2], '7')) {
            byte = (char)((at[0] & 3) << 6 | (at[1] & 7) << 3 | (at[2] & 7));
            at += 3;
        } else if (byte == '\\' || byte == '"') {
            return false;
        }
        if (byte == '\0') {
            return false;
        }
        buffer_append(path, &byte, 1);
    }
    return true;
}

// Inside double quotes, a spreadsheet doubles each one.
static void undo_doubling(struct buffer *path, const char *at, const char *end, char quote) {
    for (; at < end; at++) {
        at += quote == '"' && at[0] == '"' && at + 1 < end && at[1] == '"';
        buffer_append(path, at, 1);
    }
}

void list_line_read(struct buffer *path, const char *line, enum line_spelling spelling) {
    const char *start = line + bom_size(line, strlen(line));
    start += strspn(start, SPACES);
    const char *end = strchr(start, '\0');
    while (end > start) {
        bool is_empty_field =
            end - start > 2 && strchr(",;", end[-3]) && memcmp(end - 2, "\"\"", 2) == 0;
        if (!is_empty_field && !strchr(PADDING, end[-1])) {
            break;
        }
        end -= is_empty_field ? 3 : 1;
    }
    bool is_quoted = end - start > 2 && (*start == '"' || *start == '\'') && end[-1] == *start;
    buffer_truncate(path, 0);
    if (is_quoted && spelling == SPELLED_BY_GIT && *start == '"' &&
        undo_escapes(path, start + 1, end - 1)) {
        return;
    }
    buffer_truncate(path, 0);
    undo_doubling(path, start + is_quoted, end - is_quoted, is_quoted ? *start : '\0');
    buffer_append(path, "", 0);
    for (char *at = path->data;
         spelling == SPELLED_ON_WINDOWS && !path->failed && (at = strchr(at, '\\'));) {
        *at = '/';
    }
}
