// Rules form a chain from the deepest ignore file out to the user's global one, and the first link
// with a matching pattern decides. A repository inside another starts a chain of its own.
//
// Patterns see paths from the top of the work tree, which may lie above the source or below it.

#include "select/git/ignore.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bom.h"
#include "select/git/config.h"
#include "select/git/index.h"
#include "select/git/repository.h"
#include "select/pattern.h"
#include "select/text.h"

// A path of the source becomes one of the work tree by losing `skip` bytes and gaining `prefix`.
struct work_tree {
    struct buffer prefix;
    size_t skip;
    bool ignore_case;
    struct git_index tracked;
    struct shared_index *whole_index; // If `tracked` is only a part of it.
};

struct ignore_rules {
    atomic_uint references;
    struct ignore_rules *outer;
    struct work_tree *tree; // Owned by the outermost link.
    bool all_ignored;       // In an ignored directory, which only tracked files get out of.
    size_t base;            // How much of a path leads to the patterns' directory.
    struct pattern *patterns;
    size_t count, text_size;
    char text[]; // What the patterns point into.
};

struct ignore_rules *ignore_retain(struct ignore_rules *rules) {
    if (rules) {
        atomic_fetch_add_explicit(&rules->references, 1, memory_order_relaxed);
    }
    return rules;
}

void ignore_release(struct ignore_rules *rules) {
    while (rules && atomic_fetch_sub_explicit(&rules->references, 1, memory_order_acq_rel) == 1) {
        struct ignore_rules *outer = rules->outer;
        if (!outer && rules->tree) {
            buffer_free(&rules->tree->prefix);
            if (!rules->tree->whole_index) {
                git_index_free(&rules->tree->tracked);
            }
            shared_index_release(rules->tree->whole_index);
            free(rules->tree);
        }
        free(rules->patterns);
        free(rules);
        rules = outer;
    }
}

// Adds an empty link to the chain, which takes over the caller's reference to the rest.
static struct ignore_rules *push_link(struct ignore_rules **rules, size_t text_size) {
    struct ignore_rules *link = calloc(1, sizeof(*link) + text_size);
    if (!link) {
        return NULL;
    }
    link->outer = *rules;
    link->text_size = text_size;
    link->tree = *rules ? (*rules)->tree : calloc(1, sizeof(*link->tree));
    if (!link->tree) {
        free(link);
        return NULL;
    }
    atomic_init(&link->references, 1);
    return *rules = link;
}

// A line without its carriage return and unescaped trailing spaces.
static size_t trimmed_size(const char *line, size_t size) {
    size -= size > 0 && line[size - 1] == '\r';
    size = strnlen(line, size);
    size_t kept = 0;
    for (size_t i = 0; i < size; i++) {
        if (line[i] != ' ') {
            i += line[i] == '\\' && i + 1 < size;
            kept = i + 1;
        }
    }
    return kept;
}

static int parse_lines(struct ignore_rules *link, size_t size) {
    size_t capacity = 0;
    for (size_t start = 0, length = 0; start < size; start += length + 1) {
        const char *line = link->text + start;
        const char *newline = memchr(line, '\n', size - start);
        length = newline ? (size_t)(newline - line) : size - start;
        struct pattern pattern = pattern_parse(line, trimmed_size(line, length));
        if (pattern.size == 0 || line[0] == '#') {
            continue;
        }
        if (link->count == capacity) {
            capacity = 2 * capacity + 16;
            struct pattern *patterns = reallocarray(link->patterns, capacity, sizeof(*patterns));
            if (!patterns) {
                return -ENOMEM;
            }
            link->patterns = patterns;
        }
        pattern.fold_case = link->tree->ignore_case;
        link->patterns[link->count++] = pattern;
    }
    return 0;
}

// `name` is for complaints.
static int push_text(struct ignore_rules **rules, const char *text, size_t size, size_t base,
                     const char *name, struct buffer *why) {
    const char *encoding = text_wide_encoding(text, size, true);
    if (encoding) {
        text_complain(why, name, -EILSEQ, encoding);
        buffer_append_text(why, " is not supported; save the file as UTF-8");
        return -EILSEQ;
    }
    size_t bom = bom_size(text, size);
    if (size == bom) {
        return 0;
    }
    struct ignore_rules *link = push_link(rules, size - bom);
    if (link) {
        link->base = base;
        memcpy(link->text, text + bom, size - bom);
    }
    return link && parse_lines(link, size - bom) == 0 ? 0 : text_complain(why, name, -ENOMEM, NULL);
}

// git follows no link to an ignore file that lies in the work tree.
static int push_file(struct ignore_rules **rules, int directory, const char *file, int flags,
                     size_t base, const char *name, struct buffer *why) {
    struct buffer text = {0};
    int error = text_read(&text, directory, file, flags, TEXT_MAX_SIZE);
    if (!error) {
        error = push_text(rules, text.data, text.size, base, name, why);
    } else if (error == -ENOENT || (error == -ELOOP && (flags & O_NOFOLLOW))) {
        error = 0;
    } else {
        text_complain(why, name, error, error == -EFBIG ? "ignore file over 100 MiB" : NULL);
    }
    buffer_free(&text);
    return error;
}

static bool chain_matches(const struct ignore_rules *rules, const char *path, size_t size,
                          bool is_directory) {
    if (rules && rules->all_ignored) {
        return true;
    }
    for (; rules; rules = rules->outer) {
        for (size_t i = rules->count; i-- > 0;) {
            const struct pattern *pattern = &rules->patterns[i];
            if (pattern_matches(pattern, path + rules->base, size - rules->base, is_directory)) {
                return !pattern->negated;
            }
        }
    }
    return false;
}

// Steps into the directory at `path` in the work tree. If it is ignored, its own rules count for
// nothing, and the chain ignores everything.
static int enter(struct ignore_rules **rules, const char *path, size_t size, struct buffer *why) {
    if (size == 0 || !*rules || (*rules)->all_ignored || !chain_matches(*rules, path, size, true)) {
        return 0;
    }
    if (!push_link(rules, 0)) {
        return text_complain(why, path, -ENOMEM, NULL);
    }
    (*rules)->all_ignored = true;
    return 0;
}

static int read_repository(struct ignore_rules **rules, const struct repository *repository,
                           bool sha256, struct git_memo *memo, struct buffer *why) {
    struct work_tree *tree = (*rules)->tree;
    struct buffer path = {0};
    if (!buffer_printf(&path, "%s/info/exclude", repository->common_dir.data)) {
        return text_complain(why, ".git", -ENOMEM, NULL);
    }
    int error = push_file(rules, repository->top, path.data, 0, 0, path.data, why);
    buffer_free(&path);

    const char *prefix = tree->prefix.size ? tree->prefix.data : "";
    if (*prefix && (tree->whole_index = git_memo_index(memo, repository, sha256))) {
        tree->tracked = git_index_part(&tree->whole_index->names, prefix);
        return error;
    }
    return text_worse(error, git_index_read(&tree->tracked, repository, sha256, prefix, why));
}

// A submodule has the setting too, and names its own directory. A linked work tree shares it, and
// git pays it no heed there.
static int check_work_tree(const struct repository *repository, const char *named,
                           struct buffer *why) {
    if (repository->index.size ||
        strcmp(repository->git_dir.data, repository->common_dir.data) != 0) {
        return 0;
    }
    struct buffer path = {0};
    int result = buffer_printf(&path, "%s/%s", *named == '/' ? "" : repository->git_dir.data, named)
                     ? repository_is_same_directory(repository->top, repository->top, path.data)
                     : -ENOMEM;
    buffer_free(&path);
    if (result > 0) {
        return 0;
    }
    return text_complain(
        why, "core.worktree", result ? result : TEXT_WARNING,
        result
            ? NULL
            : "it names another directory, and was not followed; set GIT_DIR to have it followed");
}

// Fills a chain of one empty link with what holds for a whole work tree.
static int start_chain(struct ignore_rules **rules, const struct repository *repository,
                       struct git_memo *memo, struct buffer *why) {
    struct git_config config;
    int error = git_config_read(&config, repository, why);
    (*rules)->tree->ignore_case = config.ignore_case;
    const char *file = config.excludes_file.data;
    if (config.excludes_file.size &&
        (config.excludes_file_set || faccessat(repository->top, file, R_OK, 0) == 0 ||
         (errno != ENOENT && errno != EACCES && errno != ELOOP))) {
        error = text_worse(error, push_file(rules, repository->top, file, 0, 0, file, why));
    }
    if (repository->git_dir.size) {
        error = text_worse(error, read_repository(rules, repository, config.sha256, memo, why));
    }
    if (repository->git_dir.size && config.work_tree.size) {
        error = text_worse(error, check_work_tree(repository, config.work_tree.data, why));
    }
    git_config_free(&config);
    return error;
}

// Reads the ignore files from the top of the work tree down to the source's parent.
static int read_parents(struct ignore_rules **rules, int source, struct buffer *why) {
    const struct buffer *prefix = &(*rules)->tree->prefix;
    struct buffer name = {0};
    for (size_t i = 0; i < prefix->size; i++) {
        buffer_append_text(&name, prefix->data[i] == '/' ? "../" : "");
    }
    int error = buffer_append_text(&name, ".gitignore")
                    ? 0
                    : text_complain(why, ".gitignore", -ENOMEM, NULL);
    const char *file = name.data;
    for (size_t base = 0; !name.failed && base < prefix->size && !(*rules)->all_ignored;
         file += 3) {
        error = text_worse(error, push_file(rules, source, file, O_NOFOLLOW, base, file, why));
        size_t end = base + strcspn(prefix->data + base, "/");
        base = end + 1;
        if (base < prefix->size) { // ignore_read() enters the source itself.
            error = text_worse(error, enter(rules, prefix->data, end, why));
        }
    }
    buffer_free(&name);
    return error;
}

// The rules that reach the directory `source` from outside it.
static int read_outside(struct ignore_rules **rules, int source, struct git_memo *memo,
                        struct buffer *why) {
    *rules = NULL;
    if (!push_link(rules, 0)) {
        return text_complain(why, ".gitignore", -ENOMEM, NULL);
    }
    const struct repository *named = NULL;
    int error = git_memo_named_repository(memo, &named, why);
    struct repository repository;
    int found = repository_find(&repository, source, named, &(*rules)->tree->prefix);
    error = found < 0 ? text_complain(why, "looking for .git", found, NULL) : error;
    if (found <= 0) {
        repository.top = source;
    }
    error = text_worse(error, start_chain(rules, &repository, memo, why));
    if (found > 0) {
        close(repository.top);
    }
    repository_free(&repository);
    return text_worse(error, read_parents(rules, source, why));
}

// Returns 1, 0 or -ENOMEM.
static int tracks_files_in(const struct ignore_rules *rules, const char *path) {
    const struct work_tree *tree = rules->tree;
    struct buffer joined = {0};
    buffer_append(&joined, tree->prefix.data, tree->prefix.size);
    int result = buffer_append_text(&joined, path + tree->skip)
                     ? git_index_has_below(&tree->tracked, joined.data)
                     : -ENOMEM;
    buffer_free(&joined);
    return result;
}

// Starts a new chain if `directory` is the top of a work tree. To git it is not, if the repository
// around it tracks files there.
static int enter_repository(struct ignore_rules **rules, int directory, const char *path,
                            struct buffer *why) {
    struct repository repository;
    struct ignore_rules *inner = NULL;
    int error = repository_open(&repository, directory);
    int is_outers = error > 0 && *rules ? tracks_files_in(*rules, path) : 0;
    error = is_outers > 0 ? 0 : is_outers < 0 ? is_outers : error;
    if (error > 0 && push_link(&inner, 0)) {
        inner->tree->skip = strlen(path) + 1;
        ignore_release(*rules);
        *rules = inner;
        error = start_chain(rules, &repository, NULL, why); // With no prefix, it needs none.
    } else if (error) {
        error = text_complain(why, ".git", error > 0 ? -ENOMEM : error, NULL);
    }
    repository_free(&repository);
    return error;
}

// Adds the ignore file of the directory at `path`, from `text` or else from `directory`.
static int descend(struct ignore_rules **rules, const char *path, int directory, const char *text,
                   size_t size, struct buffer *why) {
    const struct work_tree *tree = *rules ? (*rules)->tree : &(struct work_tree){0};
    struct buffer name = {0};
    struct buffer base = {0};
    buffer_printf(&name, "%s%s.gitignore", path, *path ? "/" : "");
    buffer_printf(&base, "%s", tree->prefix.size ? tree->prefix.data : "");
    if (strlen(path) > tree->skip) {
        buffer_printf(&base, "%s/", path + tree->skip);
    }
    int error = name.failed || base.failed
                    ? text_complain(why, path, -ENOMEM, NULL)
                    : enter(rules, base.data, base.size - (base.size > 0), why);
    if (!error && !(*rules && (*rules)->all_ignored)) {
        error =
            text ? push_text(rules, text, size, base.size, name.data, why)
                 : push_file(rules, directory, ".gitignore", O_NOFOLLOW, base.size, name.data, why);
    }
    buffer_free(&name);
    buffer_free(&base);
    return error;
}

// Only the first step that fails is reported.
static int read_source(struct ignore_rules **rules, int source, struct git_memo *memo,
                       struct buffer *why) {
    int error = read_outside(rules, source, memo, why);
    struct buffer unreported = {0};
    error = text_worse(error, descend(rules, "", source, NULL, 0, error < 0 ? &unreported : why));
    buffer_free(&unreported);
    return error;
}

int ignore_read(struct ignore_rules **rules, struct ignore_rules *outer, int directory,
                const char *path, struct git_memo *memo, struct buffer *why) {
    if (*path == '\0') {
        return read_source(rules, directory, memo, why);
    }
    *rules = ignore_retain(outer);
    int error = enter_repository(rules, directory, path, why);
    return text_worse(error, descend(rules, path, directory, NULL, 0, why));
}

int ignore_parse(struct ignore_rules **rules, struct ignore_rules *outer, const char *text,
                 size_t size, const char *path, struct buffer *why) {
    *rules = ignore_retain(outer);
    return descend(rules, path, -1, text ? text : "", size, why);
}

static bool is_ignored(const struct ignore_rules *rules, const char *path, size_t size,
                       bool is_directory, bool spares_tracked) {
    return chain_matches(rules, path, size, is_directory) &&
           !(spares_tracked && git_index_has(&rules->tree->tracked, path, is_directory));
}

static bool matches(const struct ignore_rules *rules, const char *path, bool is_directory,
                    bool spares_tracked) {
    const char *slash = strrchr(path, '/');
    if (strcmp(slash ? slash + 1 : path, ".git") == 0) {
        return true;
    }
    if (!rules) {
        return false;
    }
    path += rules->tree->skip;
    const struct buffer *prefix = &rules->tree->prefix;
    size_t size = prefix->size + strlen(path);
    if (prefix->size == 0) {
        return is_ignored(rules, path, size, is_directory, spares_tracked);
    }
    char small[PATH_MAX];
    char *joined = size < sizeof(small) ? small : malloc(size + 1);
    if (!joined) {
        return false; // Better a file too many than one lost.
    }
    stpcpy(mempcpy(joined, prefix->data, prefix->size), path);
    bool ignored = is_ignored(rules, joined, size, is_directory, spares_tracked);
    if (joined != small) {
        free(joined);
    }
    return ignored;
}

bool ignore_matches(const struct ignore_rules *rules, const char *path, bool is_directory) {
    return matches(rules, path, is_directory, true);
}

bool ignore_matches_untracked(const struct ignore_rules *rules, const char *path) {
    return matches(rules, path, false, false);
}

bool ignore_covers_all(const struct ignore_rules *rules) {
    return rules && rules->all_ignored;
}

bool ignore_has_same_patterns(const struct ignore_rules *left, const struct ignore_rules *right) {
    for (; left && right; left = left->outer, right = right->outer) {
        if (left->base != right->base || left->all_ignored != right->all_ignored ||
            left->tree->ignore_case != right->tree->ignore_case ||
            left->text_size != right->text_size ||
            memcmp(left->text, right->text, left->text_size) != 0) {
            return false;
        }
    }
    return left == right;
}

const struct git_index *ignore_tracked(const struct ignore_rules *rules, size_t *prefix_size) {
    *prefix_size = rules ? rules->tree->prefix.size : 0;
    return rules ? &rules->tree->tracked : NULL;
}
