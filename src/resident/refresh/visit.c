#include "resident/refresh/visit.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fs/iterator.h"

// What visit_enter() has found so far.
struct directory_findings {
    enum node_state state;
    bool is_other;  // It is not the directory that it was, or may be searched by other users.
    bool is_listed; // `names` are all that it has.
    struct name_set names;
    struct buffer added; // New children, sorted.
};

struct visit *visit_claim(struct watch_index *index, struct watch_node *node,
                          const struct refresh_scope *scope) {
    struct visit *visit = malloc(sizeof(*visit));
    if (!visit) {
        return NULL;
    }
    node_pass_marks_down(node);
    node->pins++;
    node->is_wanted = false;
    node->claimed_at = ++index->ticks;
    *visit = (struct visit){
        .index = index,
        .node = node,
        .scope = scope,
        .marks = node->marks,
        .undone_marks = node->marks,
        .polls = scope->polls_since != 0,
        .began_at = node->claimed_at,
        .generation = node->generation,
        .horizon = index->horizon,
        .status = node->status,
        .old = node->snapshot->files,
        .is_watched = !node->is_polled,
    };
    node_set_work(node, 0, true);
    return visit;
}

static enum node_state state_after(int error) {
    return error == -ENOENT || error == -ENOTDIR || error == -ELOOP ? NODE_ABSENT : NODE_OPAQUE;
}

// Takes the names that events have named and, if it is to be listed, watches it first.
static void watch_and_take_names(struct visit *visit, struct directory_findings *found, int fd) {
    struct watch_index *index = visit->index;
    struct watch_node *node = visit->node;
    bool adds = found->is_listed && visit->directory && visit->has_events;
    int descriptor = -1;
    if (adds) {
        pthread_rwlock_rdlock(&index->events.adding);
        descriptor = events_add_directory(
            index, fd, node->tree->directories_only || visit->directory->traits.renews_inodes);
    }
    watch_index_lock(index);
    if (found->is_listed) {
        events_register(&index->events, &node->watch, descriptor);
        visit->is_watched = descriptor >= 0;
    }
    found->names = node->names;
    node->names = (struct name_set){0};
    watch_index_unlock(index);
    if (adds) {
        pthread_rwlock_unlock(&index->events.adding);
    }
    visit->undone_marks |= MARK_LIST | (found->names.count > 0 ? MARK_REREAD : 0);
}

static unsigned flags_of_entry(int fd, const struct dirent64 *entry) {
    struct file_status status;
    if (entry->d_type == DT_UNKNOWN) {
        return file_status_read(fd, entry->d_name, &status) == 0 && S_ISDIR(status.mode)
                   ? NAME_DIRECTORY
                   : 0;
    }
    return entry->d_type == DT_DIR ? NAME_DIRECTORY : entry->d_type == DT_REG ? 0 : NAME_SPECIAL;
}

static int list_names(struct name_set *names, int fd, const struct file_system_traits *traits) {
    struct directory_iterator iterator;
    directory_iterator_init(&iterator, fd, traits);
    int result = 0;
    for (const struct dirent64 *entry; (result = directory_iterator_next(&iterator, &entry)) > 0;) {
        name_set_add(names, entry->d_name, NAME_LISTED | flags_of_entry(fd, entry));
    }
    return result;
}

static enum node_state identify(struct visit *visit, struct directory_findings *found,
                                const struct directory *directory, int fd) {
    if (fd < 0) {
        return fd == -EACCES ? NODE_FORBIDDEN : state_after(fd);
    }
    struct file_status known = visit->status;
    int error = file_status_read(fd, "", &visit->status);
    if (error || directory->traits.changes == CHANGES_UNSEEN ||
        visit->node->depth > NODE_MAX_DEPTH) {
        return state_after(error);
    }
    found->is_other = visit->node->state != NODE_PRESENT ||
                      !file_status_is_same_file(&known, &visit->status) ||
                      known.mount != visit->status.mount || known.mode != visit->status.mode;
    // No event says that a key was added or removed, which changes every name and content.
    visit->has_events =
        directory->traits.changes == CHANGES_BY_EVENTS && !visit->status.is_encrypted;
    return NODE_PRESENT;
}

static void read_directory(struct visit *visit, struct directory_findings *found,
                           struct directory *directory, int fd) {
    found->state = identify(visit, found, directory, fd);
    bool is_present = found->state == NODE_PRESENT;
    visit->directory = is_present ? directory_retain(directory) : NULL;
    found->is_listed = !is_present || found->is_other || visit->marks & MARK_LIST ||
                       (visit->polls && !visit->is_watched);
    watch_and_take_names(visit, found, fd);
    found->is_listed |= found->names.count > 0 && !found->is_listed && directory_folds_case(fd);
    int error =
        is_present && found->is_listed ? list_names(&found->names, fd, &directory->traits) : 0;
    if (error) {
        found->state = state_after(error);
    }
    if (found->state != NODE_PRESENT) {
        name_set_free(&found->names);
    }
}

static bool may_exist(const struct directory_findings *found, unsigned flags) {
    return flags & (found->is_listed ? NAME_LISTED : NAME_IN_EVENT);
}

// Returns false if the name needs no check. `flags` are 0 for one that is not among the names.
static bool plan_check(const struct visit *visit, const struct directory_findings *found,
                       struct file_check *check, const char *name) {
    struct resident_file *old = check->old;
    bool is_tombstone = old && old->state == FILE_ABSENT;
    if (may_exist(found, check->flags)) {
        check->is_due = true;
        check->flags |= visit->marks & MARK_REREAD ? NAME_IN_EVENT : 0;
    } else if (is_tombstone || !old) {
        check->verdict = CHECK_FORGOTTEN;
        return is_tombstone && old->changed <= visit->horizon;
    } else if (found->is_listed) {
        check->verdict = CHECK_CHANGED; // It is gone.
    } else {
        bool retries = visit->marks & MARK_RETRY &&
                       (old->state == FILE_POSTPONED ||
                        (old->state == FILE_CROWDED_OUT &&
                         store_ask_for_room(&visit->index->store, old->status.size)));
        return check->is_due = retries || (visit->polls && old->is_polled);
    }
    if (!check->is_due || !old) {
        check->fresh = resident_file_new(name);
    }
    return true;
}

// Goes through the old files and the names together.
static bool plan_checks(struct visit *visit, const struct directory_findings *found) {
    const struct name_set *names = &found->names;
    uint32_t old_count = visit->old ? visit->old->count : 0;
    struct buffer checks = {0};
    bool has_memory = true;
    for (uint32_t old = 0, named = 0; has_memory && (old < old_count || named < names->count);) {
        if (named < names->count && name_set_flags(names, named) & NAME_DIRECTORY) {
            named++;
            continue;
        }
        struct resident_file *file = old < old_count ? visit->old->items[old].file : NULL;
        int order = !file                   ? 1
                    : named == names->count ? -1
                                            : strcmp(file->name, names->sorted[named]);
        const char *name = order <= 0 ? file->name : names->sorted[named];
        struct file_check check = {
            .old = order <= 0 ? file : NULL,
            .place = old,
            .flags = order >= 0 ? (uint8_t)name_set_flags(names, named) : 0,
        };
        old += order <= 0;
        named += order >= 0;
        if (plan_check(visit, found, &check, name)) {
            bool needs_fresh = !check.old || check.verdict == CHECK_CHANGED;
            if (!(has_memory = (check.fresh || !needs_fresh) &&
                               buffer_append(&checks, &check, sizeof(check)))) {
                resident_file_release(&visit->index->store, check.fresh);
            }
        }
    }
    visit->checks = (struct file_check *)checks.data;
    visit->count = (uint32_t)(checks.size / sizeof(*visit->checks));
    return has_memory;
}

// Calls `take` for each child and each name of a directory, in order, with NULL for a child that
// there is not and 0 for the flags of a name that there is not.
static void for_each_child(const struct visit *visit, struct directory_findings *found,
                           void (*take)(const struct visit *, struct directory_findings *,
                                        struct watch_node *, const char *, unsigned)) {
    const struct watch_node *node = visit->node;
    const struct name_set *names = &found->names;
    for (uint32_t place = 0, named = 0; place < node->child_count || named < names->count;) {
        if (named < names->count && !(name_set_flags(names, named) & NAME_DIRECTORY)) {
            named++;
            continue;
        }
        struct watch_node *child = place < node->child_count ? node->children[place] : NULL;
        const char *name = named < names->count ? names->sorted[named] : NULL;
        int order = !child ? 1 : !name ? -1 : snapshot_compare_names(child->name, true, name, true);
        take(visit, found, order <= 0 ? child : NULL, name,
             order >= 0 ? name_set_flags(names, named) : 0);
        place += order <= 0;
        named += order >= 0;
    }
}

static void make_child(const struct visit *visit, struct directory_findings *found,
                       struct watch_node *child, const char *name, unsigned flags) {
    if (child || !may_exist(found, flags) || !buffer_reserve(&found->added, sizeof(child))) {
        return;
    }
    if ((child = node_new(visit->node->tree, visit->node, name))) {
        buffer_append(&found->added, (const void *)&child, sizeof(child));
    } else {
        found->added.failed = true;
    }
}

static void mark_child(const struct visit *visit, struct directory_findings *found,
                       struct watch_node *child, const char *name, unsigned flags) {
    (void)name;
    if (!child) {
        return;
    }
    bool was_there = child->state != NODE_ABSENT || child->is_claimed;
    bool is_listed = flags & NAME_LISTED;
    if (flags & NAME_IN_EVENT ||
        (found->is_listed &&
         (is_listed ? found->is_other || child->state == NODE_ABSENT : was_there))) {
        node_mark_late(child, MARK_SUSPECT);
    } else if (is_listed && !visit->is_watched && !child->is_polled) {
        node_mark_late(child, MARK_VISIT); // No event says that another has taken its name.
    }
}

static void count_node(struct watch_node *node, int sign) {
    struct tally change = {.of = {
                               [TALLY_POLLED] = node->is_polled ? sign : 0,
                               [TALLY_OPAQUE] = node->state == NODE_OPAQUE ? sign : 0,
                               [TALLY_MOUNTS] = node->is_mount ? sign : 0,
                           }};
    node_add_tally(node, &change);
}

// With the lock held, and its snapshot owned.
static void update_node(struct visit *visit, const struct directory_findings *found) {
    struct watch_index *index = visit->index;
    struct watch_node *node = visit->node;
    bool is_present = found->state == NODE_PRESENT;
    bool is_changed = node->state != found->state;
    if (!is_present) {
        events_unwatch(&index->events, &node->watch);
    }
    watch_index_identify(index, node, is_present ? &visit->status : NULL);
    if (found->is_other) {
        node->generation++;
        visit->generation++;
        node->renewed_at = ++index->ticks;
    }
    count_node(node, -1);
    node->state = found->state;
    node->is_polled = is_present ? !visit->is_watched : found->state != NODE_ABSENT;
    node->is_mount = is_present && node->parent && node->parent->status.mount != node->status.mount;
    count_node(node, 1);
    node->snapshot->is_present = is_present;
    node->snapshot->is_forbidden = found->state == NODE_FORBIDDEN;
    node->snapshot->device = is_present ? node->status.device : 0;
    node_publish(node, is_changed ? ++index->clock : 0);
}

void visit_enter(struct visit *visit, struct directory *directory, int fd) {
    struct watch_index *index = visit->index;
    struct watch_node *node = visit->node;
    struct directory_findings found = {0};
    read_directory(visit, &found, directory, fd);
    bool has_memory =
        !visit->path.failed && name_set_sort(&found.names) && plan_checks(visit, &found);
    if (has_memory) {
        for_each_child(visit, &found, make_child);
    }
    struct watch_node **added = (struct watch_node **)found.added.data;
    uint32_t count = (uint32_t)(found.added.size / sizeof(*added));

    watch_index_lock(index);
    if ((has_memory =
             has_memory && !found.added.failed && node_own_snapshot(node, &index->store))) {
        for_each_child(visit, &found, mark_child);
        has_memory = node_update_children(node, added, count, &index->store);
    }
    if (has_memory) {
        update_node(visit, &found);
    }
    watch_index_unlock(index);

    visit->failed = !has_memory;
    for (uint32_t i = 0; i < count && !has_memory; i++) {
        snapshot_release(&index->store, added[i]->snapshot);
        node_free(added[i]);
    }
    buffer_free(&found.added);
    name_set_free(&found.names);
}
