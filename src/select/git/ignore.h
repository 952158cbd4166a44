// git's ignore rules. A `struct ignore_rules` holds the rules in force in one directory. It never
// changes once made and is counted by reference, so any thread may use it. NULL holds no rules.
//
// Every `path` is relative to the source, as in selector.h; the source itself is "".

#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "select/git/index.h"
#include "select/git/memo.h"

struct ignore_rules;

// Sets `*rules` to a new reference to the rules of `directory`, which is at `path`: those of its
// parent, `outer`, plus its own .gitignore. The source has no `outer`, and gets the user's global
// file, info/exclude, and the .gitignore files of its parents instead.
//
// Call it for every directory, from the source down, whether or not it has a .gitignore: it may be
// the top of another repository, or an ignored directory that is entered only for its tracked
// files. On an error it appends the file's name and the cause to `why`, and `*rules` holds what
// could still be read. A positive result is a warning, with its text in `why` likewise.
int ignore_read(struct ignore_rules **rules, struct ignore_rules *outer, int directory,
                const char *path, struct git_memo *memo, struct buffer *why);

// The same, for a .gitignore that is already in memory. It sees no repository.
int ignore_parse(struct ignore_rules **rules, struct ignore_rules *outer, const char *text,
                 size_t size, const char *path, struct buffer *why);

// For an entry of the directory that `rules` were made for. ".git" is always ignored, and what git
// tracks never is.
bool ignore_matches(const struct ignore_rules *rules, const char *path, bool is_directory);

// The same, but as if git tracked nothing.
bool ignore_matches_untracked(const struct ignore_rules *rules, const char *path);

// Whether they are those of an ignored directory, in which a .gitignore counts for nothing.
bool ignore_covers_all(const struct ignore_rules *rules);

// Whether two sets of rules for one directory were made from the same texts.
bool ignore_has_same_patterns(const struct ignore_rules *left, const struct ignore_rules *right);

// What git tracks under the source, or in the work tree if that starts inside the source. The rules
// of one work tree all give the same pointer. Each name starts with `*prefix_size` bytes that lead
// to that directory.
const struct git_index *ignore_tracked(const struct ignore_rules *rules, size_t *prefix_size);

struct ignore_rules *ignore_retain(struct ignore_rules *rules);
void ignore_release(struct ignore_rules *rules);
