// What a feed asks of its loader. The library and the daemon both build this from the same
// name and value pairs, so an option means the same embedded and through a socket.
//
// options.toml lists every option, and option_table.c is made from it.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "lexer/language.h"
#include "select/option_table.h"

enum {
    OPTIONS_MAX_JOBS = 256,
};

enum engine_kind {
    ENGINE_AUTO,
    ENGINE_URING,
    ENGINE_THREADS,
};

// Which files are read as archives, giving their members in place of themselves.
enum archive_policy {
    ARCHIVES_NAMED, // Sources, known by their content.
    ARCHIVES_ALL,   // Also files met in a walk that have an archive's name.
    ARCHIVES_NONE,
};

struct string_list {
    char **items;
    size_t count;
};

struct options {
    bool content; // It is loaded. See column_plan_settle().
    bool stat;
    bool unordered;
    enum engine_kind engine;
    unsigned jobs; // 0: the loader chooses.
    uint64_t max_file_size;
    uint64_t max_window; // The most memory that a decoder may ask for.
    enum archive_policy archives;
    struct string_list archive_extensions;
    bool drops_archives; // A filter would, if one were read as a plain file. See
                         // column_plan_settle().

    struct string_list extensions; // Without the dot.
    language_set languages;        // 0 unless given. It reaches a daemon in MESSAGE_START.
    struct string_list globs;
    struct string_list excludes;
    unsigned max_depth; // A source's own entries have depth 1. UINT_MAX: any.
    bool follow;
    bool one_file_system;
    bool gitignore;
    bool null_separated; // Of file lists.
    uint32_t shard;      // From 0.
    uint32_t shard_count;
    char *git_revision; // NULL unless given.
    char *since;        // NULL unless given.
    bool wait;
};

// Who acts on an option. Only the loader's cross a daemon's socket as text.
enum option_reader {
    READ_BY_LOADER,
    READ_BY_FEED,
    READ_BY_COMMAND,
    READ_BY_PLAN,
};

struct option_info {
    enum option_id id;
    const char *name;
    enum option_reader reader;
    enum option_type type;
    size_t offset;             // In struct options.
    const char *default_value; // Or NULL.
    const char *takes;         // For a complaint about its value.
};

// How a setting is spelled on a command line.
struct flag {
    const char *name;  // Without the dashes. NULL ends a list.
    char letter;       // 0 for none.
    const char *value; // What the help calls its value; NULL for a switch.
    const char *help;
};

extern const struct option_info option_table[OPTION_COUNT];

// The flags of the options that have one, which every command that reads sources takes.
extern const struct flag option_flags[];

// Returns NULL if there is no such option.
const struct option_info *option_find(const char *name);

// Appends to `why` that the option does not take `value`, which may be NULL. Returns -EINVAL.
int option_refuse(const struct option_info *option, const char *value, struct buffer *why);

void options_init(struct options *options);
void options_free(struct options *options);

// Sets one of the loader's options. Returns 0, -ENOMEM, or -EINVAL with the reason appended to
// `why`.
int options_set(struct options *options, const char *name, const char *value, struct buffer *why);

// Reads a switch's value: "yes" or NULL, or "no".
bool options_parse_switch(const char *value, bool *on);
