#include "loader/planner.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "walk/git/revision.h"
#include "walk/list.h"
#include "walk/named.h"
#include "walk/tree.h"

static int take_fd(struct root *root) {
    int fd = root->fd;
    root->fd = -1;
    return fd;
}

static int fail(struct source **source, const struct root *root, int error, const char *message) {
    *source = source_of_report(RF_FAILED, root->name, error, message);
    return *source ? 0 : -ENOMEM;
}

static int open_base(struct directory **directory, int at, const char *name) {
    if (!*directory) {
        int fd = openat(at, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (fd < 0) {
            return -errno;
        }
        *directory = directory_adopt(fd);
    }
    return *directory ? 0 : -ENOMEM;
}

static int open_list(struct planner *planner, struct root *root, struct source **source) {
    const struct loader_config *config = planner->config;
    int error = open_base(&planner->cwd, config->cwd, ".");
    error =
        error ? error : open_base(&planner->top, config->top, config->top == AT_FDCWD ? "/" : ".");
    if (error) {
        return fail(source, root, error, NULL);
    }
    return list_source_open(source, take_fd(root), root->name, planner->cwd, planner->top,
                            &planner->walk);
}

static int open_file(struct planner *planner, struct root *root, struct source **source) {
    struct named_file file = {.fd = take_fd(root), .name = root->name};
    if (root->name[root->name_size] != '\0') {
        root->name[root->name_size] = '\0';
        file.member = root->name + root->name_size + 1;
    }
    return named_source_open(source, &file, &planner->walk);
}

// Sources are read in parallel, so two that are one pipe would each get scraps of it.
static int claim_stream(struct planner *planner, const struct root *root,
                        const struct stat *status) {
    bool shared =
        S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode) || strcmp(root->name, "-") == 0;
    if (!shared) {
        return 0;
    }
    const uint64_t identity[] = {status->st_dev, status->st_ino};
    for (size_t at = 0; at < planner->streams.size; at += sizeof(identity)) {
        if (memcmp(planner->streams.data + at, identity, sizeof(identity)) == 0) {
            return -EBUSY;
        }
    }
    return buffer_append(&planner->streams, identity, sizeof(identity)) ? 0 : -ENOMEM;
}

// May return 0 with no source.
static int open_root(struct planner *planner, struct root *root, struct source **source) {
    const struct loader_config *config = planner->config;
    const struct options *options = config->options;
    struct stat status;
    if (root->fd < 0 || fstat(root->fd, &status) != 0) {
        return fail(source, root, root->fd < 0 ? root->fd : -errno, NULL);
    }
    int error = claim_stream(planner, root, &status);
    if (error) {
        return fail(source, root, error, error == -EBUSY ? "a stream can be read only once" : NULL);
    }
    bool is_tree = S_ISDIR(status.st_mode) && !root->is_list;
    if (is_tree && !options->git_revision && config->open_resident) {
        int result = config->open_resident(config->context, root, planner->walk.selector, source);
        if (result != 0) {
            return result < 0 ? result : 0;
        }
    }
    if (options->since) {
        queue_note(config->queue, "cursor-reset", "no daemon is watching this source");
    }
    if (options->git_revision) {
        return is_tree ? git_source_open(source, take_fd(root), root->name, &planner->walk)
                       : fail(source, root, -ENOTDIR, "--git reads only a directory");
    }
    if (is_tree) {
        return tree_source_open(source, take_fd(root), root->name, &planner->walk);
    }
    return root->is_list ? open_list(planner, root, source) : open_file(planner, root, source);
}

static int set_origin(struct planner *planner, const struct root *root) {
    bool is_stdin = strcmp(root->name, "-") == 0;
    buffer_truncate(&planner->name, 0);
    buffer_append_text(&planner->name, root->name);
    planner->origin = (struct file_origin){
        .source = planner->name.data,
        .root_size = root->is_list || is_stdin ? 0 : root->name_size,
        .in_archive = is_stdin && !root->is_list,
    };
    return planner->name.failed ? -ENOMEM : 0;
}

int planner_open_next(struct planner *planner, struct source **source) {
    for (*source = NULL; !*source;) {
        struct root root;
        int result = planner->config->next_root(planner->config->context, &root);
        if (result <= 0) {
            return result;
        }
        planner->opened_last = root.last;
        result = set_origin(planner, &root);
        result = result < 0 ? result : open_root(planner, &root, source);
        root_close(&root);
        if (result < 0) {
            return result;
        }
    }
    return 1;
}

void planner_destroy(struct planner *planner) {
    buffer_free(&planner->streams);
    buffer_free(&planner->name);
    directory_release(planner->cwd);
    directory_release(planner->top);
}
