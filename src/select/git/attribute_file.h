// What one file in the language of gitattributes(5) says of linguist-generated and
// linguist-vendored. Lines about other attributes are not kept.

#pragma once

#include "base/buffer.h"

enum attribute_state {
    ATTRIBUTE_UNMENTIONED,
    ATTRIBUTE_UNSPECIFIED, // By "!name", which takes back what an earlier line said.
    ATTRIBUTE_FALSE,
    ATTRIBUTE_TRUE,
};

struct git_attributes {
    enum attribute_state generated, vendored;
};

// A zeroed struct says nothing.
struct attribute_file {
    struct buffer text;
    // These point into `text`. Some files list thousands of paths, so the patterns without
    // wildcards are kept apart, sorted.
    struct buffer macros, rules, literal_rules;
};

// The two files of a work tree that may define macros. The first wins.
struct attribute_macros {
    const struct attribute_file *info, *top;
};

// Both read `file->text`, and return 0 or -ENOMEM. A macro may use those that precede it.
int attribute_file_parse_macros(struct attribute_file *file, struct attribute_macros macros);
int attribute_file_parse_rules(struct attribute_file *file, struct attribute_macros macros);

// Fills in what is still unmentioned. `path` is relative to the file's directory.
void attribute_file_apply(const struct attribute_file *file, const char *path, size_t size,
                          struct git_attributes *attributes);

void attribute_file_free(struct attribute_file *file);
