// Turns the offsets of lexical errors into lines and columns.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/bom.h"

// How far into a file its lines have been counted. Errors come in order, so each byte is read once.
struct text_position {
    uint32_t offset, line, column;
};

#define TEXT_POSITION_START {0, 1, 1}

// A line ends at LF, CR or both. A column counts characters, and a BOM is none.
static inline void text_position_advance(struct text_position *place, const uint8_t *text,
                                         size_t size, uint32_t offset) {
    if (place->offset == 0) {
        place->offset = (uint32_t)bom_size(text, offset);
    }
    for (; place->offset < offset; place->offset++) {
        uint8_t byte = text[place->offset];
        bool crlf = byte == '\r' && place->offset + 1 < size && text[place->offset + 1] == '\n';
        if (byte == '\n' || (byte == '\r' && !crlf)) {
            place->line++;
            place->column = 1;
        } else {
            place->column += (byte & 0xc0) != 0x80;
        }
    }
}
