// The input is the files of `paths`, in that order, with a NUL after each.

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/bom.h"
#include "memory_files.h"
#include "select/git/config.h"
#include "select/text.h"

enum {
    MAX_READS = 1002, // The reader follows includes until it has read 1,000 files.
};

static const char *const paths[] = {
    ".git/config",
    ".git/included",
    ".git/config.worktree",
    (MEMORY_HOME "/.gitconfig"),
    (MEMORY_HOME "/included"),
    "/etc/gitconfig",
};

static char *environments[][4] = {
    {"HOME=" MEMORY_HOME},
    {"HOME=" MEMORY_HOME, "XDG_CONFIG_HOME=/xdg", "GIT_CONFIG_NOSYSTEM=1"},
    {"HOME=" MEMORY_HOME, "GIT_CONFIG_GLOBAL=.git/included", "GIT_CONFIG_SYSTEM=/dev/null"},
    {NULL},
};

struct outcome {
    struct git_config config;
    int error;
    bool too_many_includes;
};

static void put_text(const char *path, const char *text) {
    memory_files_put(path, text, strlen(text));
}

static struct outcome read_with(const char *repository_config) {
    put_text(paths[0], repository_config);
    struct outcome outcome = {0};
    struct buffer why = {0};
    outcome.error = git_config_read(&outcome.config, &memory_repository, &why);
    REQUIRE(outcome.error == 0 || outcome.error == TEXT_WARNING || outcome.error == -EIO ||
            outcome.error == -ELOOP);
    REQUIRE((outcome.error != 0) == (why.size > 0));
    outcome.too_many_includes = why.size > 0 && strstr(why.data, "too many includes");
    buffer_free(&why);
    return outcome;
}

static const char *excludes_file(const struct outcome *outcome) {
    return outcome->config.excludes_file.size ? outcome->config.excludes_file.data : "";
}

static void require_same(const struct outcome *expected, const char *repository_config) {
    struct outcome found = read_with(repository_config);
    if (!found.too_many_includes && !expected->too_many_includes) {
        REQUIRE(found.error == expected->error);
        REQUIRE(strcmp(excludes_file(&found), excludes_file(expected)) == 0);
        REQUIRE(found.config.excludes_file_set == expected->config.excludes_file_set);
        REQUIRE(found.config.ignore_case == expected->config.ignore_case);
        REQUIRE(found.config.sha256 == expected->config.sha256);
        REQUIRE(found.config.per_work_tree == expected->config.per_work_tree);
    }
    git_config_free(&found.config);
}

// Text means the same where it is included as in place, and nothing under a false condition.
static void check_includes(const struct outcome *in_place) {
    require_same(in_place, "[include]path=moved");
    require_same(in_place, "[includeIf \"gitdir/i:PROJECT/\"]\npath = moved");
    require_same(in_place, "[includeIf \"onbranch:topic/\"]\npath = moved");

    struct outcome without = read_with("");
    require_same(&without, "[includeIf \"gitdir:PROJECT/\"]\npath = moved\n"
                           "[includeIf \"onbranch:topic\"]\npath = moved");
    git_config_free(&without.config);
}

// A byte order mark and comments change nothing, and no comment goes on past its line.
static void check_comments(const struct outcome *plain, const char *text) {
    struct buffer changed = {0};
    buffer_printf(&changed, "\xef\xbb\xbf; [core] ignoreCase\n# a = \\\n%s",
                  text + bom_size(text, strlen(text)));
    require_same(plain, changed.data);
    buffer_free(&changed);
}

static void append_quoted(struct buffer *out, const char *value) {
    static const char special[] = "\n\t\b\"\\";
    static const char letters[] = "ntb\"\\";
    buffer_append_text(out, "\"");
    for (const char *at = value; *at; at++) {
        const char *found = strchr(special, *at);
        if (found) {
            buffer_printf(out, "\\%c", letters[found - special]);
        } else {
            buffer_append(out, at, 1);
        }
        if ((at - value) % 50 == 49) {
            buffer_append_text(out, *at % 2 ? "\\\n" : "\\\r\n");
        }
    }
    buffer_append_text(out, "\"");
}

// Whatever came before, the last setting holds, and any value survives quoting.
static void check_last_setting(const char *text) {
    bool flag = strlen(text) % 2;
    struct buffer longer = {0};
    buffer_printf(&longer, "%s\n\n[Core]\r\n\tIgnoreCase = %s \r\n\texcludesfile = /", text,
                  flag ? "on" : "off");
    append_quoted(&longer, text);
    buffer_append_text(&longer, " # comment\n[core \"other\"]\nexcludesFile = other\n");
    put_text(".git/config.worktree", "");
    struct outcome found = read_with(longer.data);
    REQUIRE(found.config.ignore_case == flag && found.config.excludes_file_set);
    REQUIRE(excludes_file(&found)[0] == '/' && strcmp(excludes_file(&found) + 1, text) == 0);
    git_config_free(&found.config);
    buffer_free(&longer);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char **usual_environment = environ;
    environ = environments[size % (sizeof(environments) / sizeof(*environments))];
    struct buffer input = {0};
    REQUIRE(buffer_append(&input, data, size));
    const char *text = input.data;

    memory_files_clear();
    memory_files_put(".git/unreadable", NULL, 0);
    put_text(".git/HEAD", "ref: refs/heads/topic/one\n");
    put_text(".git/moved", text);
    size_t at = 0;
    for (size_t i = 0; i < sizeof(paths) / sizeof(*paths) && at < size; i++) {
        put_text(paths[i], text + at);
        at += strlen(text + at) + 1;
    }

    struct outcome outcome = read_with(text);
    REQUIRE(memory_files_reads(paths[0]) + memory_files_reads(paths[1]) <= MAX_READS);
    if (!outcome.too_many_includes) {
        check_includes(&outcome);
        check_comments(&outcome, text);
    }
    check_last_setting(text);

    git_config_free(&outcome.config);
    buffer_free(&input);
    environ = usual_environment;
    return 0;
}
