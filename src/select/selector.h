// Decides from a name alone what a feed does with it, before anything is opened. Every source asks
// here: a tree, a list, a git revision, an archive and a resident tree.
//
// A selector is compiled once from a feed's options, and any number of threads may then use it.
// Every `path` is relative to its source, and has no "./" before it or "/" after it.

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "select/git/ignore.h"
#include "select/options.h"

struct selector;

enum {
    SELECTOR_MAX_PATH = 1 << 20, // Of a path that is not from a walk.
};

enum candidate_type {
    CANDIDATE_DIRECTORY,
    CANDIDATE_FILE,    // A file on disk that is, or may be, regular. Only this is opened as an
                       // archive.
    CANDIDATE_OTHER,   // A link, a special file, a file that is gone, a member or a git blob.
    CANDIDATE_UNKNOWN, // Asking failed. It is wanted if a file or a directory of its name would be.
};

struct selector_candidate {
    const char *path;
    enum candidate_type type;

    // In a walk, which has accepted each directory above `path`: the number of names in `path`, and
    // the ignore rules of its directory. A flat list leaves both 0. Then the directories above
    // `path` are judged too, and ignore rules do not apply.
    unsigned depth;
    const struct ignore_rules *rules;

    bool any_shard; // The source shares its work out by something else, as a pack does by frames.
};

enum selection {
    SELECT_NOTHING,
    SELECT_DESCEND,
    SELECT_READ,            // If it is no regular file, it is reported as skipped.
    SELECT_ARCHIVE,         // Open it for its members. If it is no archive, it is not wanted.
    SELECT_ARCHIVE_OR_READ, // Likewise, but if it is no archive, read it.
};

// `options` outlives the selector, and does not change. Returns NULL when memory runs out.
struct selector *selector_new(const struct options *options);

// Accepts NULL.
void selector_free(struct selector *selector);

enum selection selector_choose(struct selector *selector,
                               const struct selector_candidate *candidate);

// For what is sharded and not filtered: a file named as a source, or a report about a directory.
bool selector_in_shard(const struct selector *selector, const char *path);

// For ignore_read().
struct git_memo *selector_git_memo(struct selector *selector);

// How often selector_choose() has left out an archive that "archives" would have opened.
uint64_t selector_archives_passed_over(const struct selector *selector);

// The languages of the files that selector_choose() has left out only for their extensions.
language_set selector_languages_passed_over(const struct selector *selector);
