// Lines that git would refuse are passed over: git itself tells the user about those.

#include "select/git/config.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bom.h"
#include "select/pattern.h"
#include "select/text.h"

enum {
    MAX_INCLUDE_DEPTH = 10, // As in git.
    MAX_FILES = 1000,       // Files that include each other many times would take for ever.
};

struct config_reader {
    struct git_config *config;
    const struct repository *repository;
    struct buffer *why;
    unsigned depth;
    unsigned files;
    int error; // The last one.
};

struct config_setting {
    const char *file;
    struct buffer section;
    struct buffer subsection;
    struct buffer key;
    struct buffer value;
};

static void read_file(struct config_reader *reader, const char *path);

static const char *text_of(const struct buffer *buffer) {
    return buffer->size ? buffer->data : "";
}

static bool is_true(const char *value) {
    return strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0 ||
           strcasecmp(value, "on") == 0 || strtol(value, NULL, 10) != 0;
}

// Appends `path`, with "~/" expanded. A relative one is taken from the directory of `file`, if any.
static void expand_path(struct buffer *out, const char *path, const char *file) {
    const char *home = getenv("HOME");
    const char *slash = file ? strrchr(file, '/') : NULL;
    if (home && strncmp(path, "~/", 2) == 0) {
        buffer_append_text(out, home);
        path++;
    } else if (slash && path[0] != '/') {
        buffer_append(out, file, slash + 1 - file);
    }
    buffer_append_text(out, path);
}

// In a condition, a glob that ends with "/" takes all that is below. Frees `glob`.
static bool condition_matches(struct buffer *glob, const char *text, size_t size, bool fold_case) {
    if (glob->size && glob->data[glob->size - 1] == '/') {
        buffer_append_text(glob, "**");
    }
    struct pattern pattern = {glob->data, glob->size, .anchored = true, .fold_case = fold_case};
    bool matches = pattern_matches(&pattern, text, size, true);
    buffer_free(glob);
    return matches;
}

static bool git_dir_matches(const struct repository *repository, const char *text, const char *file,
                            bool fold_case) {
    struct buffer glob = {0};
    if (strncmp(text, "./", 2) == 0) {
        expand_path(&glob, text + 2, file);
    } else {
        buffer_append_text(&glob, text[0] == '/' || text[0] == '~' ? "" : "**/");
        expand_path(&glob, text, NULL);
    }
    struct buffer path = {0};
    repository_real_path(&path, repository->top, repository->git_dir.data);
    bool matches = condition_matches(&glob, path.data, path.size, fold_case);
    buffer_free(&path);
    return matches;
}

static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool branch_matches(const struct repository *repository, const char *text) {
    struct buffer head = {0};
    int error = repository_read(&head, repository, &repository->git_dir, "HEAD", PATH_MAX);
    const char *branch = error ? NULL : after(head.data, "ref: refs/heads/");
    struct buffer glob = {0};
    bool matches = branch && buffer_append_text(&glob, text) &&
                   condition_matches(&glob, branch, strcspn(branch, "\r\n"), false);
    buffer_free(&head);
    return matches;
}

static bool condition_holds(const struct repository *repository,
                            const struct config_setting *setting) {
    if (repository->git_dir.size == 0) {
        return false;
    }
    const char *condition = text_of(&setting->subsection);
    const char *rest = NULL;
    if ((rest = after(condition, "gitdir:")) || (rest = after(condition, "gitdir/i:"))) {
        return git_dir_matches(repository, rest, setting->file, after(condition, "gitdir/i:"));
    }
    return (rest = after(condition, "onbranch:")) && branch_matches(repository, rest);
}

static bool is_setting(const struct config_setting *setting, const char *section, const char *key) {
    return strcasecmp(text_of(&setting->section), section) == 0 &&
           strcasecmp(text_of(&setting->key), key) == 0;
}

static void include(struct config_reader *reader, const struct config_setting *setting) {
    if (reader->depth == MAX_INCLUDE_DEPTH || reader->files >= MAX_FILES) {
        if (reader->error != -ELOOP) {
            reader->error = text_complain(reader->why, setting->file, -ELOOP, "too many includes");
        }
        return;
    }
    struct buffer path = {0};
    expand_path(&path, text_of(&setting->value), setting->file);
    reader->depth++;
    read_file(reader, text_of(&path));
    reader->depth--;
    buffer_free(&path);
}

static void apply(struct config_reader *reader, const struct config_setting *setting) {
    struct git_config *config = reader->config;
    const char *value = text_of(&setting->value);
    if (setting->subsection.size) {
        if (is_setting(setting, "includeIf", "path") &&
            condition_holds(reader->repository, setting)) {
            include(reader, setting);
        }
    } else if (is_setting(setting, "include", "path")) {
        include(reader, setting);
    } else if (is_setting(setting, "core", "excludesFile")) {
        buffer_truncate(&config->excludes_file, 0);
        expand_path(&config->excludes_file, value, NULL);
        config->excludes_file_set = true;
    } else if (is_setting(setting, "core", "ignoreCase")) {
        config->ignore_case = is_true(value);
    } else if (is_setting(setting, "extensions", "objectFormat")) {
        config->sha256 = strcmp(value, "sha256") == 0;
    } else if (is_setting(setting, "extensions", "worktreeConfig")) {
        config->per_work_tree = is_true(value);
    }
}

static const char *parse_name(const char *at, struct buffer *name) {
    size_t size = strcspn(at, " \t\r\n\"]=#;");
    buffer_truncate(name, 0);
    buffer_append(name, at, size);
    return at + size + strspn(at + size, " \t\r");
}

// Parses `name]` or `name "subsection"]`.
static const char *parse_section(const char *at, struct config_setting *setting) {
    at = parse_name(at, &setting->section);
    buffer_truncate(&setting->subsection, 0);
    if (*at == '"') {
        for (at++; *at && *at != '"' && *at != '\n'; at++) {
            at += at[0] == '\\' && at[1];
            buffer_append(&setting->subsection, at, 1);
        }
        at += *at == '"';
    }
    return at + (*at == ']');
}

// Parses what follows a backslash in a value.
static const char *parse_escape(const char *at, struct buffer *value) {
    static const char letters[] = "ntb";
    at += at[0] == '\r' && at[1] == '\n';
    if (*at && *at != '\n') {
        const char *letter = strchr(letters, *at);
        buffer_append(value, letter ? &"\n\t\b"[letter - letters] : at, 1);
    }
    return at + (*at != '\0');
}

static const char *parse_value(const char *at, struct buffer *value) {
    bool quoted = false;
    size_t kept = 0; // Leaves out the unquoted space at the end.
    at += strspn(at, " \t");
    while (*at && *at != '\n' && (quoted || (*at != '#' && *at != ';'))) {
        char byte = *at++;
        if (byte == '"') {
            quoted = !quoted;
        } else if (byte == '\\') {
            at = parse_escape(at, value);
        } else {
            buffer_append(value, &byte, 1);
        }
        if (quoted || !strchr(" \t\r", byte)) {
            kept = value->size;
        }
    }
    buffer_truncate(value, kept);
    return at;
}

static void parse(struct config_reader *reader, const char *file, const char *at) {
    struct config_setting setting = {.file = file};
    while (*(at += strspn(at, " \t\r\n"))) {
        if (*at == '[') {
            at = parse_section(at + 1, &setting);
            continue;
        }
        at = parse_name(at, &setting.key);
        buffer_truncate(&setting.value, 0);
        if (*at == '=') {
            at = parse_value(at + 1, &setting.value);
        } else {
            buffer_append_text(&setting.value, "true");
        }
        apply(reader, &setting);
        at = strchrnul(at, '\n');
    }
    struct buffer *parts[] = {&setting.section, &setting.subsection, &setting.key, &setting.value};
    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
        if (parts[i]->failed) {
            reader->error = text_complain(reader->why, file, -ENOMEM, NULL);
        }
        buffer_free(parts[i]);
    }
}

static void read_file(struct config_reader *reader, const char *path) {
    struct buffer text = {0};
    int error = text_read(&text, reader->repository->top, path, 0, TEXT_MAX_SIZE);
    reader->files++;
    // git does without a file that is not for this user's eyes, as under sudo with another's HOME.
    if (!error) {
        parse(reader, path, text.data + bom_size(text.data, text.size));
    } else if (error != -ENOENT && error != -EACCES) {
        reader->error = text_complain(reader->why, path, error, NULL);
    }
    buffer_free(&text);
}

static void read_file_in(struct config_reader *reader, const char *directory, const char *name) {
    struct buffer path = {0};
    if (directory && *directory && buffer_printf(&path, "%s/%s", directory, name)) {
        read_file(reader, path.data);
    }
    buffer_free(&path);
}

static void find_user_directory(struct buffer *out) {
    const char *base = getenv("XDG_CONFIG_HOME");
    if (base && *base) {
        buffer_printf(out, "%s/git", base);
    } else if ((base = getenv("HOME"))) {
        buffer_printf(out, "%s/.config/git", base);
    }
}

int git_config_read(struct git_config *config, const struct repository *repository,
                    struct buffer *why) {
    *config = (struct git_config){0};
    struct config_reader reader = {.config = config, .repository = repository, .why = why};
    struct buffer user_directory = {0};
    find_user_directory(&user_directory);
    if (user_directory.size) {
        buffer_printf(&config->excludes_file, "%s/ignore", user_directory.data);
    }

    const char *no_system = getenv("GIT_CONFIG_NOSYSTEM");
    if (!no_system || !is_true(no_system)) {
        const char *system_file = getenv("GIT_CONFIG_SYSTEM");
        read_file(&reader, system_file ? system_file : "/etc/gitconfig");
    }
    const char *user_file = getenv("GIT_CONFIG_GLOBAL");
    if (user_file) {
        read_file(&reader, user_file);
    } else {
        read_file_in(&reader, user_directory.data, "config");
        read_file_in(&reader, getenv("HOME"), ".gitconfig");
    }
    read_file_in(&reader, repository->common_dir.data, "config");
    if (config->per_work_tree) {
        read_file_in(&reader, repository->git_dir.data, "config.worktree");
    }

    if (user_directory.failed || config->excludes_file.failed) {
        reader.error = text_complain(why, "git's configuration", -ENOMEM, NULL);
    }
    buffer_free(&user_directory);
    return reader.error;
}

void git_config_free(struct git_config *config) {
    buffer_free(&config->excludes_file);
}
