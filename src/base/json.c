#include "base/json.h"

#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "base/number.h"

void json_begin_value(struct buffer *out, const char *key) {
    if (out->size > 0 && !strchr("{[\n", out->data[out->size - 1])) {
        buffer_append(out, ",", 1);
    }
    if (key) {
        escape_for_json(out, key);
        buffer_append(out, ":", 1);
    }
}

static void write_word(struct buffer *out, const char *key, const char *word) {
    json_begin_value(out, key);
    buffer_append_text(out, word);
}

void json_begin_object(struct buffer *out, const char *key) {
    write_word(out, key, "{");
}

void json_end_object(struct buffer *out) {
    buffer_append_text(out, "}");
}

void json_begin_array(struct buffer *out, const char *key) {
    write_word(out, key, "[");
}

void json_end_array(struct buffer *out) {
    buffer_append_text(out, "]");
}

void json_end_line(struct buffer *out) {
    buffer_append_text(out, "}\n");
}

void json_text(struct buffer *out, const char *key, const char *text) {
    json_begin_value(out, key);
    escape_for_json(out, text);
}

void json_path(struct buffer *out, const char *path) {
    json_begin_value(out, "path");
    if (!escape_for_json(out, path)) {
        write_word(out, "path_hex", "\"");
        for (; *path; path++) {
            buffer_printf(out, "%02x", (unsigned char)*path);
        }
        buffer_append_text(out, "\"");
    }
}

void json_unsigned(struct buffer *out, const char *key, uint64_t value) {
    char digits[NUMBER_MAX_DIGITS];
    json_begin_value(out, key);
    buffer_append(out, digits, (size_t)(number_write(digits, value) - digits));
}

void json_signed(struct buffer *out, const char *key, int64_t value) {
    char text[1 + NUMBER_MAX_DIGITS] = "-";
    char *end = value < 0 ? number_write(text + 1, -(uint64_t)value) : number_write(text, value);
    json_begin_value(out, key);
    buffer_append(out, text, (size_t)(end - text));
}

void json_decimal(struct buffer *out, const char *key, double value, int digits) {
    if (!isfinite(value)) {
        json_null(out, key);
        return;
    }
    json_begin_value(out, key);
    buffer_printf(out, "%.*f", digits, value);
}

void json_bool(struct buffer *out, const char *key, bool value) {
    write_word(out, key, value ? "true" : "false");
}

void json_null(struct buffer *out, const char *key) {
    write_word(out, key, "null");
}
