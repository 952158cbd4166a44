#include "chunk.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/escape.h"
#include "feed/internal.h"

static bool is_ascii(const char *text, size_t size) {
    uint8_t bits = 0;
    for (size_t i = 0; i < size; i++) {
        bits |= (uint8_t)text[i];
    }
    return bits < 0x80;
}

static size_t put(uint8_t *out, const void *value, size_t size) {
    if (out && size) {
        memcpy(out, value, size);
    }
    return size;
}

// Arrow's strings must be UTF-8: any other byte becomes \xNN, as with Python's backslashreplace.
static size_t put_path(uint8_t *out, const struct rf_entry *file) {
    if (is_ascii(file->path, file->path_size)) {
        return put(out, file->path, file->path_size);
    }
    static const char digits[] = "0123456789abcdef";
    size_t size = 0;
    for (const uint8_t *text = (const uint8_t *)file->path; *text;) {
        uint8_t *at = out ? out + size : NULL;
        size_t valid = escape_utf8_length((const char *)text, strnlen((const char *)text, 4));
        char escape[] = {'\\', 'x', digits[*text >> 4], digits[*text & 15]};
        size += valid ? put(at, text, valid) : put(at, escape, sizeof(escape));
        text += valid ? valid : 1;
    }
    return size;
}

static size_t put_hash(uint8_t *out, const struct rf_entry *file) {
    XXH128_canonical_t hash;
    if (out) {
        XXH128_canonicalFromHash(&hash, XXH3_128bits(file->data, file->size));
    }
    return put(out, &hash, sizeof(hash));
}

// Returns the size of a file's value in a column, and writes the value unless `out` is NULL.
static size_t put_value(uint8_t *out, const struct rf_entry *file, enum column column) {
    switch (column) {
    case COLUMN_PATH:
        return put_path(out, file);
    case COLUMN_PATH_BYTES:
        return put(out, file->path, file->path_size);
    case COLUMN_CONTENT:
        return put(out, file->data, file->size);
    case COLUMN_SIZE:
        return put(out, &file->size, sizeof(file->size));
    case COLUMN_MTIME:
        return put(out, &file->mtime_ns, sizeof(file->mtime_ns));
    case COLUMN_MODE:
        return put(out, &file->mode, sizeof(file->mode));
    case COLUMN_HASH:
        return put_hash(out, file);
    default:
        return 0;
    }
}

static int fill_column(struct chunk *chunk, enum column column, const struct rf_entry **files,
                       size_t rows) {
    int64_t *offsets = malloc((rows + 1) * sizeof(*offsets));
    if (!offsets) {
        return -ENOMEM;
    }
    offsets[0] = 0;
    for (size_t row = 0; row < rows; row++) {
        offsets[row + 1] = offsets[row] + put_value(NULL, files[row], column);
    }
    size_t size = offsets[rows];
    uint8_t *values = malloc(size ? size : 1);
    for (size_t row = 0; values && row < rows; row++) {
        put_value(values + offsets[row], files[row], column);
    }
    chunk->values[column] = values;
    chunk->size += size;
    if (column == COLUMN_PATH || column == COLUMN_PATH_BYTES || column == COLUMN_CONTENT) {
        chunk->offsets[column] = offsets;
        chunk->size += rows * sizeof(*offsets);
    } else {
        free(offsets);
    }
    return values ? 0 : -ENOMEM;
}

static int add_notice(struct chunk *chunk, const rf_batch *batch, const struct rf_entry *entry) {
    if (!chunk->notices) {
        chunk->notices = calloc(rf_batch_count(batch), sizeof(*chunk->notices));
        if (!chunk->notices) {
            return -ENOMEM;
        }
    }
    struct notice *notice = &chunk->notices[chunk->notice_count++];
    notice->path = strdup(entry->path);
    notice->message = strdup(entry->message);
    notice->kind = entry->kind;
    notice->error = entry->error;
    return notice->path && notice->message ? 0 : -ENOMEM;
}

static int start_tokens(struct chunk *chunk, const rf_batch *batch) {
    size_t count = rf_batch_count(batch);
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += rf_batch_entry(batch, i)->size;
    }
    chunk->offsets[COLUMN_TOKENS] = calloc(count + 1, sizeof(int64_t));
    return chunk->offsets[COLUMN_TOKENS] ? tokens_expect(&chunk->tokens, size) : -ENOMEM;
}

// Sorts the entries into files and notices, and returns the number of files or -ENOMEM. Lexing
// happens here, since it can refuse a file.
static ssize_t take_entries(struct chunk *chunk, const rf_feed *feed, const rf_batch *batch,
                            rf_lexer *lexer, const struct rf_entry **files) {
    bool lexing = columns_have(&chunk->columns, COLUMN_TOKENS);
    int error = lexing ? start_tokens(chunk, batch) : 0;
    ssize_t rows = 0;
    const struct rf_entry *entry;
    for (size_t i = 0; !error && (entry = rf_batch_entry(batch, i)); i++) {
        struct rf_entry chosen = *entry;
        enum rf_language language = RF_LANGUAGE_NONE;
        if (!feed_choose_language(feed, &chosen, &language)) {
            continue;
        }
        if (chosen.kind != RF_FILE) {
            error = add_notice(chunk, batch, &chosen);
            continue;
        }
        if (lexing) {
            error = tokens_append(&chunk->tokens, lexer, language, entry->data, entry->size);
            chunk->offsets[COLUMN_TOKENS][rows + 1] = chunk->tokens.count;
        }
        if (error == -EFBIG) {
            struct rf_entry refusal = {.path = entry->path,
                                       .message = "too large to lex",
                                       .kind = RF_FAILED,
                                       .error = error};
            error = add_notice(chunk, batch, &refusal);
        } else {
            files[rows++] = entry;
        }
    }
    chunk->size += chunk->tokens.count * (2 * sizeof(uint32_t) + sizeof(uint8_t));
    return error ? -ENOMEM : rows;
}

bool columns_have(const struct columns *columns, enum column column) {
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->order[i] == column) {
            return true;
        }
    }
    return false;
}

struct chunk *chunk_new(const rf_feed *feed, const rf_batch *batch, const struct columns *columns,
                        rf_lexer *lexer) {
    struct chunk *chunk = calloc(1, sizeof(*chunk));
    if (!chunk) {
        return NULL;
    }
    atomic_init(&chunk->references, 1);
    chunk->columns = *columns;

    const struct rf_entry **files = malloc(rf_batch_count(batch) * sizeof(*files));
    ssize_t rows = files ? take_entries(chunk, feed, batch, lexer, files) : -ENOMEM;
    int error = rows < 0 ? (int)rows : 0;
    chunk->rows = rows;
    for (size_t i = 0; !error && i < columns->count; i++) {
        if (columns->order[i] != COLUMN_TOKENS) {
            error = fill_column(chunk, columns->order[i], files, rows);
        }
    }
    free(files);
    if (error) {
        chunk_release(chunk);
        return NULL;
    }
    return chunk;
}

struct chunk *chunk_retain(struct chunk *chunk) {
    atomic_fetch_add(&chunk->references, 1);
    return chunk;
}

void chunk_release(struct chunk *chunk) {
    if (!chunk || atomic_fetch_sub(&chunk->references, 1) > 1) {
        return;
    }
    for (size_t column = 0; column < COLUMN_COUNT; column++) {
        free(chunk->offsets[column]);
        free(chunk->values[column]);
    }
    tokens_free(&chunk->tokens);
    for (size_t i = 0; i < chunk->notice_count; i++) {
        free(chunk->notices[i].path);
        free(chunk->notices[i].message);
    }
    free(chunk->notices);
    free(chunk);
}
