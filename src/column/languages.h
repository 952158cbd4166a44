// The column "language", which knows many more languages than have lexers.

#pragma once

#include "base/buffer.h"
#include "lexer/language.h"

// A language that has a lexer keeps its enum rf_language, and the others follow. 0 is none.
typedef unsigned language_id;

enum {
    LANGUAGE_ID_LIMIT = 128,
};

// The languages that a feed is to keep. A zeroed struct keeps every file.
struct language_filter {
    language_set lexed;
    bool any_other;
    bool others[LANGUAGE_ID_LIMIT];
};

// The names, extensions and interpreters of the languages without lexers, sorted to be looked up.
struct language_index;

// Returns NULL when memory runs out. free() frees it.
struct language_index *language_index_new(void);

// `data` may be NULL. A .h file is C if the filter keeps C and not C++.
language_id language_identify(const struct language_index *index,
                              const struct language_filter *filter, const char *path,
                              const uint8_t *data, size_t size);

// TSX is named "typescript". Returns NULL for 0, and past the last.
const char *language_id_name(language_id language);

// Adds a language by its name or an extension, in any letter case. Returns false for any other.
bool language_filter_add(struct language_filter *filter, const char *name, size_t size);

// The language of a filter that keeps only one, or else 0.
language_id language_filter_only(const struct language_filter *filter);

bool language_filter_keeps(const struct language_filter *filter, language_id language);

// Appends every name, with commas between.
void language_list_names(struct buffer *out);
