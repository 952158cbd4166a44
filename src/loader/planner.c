#include "loader/planner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/activity.h"
#include "base/system.h"
#include "walk/git/revision.h"
#include "walk/list.h"
#include "walk/named.h"
#include "walk/tree.h"

struct planned_root {
    struct prefetch_task task;
    struct planner *planner;
    struct planned_root *next;
    struct root root;
    struct stat status;
    struct source *source; // NULL if it has nothing to give.
    int error;             // One that breaks the feed.
    bool opens_in_turn;    // The task has left it to the planner.
    bool is_taken;
};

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
    char *name = strndup(root->name, root->name_size);
    if (!name) {
        return -ENOMEM;
    }
    struct named_file file = {
        .fd = take_fd(root),
        .name = name,
        .member = root->name[root->name_size] ? root->name + root->name_size + 1 : NULL,
    };
    int error = named_source_open(source, &file, &planner->walk);
    free(name);
    return error;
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
static int open_source(struct planned_root *planned) {
    struct planner *planner = planned->planner;
    const struct loader_config *config = planner->config;
    const struct options *options = config->options;
    struct root *root = &planned->root;
    struct source **source = &planned->source;
    bool is_tree = S_ISDIR(planned->status.st_mode) && !root->is_list;
    if (is_tree && !options->git_revision && config->open_resident) {
        int result = config->open_resident(config->context, root, &planner->walk, source);
        if (result != 0) {
            return result < 0 ? result : 0;
        }
    }
    if (options->since) {
        queue_note(config->queue, "cursor-reset", RESET_NOT_WATCHED);
    }
    if (options->git_revision) {
        return is_tree ? git_source_open(source, take_fd(root), root->name, &planner->walk)
                       : fail(source, root, -ENOTDIR, "--git reads only a directory");
    }
    if (is_tree) {
        return tree_source_open(source, take_fd(root), root->name, &planner->walk, &planned->task);
    }
    return root->is_list ? open_list(planner, root, source) : open_file(planner, root, source);
}

// Nothing is taken from a pipe or a device before its turn, and no git is started.
static bool must_open_in_turn(const struct planned_root *planned) {
    const struct root *root = &planned->root;
    mode_t mode = planned->status.st_mode;
    bool is_stdin = strcmp(root->name, "-") == 0;
    return root->is_list || planned->planner->config->options->git_revision ||
           !(S_ISDIR(mode) || (S_ISREG(mode) && !is_stdin));
}

static size_t run_root_task(struct prefetch_task *task) {
    struct planned_root *planned = (struct planned_root *)task;
    const struct loader_config *config = planned->planner->config;
    struct root *root = &planned->root;
    if (config->opens_roots) {
        root_open(root, config->cwd);
    }
    activity_set(root->name);
    if (root->fd < 0 || fstat(root->fd, &planned->status) != 0) {
        planned->error = fail(&planned->source, root, root->fd < 0 ? root->fd : -errno, NULL);
    } else if (!(planned->opens_in_turn = must_open_in_turn(planned))) {
        planned->error = open_source(planned);
    }
    activity_set(NULL);
    return 1;
}

static int open_in_turn(struct planned_root *planned) {
    int error = claim_stream(planned->planner, &planned->root, &planned->status);
    return error ? fail(&planned->source, &planned->root, error,
                        error == -EBUSY ? "a stream can be read only once" : NULL)
                 : open_source(planned);
}

static void add_root(struct planner *planner) {
    const struct loader_config *config = planner->config;
    struct planned_root *planned = calloc(1, sizeof(*planned));
    int result = planned ? config->next_root(config->context, &planned->root) : -ENOMEM;
    if (result <= 0) {
        planner->has_all_roots = true;
        planner->roots_error = result;
        free(planned);
        return;
    }
    planned->task.run = run_root_task;
    planned->task.opens_file = true;
    planned->planner = planner;
    *(planner->first ? &planner->last->next : &planner->first) = planned;
    planner->last = planned;
    planner->count++;
    prefetch_append(&planner->walk.prefetch, &planned->task);
}

static void drop_first_root(struct planner *planner) {
    struct planned_root *planned = planner->first;
    planner->first = planned->next;
    planner->count--;
    source_release(planned->source);
    root_close(&planned->root);
    free(planned);
}

static int next_of_root(struct planner *planner, struct planned_root *planned, struct job **job) {
    const struct root *root = &planned->root;
    if (!planned->is_taken) {
        if (!(planned->is_taken = prefetch_take(&planner->walk.prefetch, &planned->task))) {
            return -EAGAIN;
        }
        planned->error = planned->opens_in_turn ? open_in_turn(planned) : planned->error;
        system_close(&planned->root.fd);
        bool is_stdin = strcmp(root->name, "-") == 0;
        planner->origin = (struct file_origin){
            .source = root->name,
            .root_size = root->is_list || is_stdin ? 0 : root->name_size,
            .in_archive = is_stdin && !root->is_list,
        };
    }
    if (planned->error || !planned->source) {
        return planned->error;
    }
    int result = source_next(planned->source, job);
    planner->gave_last = result > 0 && root->last && planned->source->exhausted;
    return result;
}

int planner_next_job(struct planner *planner, unsigned roots_ahead, struct job **job) {
    const struct loader_config *config = planner->config;
    if (config->open_source && !queue_stopped(config->queue)) {
        int error = planner->only
                        ? 0
                        : config->open_source(config->context, &planner->walk, &planner->only);
        return error ? error : source_next(planner->only, job);
    }
    // A root that comes open may be long in coming, and is asked for only when it is needed.
    unsigned wanted = 1 + (config->opens_roots ? roots_ahead : 0);
    while (!queue_stopped(config->queue)) {
        while (planner->count < wanted && !planner->has_all_roots) {
            add_root(planner);
        }
        if (!planner->first) {
            return planner->roots_error;
        }
        int result = next_of_root(planner, planner->first, job);
        if (result != 0) {
            return result;
        }
        drop_first_root(planner);
    }
    return 0;
}

void planner_destroy(struct planner *planner) {
    while (planner->first) {
        drop_first_root(planner);
    }
    source_release(planner->only);
    buffer_free(&planner->streams);
    directory_release(planner->cwd);
    directory_release(planner->top);
}
