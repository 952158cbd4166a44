#include "base/escape.h"

#include <string.h>

size_t escape_utf8_length(const char *text, size_t size) {
    const unsigned char *bytes = (const unsigned char *)text;
    unsigned lead = bytes[0];
    if (lead < 0x80) {
        return 1;
    }
    size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    if (lead < 0xc2 || lead > 0xf4 || length > size) {
        return 0;
    }
    unsigned point = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        point = point << 6 | (bytes[i] & 0x3f);
    }
    static const unsigned least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point >= least[length] && point <= 0x10ffff && !surrogate ? length : 0;
}

void escape_to_utf8(struct buffer *out, const char *text, size_t size) {
    size_t copied = 0;
    for (size_t at = 0; at < size;) {
        size_t length = escape_utf8_length(text + at, size - at);
        if (length == 0) {
            buffer_append(out, text + copied, at - copied);
            buffer_printf(out, "\\x%02x", (unsigned char)text[at]);
            copied = ++at;
        }
        at += length;
    }
    buffer_append(out, text + copied, size - copied);
}

// The code point of a C0 or C1 control character or DEL; otherwise 0.
static unsigned control_code(const char *character) {
    const unsigned char *bytes = (const unsigned char *)character;
    if (bytes[0] == 0xc2) {
        return bytes[1] < 0xa0 ? bytes[1] : 0;
    }
    return bytes[0] < 0x20 || bytes[0] == 0x7f ? bytes[0] : 0;
}

// Copies the leading characters that no format escapes, and returns the first other one.
static const char *copy_plain(struct buffer *out, const char *text) {
    const char *end = text;
    while (*end >= ' ' && *end <= '~' && *end != '\\' && *end != '"') {
        end++;
    }
    buffer_append(out, text, (size_t)(end - text));
    return end;
}

void escape_for_terminal(struct buffer *out, const char *text) {
    while (*(text = copy_plain(out, text))) {
        size_t length = escape_utf8_length(text, strnlen(text, 4));
        if (length == 0 || control_code(text)) {
            buffer_printf(out, "\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (*text == '\\') {
            buffer_append_text(out, "\\");
        }
        buffer_append(out, text, length);
        text += length;
    }
}

bool escape_for_json(struct buffer *out, const char *text) {
    bool exact = true;
    buffer_append_text(out, "\"");
    while (*(text = copy_plain(out, text))) {
        size_t length = escape_utf8_length(text, strnlen(text, 4));
        if (length == 0) {
            buffer_printf(out, "\\\\x%02x", (unsigned char)*text++);
            exact = false;
            continue;
        }
        if (control_code(text)) {
            buffer_printf(out, "\\u%04x", control_code(text));
        } else if (*text == '"' || *text == '\\') {
            buffer_printf(out, "\\%c", *text);
        } else {
            buffer_append(out, text, length);
        }
        text += length;
    }
    buffer_append_text(out, "\"");
    return exact;
}
