// Lines that git would refuse are passed over: git itself tells the user about those.
//
// Starting git takes longer than reading a small repository, and it may not be installed. So it is
// asked only where a setting that matters depends on something that is not understood here.

#include "select/git/config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bom.h"
#include "select/git/command.h"
#include "select/git/config_condition.h"
#include "select/git/environment.h"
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
    int error;                   // The last one.
    bool is_in_repository;       // The file that is being read is its own.
    unsigned unknown_conditions; // Around the file that is being read.
    const char *doubt;           // What only git can make sense of, or NULL.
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

static void fail(struct config_reader *reader, int error) {
    if (reader->error != error) {
        reader->error = text_complain(reader->why, "git's configuration", error, NULL);
    }
}

static bool is_setting(const struct config_setting *setting, const char *section, const char *key) {
    return strcasecmp(text_of(&setting->section), section) == 0 &&
           strcasecmp(text_of(&setting->key), key) == 0;
}

static void include(struct config_reader *reader, const struct config_setting *setting) {
    if (reader->depth == MAX_INCLUDE_DEPTH || reader->files >= MAX_FILES) {
        if (reader->error != -ELOOP) {
            reader->error =
                text_complain(reader->why, setting->file ? setting->file : "GIT_CONFIG_COUNT",
                              -ELOOP, "too many includes");
        }
        return;
    }
    struct buffer path = {0};
    if (!config_expand_path(&path, text_of(&setting->value), setting->file)) {
        reader->doubt = "the path of an include in git's configuration";
    } else if (path.failed) {
        fail(reader, -ENOMEM);
    } else {
        reader->depth++;
        read_file(reader, text_of(&path));
        reader->depth--;
    }
    buffer_free(&path);
}

// Under a condition that is unknown, the file is read only to see whether it matters.
static void include_if(struct config_reader *reader, const struct config_setting *setting) {
    int result =
        config_judge_condition(reader->repository, text_of(&setting->subsection), setting->file);
    if (result < 0) {
        fail(reader, result);
    } else if (result != CONDITION_FAILS) {
        reader->unknown_conditions += result == CONDITION_IS_UNKNOWN;
        include(reader, setting);
        reader->unknown_conditions -= result == CONDITION_IS_UNKNOWN;
    }
}

// git heeds these nowhere else.
static void apply_to_repository(struct git_config *config, const struct config_setting *setting) {
    const char *value = text_of(&setting->value);
    if (is_setting(setting, "core", "worktree")) {
        buffer_truncate(&config->work_tree, 0);
        buffer_append_text(&config->work_tree, value);
    } else if (is_setting(setting, "extensions", "objectFormat")) {
        config->sha256 = strcmp(value, "sha256") == 0;
    } else if (is_setting(setting, "extensions", "worktreeConfig")) {
        config->per_work_tree = git_is_true(value);
    }
}

static void apply(struct config_reader *reader, const struct config_setting *setting) {
    struct git_config *config = reader->config;
    const char *value = text_of(&setting->value);
    bool is_excludes = is_setting(setting, "core", "excludesFile");
    bool is_case = is_setting(setting, "core", "ignoreCase");
    if (setting->subsection.size) {
        if (is_setting(setting, "includeIf", "path")) {
            include_if(reader, setting);
        }
    } else if (is_setting(setting, "include", "path")) {
        include(reader, setting);
    } else if (reader->unknown_conditions > 0) {
        reader->doubt = is_excludes || is_case
                            ? "the condition of an includeIf in git's configuration"
                            : reader->doubt;
    } else if (is_excludes) {
        buffer_truncate(&config->excludes_file, 0);
        reader->doubt = config_expand_path(&config->excludes_file, value, NULL)
                            ? reader->doubt
                            : "the path in core.excludesFile";
        config->excludes_file_set = true;
    } else if (is_case) {
        config->ignore_case = git_is_true(value);
    } else if (reader->is_in_repository) {
        apply_to_repository(config, setting);
    }
}

static void free_setting(struct config_reader *reader, struct config_setting *setting) {
    struct buffer *parts[] = {&setting->section, &setting->subsection, &setting->key,
                              &setting->value};
    for (size_t i = 0; i < sizeof(parts) / sizeof(struct buffer *); i++) {
        if (parts[i]->failed) {
            fail(reader, -ENOMEM);
        }
        buffer_free(parts[i]);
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
    free_setting(reader, &setting);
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
    } else if (path.failed) {
        fail(reader, -ENOMEM);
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

// Each key is SECTION.KEY or SECTION.SUBSECTION.KEY.
static void read_environment(struct config_reader *reader) {
    const char *count = getenv("GIT_CONFIG_COUNT");
    for (unsigned long i = 0; count && i < strtoul(count, NULL, 10); i++) {
        char name[48];
        snprintf(name, sizeof(name), "GIT_CONFIG_KEY_%lu", i);
        const char *key = getenv(name);
        snprintf(name, sizeof(name), "GIT_CONFIG_VALUE_%lu", i);
        const char *value = getenv(name);
        const char *first = key && value ? strchr(key, '.') : NULL;
        if (!first) {
            break;
        }
        const char *last = strrchr(key, '.');
        struct config_setting setting = {0};
        buffer_append(&setting.section, key, first - key);
        buffer_append(&setting.subsection, first + 1, last > first ? last - first - 1 : 0);
        buffer_append_text(&setting.key, last + 1);
        buffer_append_text(&setting.value, value);
        apply(reader, &setting);
        free_setting(reader, &setting);
    }
    const char *given = getenv("GIT_CONFIG_PARAMETERS"); // By `git -c`, to an alias or a hook.
    if (given && (strcasestr(given, "excludesFile") || strcasestr(given, "ignoreCase") ||
                  strcasestr(given, "'include"))) {
        reader->doubt = "a setting given to git -c";
    }
}

// Naming the repository has git read its configuration even if another user owns it.
static int ask_for(struct buffer *answer, const struct repository *repository, const char *type,
                   const char *otherwise, const char *key, struct buffer *cause) {
    const char *git_dir = repository->git_dir.size ? repository->git_dir.data : ".git";
    const char *question[] = {"git",       "--git-dir", git_dir, "config", "-z", type,
                              "--default", otherwise,   "--get", key,      NULL};
    return git_command_ask(answer, repository->top, question, cause);
}

static int ask_git(struct config_reader *reader, const char *usual_file) {
    struct git_config *config = reader->config;
    struct buffer file = {0};
    struct buffer ignores_case = {0};
    struct buffer cause = {0};
    int error =
        ask_for(&file, reader->repository, "--type=path", usual_file, "core.excludesFile", &cause);
    error = error ? error
                  : ask_for(&ignores_case, reader->repository, "--type=bool", "false",
                            "core.ignoreCase", &cause);
    if (!error) {
        buffer_truncate(&config->excludes_file, 0);
        buffer_append_text(&config->excludes_file, file.data);
        config->excludes_file_set = strcmp(file.data, usual_file) != 0;
        config->ignore_case = git_is_true(ignores_case.data);
        buffer_free(&cause);
    }
    buffer_free(&file);
    buffer_free(&ignores_case);
    return error ? text_complain_of_git(reader->why, reader->doubt, error, &cause) : 0;
}

int git_config_read(struct git_config *config, const struct repository *repository,
                    struct buffer *why) {
    *config = (struct git_config){0};
    struct config_reader reader = {.config = config, .repository = repository, .why = why};
    struct buffer user_directory = {0};
    find_user_directory(&user_directory);
    struct buffer usual_file = {0};
    if (user_directory.size && buffer_printf(&usual_file, "%s/ignore", user_directory.data)) {
        buffer_append_text(&config->excludes_file, usual_file.data);
    }

    if (!git_environment_is_true("GIT_CONFIG_NOSYSTEM")) {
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
    reader.is_in_repository = true;
    read_file_in(&reader, repository->common_dir.data, "config");
    if (config->per_work_tree) {
        read_file_in(&reader, repository->git_dir.data, "config.worktree");
    }
    reader.is_in_repository = false;
    read_environment(&reader);
    int result = reader.doubt && !reader.error ? ask_git(&reader, text_of(&usual_file)) : 0;

    if (user_directory.failed || usual_file.failed || config->excludes_file.failed ||
        config->work_tree.failed) {
        fail(&reader, -ENOMEM);
    }
    buffer_free(&user_directory);
    buffer_free(&usual_file);
    return text_worse(result, reader.error);
}

void git_config_free(struct git_config *config) {
    buffer_free(&config->excludes_file);
    buffer_free(&config->work_tree);
}
