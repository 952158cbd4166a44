#include "resident/refresh/route.h"

#include <errno.h>
#include <fcntl.h>

#include "base/system.h"

int route_open_step(struct directory **directory, const struct watch_node *node,
                    struct directory *parent, atomic_int *budget) {
    if (parent) {
        return directory_open(directory, parent, node->name, false, budget, 0);
    }
    int fd = open(node->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 ? -errno : (*directory = directory_adopt(fd)) ? fd : -ENOMEM;
}

int route_open(struct directory **directory, const struct watch_node *node, atomic_int *budget) {
    struct directory *parent = NULL;
    int fd = node->parent ? route_open(&parent, node->parent, budget) : 0;
    if (parent) {
        directory_give_back(parent, fd);
    }
    fd = fd < 0 ? fd : route_open_step(directory, node, parent, budget);
    directory_release(parent);
    return fd;
}

int route_open_fd(const struct watch_node *node) {
    struct directory *directory = NULL;
    atomic_int budget = 2;
    int fd = route_open(&directory, node, &budget);
    if (fd < 0) {
        return fd;
    }
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    copy = copy < 0 ? -errno : copy;
    directory_give_back(directory, fd);
    directory_release(directory);
    return copy;
}

// Returns the ignore rules in a node, as far as they can be read.
static struct ignore_rules *read_rules(const struct refresh_scope *scope,
                                       const struct watch_node *node) {
    const struct watch_node *top = scope->top;
    struct ignore_rules *outer = node == top ? NULL : read_rules(scope, node->parent);
    struct ignore_rules *rules = NULL;
    struct buffer path = {0};
    struct buffer why = {0};
    if (node != top) {
        node_write_path(node, top, &path);
    }
    int fd = route_open_fd(node);
    if (fd >= 0 && !path.failed && (outer || node == top) &&
        ignore_read(&rules, outer, fd, node == top ? "" : path.data,
                    selector_git_memo(scope->selector), &why) < 0) {
        ignore_release(rules);
        rules = NULL;
    }
    system_close(&fd);
    buffer_free(&path);
    buffer_free(&why);
    ignore_release(outer);
    return rules;
}

static bool is_unselected(const struct refresh_scope *scope, const struct watch_node *node,
                          bool with_rules) {
    struct buffer path = {0};
    node_write_path(node, scope->top, &path);
    struct ignore_rules *rules = with_rules ? read_rules(scope, node->parent) : NULL;
    struct selector_candidate candidate = {
        .path = path.data,
        .type = CANDIDATE_DIRECTORY,
        .depth = with_rules ? node->depth - scope->top->depth : 0,
        .rules = rules,
    };
    bool is_out = !path.failed && selector_choose(scope->selector, &candidate) == SELECT_NOTHING;
    ignore_release(rules);
    buffer_free(&path);
    return is_out;
}

static uint64_t last_remount(struct watch_index *index) {
    watch_index_lock(index);
    uint64_t stamp = index->remounted;
    watch_index_unlock(index);
    return stamp;
}

// The snapshot needs no more than the device of such a directory, to report it as a walk would.
// `remounted` is from before the device was read.
static bool is_on_another_device(struct watch_index *index, const struct refresh_scope *scope,
                                 struct watch_node *node, uint64_t device, uint64_t remounted) {
    watch_index_lock(index);
    bool is_other = device != scope->top->status.device && remounted == index->remounted &&
                    node_own_snapshot(node, &index->store);
    if (is_other) {
        node->snapshot->device = device;
    }
    watch_index_unlock(index);
    return is_other;
}

static bool note_ignored(struct watch_index *index, const struct refresh_scope *scope,
                         const struct watch_node *node) {
    watch_index_lock(index);
    bool is_noted = ignored_mounts_add(scope->ignored_mounts, scope->top->snapshot->record,
                                       node->snapshot->record);
    watch_index_unlock(index);
    return is_noted;
}

// Reading ignore rules costs more than most visits, so it is done only to keep off a mount.
bool route_is_left_out(struct watch_index *index, const struct refresh_scope *scope,
                       struct watch_node *node, const struct directory *parent) {
    const struct options *options = scope->options;
    if (!options || node == scope->top) {
        return false;
    }
    if (is_unselected(scope, node, false)) {
        return true;
    }
    if (!parent || !(options->one_file_system || options->gitignore)) {
        return false;
    }
    uint64_t remounted = options->one_file_system ? last_remount(index) : 0;
    struct file_status above;
    struct file_status status;
    int at = directory_borrow(parent);
    bool is_mount = file_status_identify(at, "", &above) == 0 &&
                    file_status_identify_entry(at, node->name, &status) == 0 &&
                    status.device != above.device;
    directory_give_back(parent, at);
    return is_mount && ((options->one_file_system &&
                         is_on_another_device(index, scope, node, status.device, remounted)) ||
                        (options->gitignore && is_unselected(scope, node, true) &&
                         note_ignored(index, scope, node)));
}

bool route_may_read(const struct refresh_scope *scope, const struct watch_node *node,
                    const char *name, uint64_t size) {
    if (!scope->options) {
        return true;
    }
    if (scope->is_shallow || !scope->options->content || size > scope->options->max_file_size) {
        return false;
    }
    struct buffer path = {0};
    if (node != scope->top) {
        node_write_path(node, scope->top, &path);
        buffer_append(&path, "/", 1);
    }
    buffer_append_text(&path, name);
    struct selector_candidate candidate = {.path = path.data, .type = CANDIDATE_FILE};
    bool is_selected =
        !path.failed && selector_choose(scope->selector, &candidate) != SELECT_NOTHING;
    buffer_free(&path);
    return is_selected;
}
