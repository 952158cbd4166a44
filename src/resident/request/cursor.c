#include "resident/request/cursor.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// FNV-1a, over the text and its NUL.
static uint32_t hash_text(uint32_t hash, const char *text) {
    hash ^= UINT32_C(0x811c9dc5);
    do {
        hash = (hash ^ (unsigned char)*text) * UINT32_C(0x01000193);
    } while (*text++);
    return hash;
}

void cursor_add_source(struct cursor *cursor, const char *name, const struct watch_node *node) {
    cursor->names = hash_text(cursor->names, name);
    // A request may outlive its tree, and give a cursor that is later than the tree which has taken
    // its place. That one need never have seen a file that the request has sent.
    char born[24];
    snprintf(born, sizeof(born), "%" PRIu64, node ? node->tree->born : 0);
    cursor->places = hash_text(cursor->places, born);
    for (; node; node = node->parent) {
        cursor->places = hash_text(cursor->places, node->name);
    }
    cursor->places = hash_text(cursor->places, "");
}

void cursor_format(const struct cursor *cursor, char text[static CURSOR_TEXT_SIZE]) {
    snprintf(text, CURSOR_TEXT_SIZE, "rf1-%016" PRIx64 "-%" PRIx64 "-%08" PRIx32 "%08" PRIx32,
             cursor->daemon_id, cursor->stamp, cursor->names, cursor->places);
}

bool cursor_parse(struct cursor *cursor, const char *text) {
    uint64_t fields[3] = {0};
    const char *at = strchr(text, '-');
    for (size_t i = 0; i < 3 && at && *at == '-'; i++) {
        fields[i] = strtoull(at + 1, (char **)&at, 16);
    }
    *cursor = (struct cursor){fields[0], fields[1], fields[2] >> 32, (uint32_t)fields[2]};

    // Only the very text that was given out is a cursor.
    char canonical[CURSOR_TEXT_SIZE];
    cursor_format(cursor, canonical);
    return strcmp(text, canonical) == 0;
}
