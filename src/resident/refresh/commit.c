#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "resident/refresh/visit.h"
#include "select/archive_name.h"

// Adds a file to a tally, or with a `sign` of -1 takes it out. Accepts NULL.
static void count_file(struct tally *tally, const struct resident_file *file, int64_t sign) {
    if (!file) {
        return;
    }
    int64_t *of = tally->of;
    int64_t regular = sign * resident_file_is_regular(file);
    int64_t held = sign * (file->state == FILE_HELD);
    of[TALLY_POLLED] += sign * file->is_polled;
    of[TALLY_OPAQUE] += sign * (file->state == FILE_OPAQUE);
    of[TALLY_LINKS] += sign * (file->state == FILE_SKIPPED && S_ISLNK(file->status.mode));
    of[TALLY_ARCHIVES] += regular * (archive_name_of(file->name) != ARCHIVE_NAME_NONE);
    of[TALLY_MOUNTS] += sign * file->is_mount;
    of[TALLY_GIT_FILES] += sign * node_is_git_name(file->name);
    of[TALLY_TOMBSTONES] += sign * (file->state == FILE_ABSENT);
    of[TALLY_FILES] += regular;
    of[TALLY_BYTES] += regular * (int64_t)file->status.size;
    of[TALLY_HELD_FILES] += held;
    of[TALLY_HELD_BYTES] += held * (int64_t)file->status.size;
    of[TALLY_CROWDED_OUT] += sign * (file->state == FILE_CROWDED_OUT);
    of[TALLY_POSTPONED] += sign * (file->state == FILE_POSTPONED);
    of[TALLY_WEIGHT] += sign * resident_file_weight(file);
}

static bool keeps_old(const struct file_check *check) {
    return check->verdict == CHECK_UNTOUCHED || check->verdict == CHECK_CONFIRMED;
}

// What the new list has for a name, or NULL. One that was never a regular file leaves no tombstone.
static struct resident_file *outcome_of(const struct file_check *check) {
    if (keeps_old(check)) {
        return check->old;
    }
    bool is_remembered = check->old && check->old->born;
    return check->fresh && (check->fresh->state != FILE_ABSENT || is_remembered) ? check->fresh
                                                                                 : NULL;
}

// Returns false if the old list can stay.
static bool count_changes(const struct visit *visit, struct tally *change) {
    bool is_changed = false;
    for (const struct file_check *check = visit->checks; check < visit->checks + visit->count;
         check++) {
        const struct resident_file *outcome = outcome_of(check);
        if (outcome != check->old) {
            is_changed = true;
            count_file(change, check->old, -1);
            count_file(change, outcome, 1);
        } else if (check->verdict == CHECK_CONFIRMED) {
            change->of[TALLY_POLLED] += check->fresh->is_polled - check->old->is_polled;
            change->of[TALLY_MOUNTS] += check->fresh->is_mount - check->old->is_mount;
        }
    }
    return is_changed;
}

static struct file_list *make_list(const struct visit *visit) {
    uint32_t old_count = visit->old ? visit->old->count : 0;
    uint32_t capacity = old_count;
    for (uint32_t i = 0; i < visit->count; i++) {
        capacity += !visit->checks[i].old;
    }
    struct file_list *list = file_list_new(capacity);
    uint32_t place = 0;
    for (uint32_t i = 0; list && i <= visit->count; i++) {
        const struct file_check *check = i < visit->count ? &visit->checks[i] : NULL;
        for (; place < old_count && (!check || place < check->place); place++) {
            file_list_add(list, visit->old->items[place].file);
        }
        if (check && outcome_of(check)) {
            file_list_add(list, outcome_of(check));
        }
        place += check && check->old;
    }
    return list;
}

// Requests may be reading the rest.
static void confirm(struct resident_file *old, const struct resident_file *fresh) {
    old->has_given_way |= fresh->has_given_way;
    old->is_racy = fresh->is_racy;
    old->is_polled = fresh->is_polled;
    old->is_mount = fresh->is_mount;
    old->status.device = fresh->status.device;
    old->status.inode = fresh->status.inode;
    old->status.ctime_ns = fresh->status.ctime_ns;
    old->status.mount = fresh->status.mount;
    old->status.links = fresh->status.links;
    old->status.is_encrypted = fresh->status.is_encrypted;
}

// Gives the new files their stamps, and the watches to those that stay. Returns whether a consumer
// has anything to learn.
static bool hand_over(const struct visit *visit, uint64_t stamp, uint64_t *removals) {
    struct events *events = &visit->index->events;
    bool has_news = false;
    for (struct file_check *check = visit->checks; check < visit->checks + visit->count; check++) {
        struct resident_file *old = check->old;
        struct resident_file *fresh = check->fresh;
        if (!fresh) {
            continue;
        }
        bool is_regular = resident_file_is_regular(fresh);
        if (!is_regular) {
            events_unwatch(events, &fresh->watch);
        }
        if (check->verdict == CHECK_CONFIRMED) {
            confirm(old, fresh);
            events_move(events, &fresh->watch, &old->watch);
            continue;
        }
        if (old) {
            events_unwatch(events, &old->watch);
        }
        fresh->may_have_been_script |=
            (old && old->may_have_been_script) || (is_regular && fresh->state != FILE_HELD);
        fresh->born = old && old->born ? old->born : is_regular * stamp;
        fresh->changed = old && check->verdict == CHECK_REPLACED ? old->changed : stamp;
        has_news |= check->verdict == CHECK_CHANGED && outcome_of(check) != old;
        *removals += old && resident_file_is_regular(old) && !is_regular;
    }
    return has_news;
}

// With the lock held, which it gives up.
static void end_visit(struct visit *visit, unsigned marks) {
    struct watch_index *index = visit->index;
    struct watch_node *node = visit->node;
    node_set_work(node, node->marks | marks, false);
    node_unpin(node);
    pthread_cond_broadcast(&index->released);
    watch_index_unlock(index);
    for (uint32_t i = 0; i < visit->count; i++) {
        resident_file_release(&index->store, visit->checks[i].fresh);
    }
    directory_release(visit->directory);
    buffer_free(&visit->path);
    free(visit->checks);
    free(visit);
}

void visit_abandon(struct visit *visit) {
    watch_index_lock(visit->index);
    for (uint32_t i = 0; i < visit->count; i++) {
        if (visit->checks[i].fresh) {
            events_unwatch(&visit->index->events, &visit->checks[i].fresh->watch);
        }
    }
    end_visit(visit, visit->undone_marks);
}

int visit_commit(struct visit *visit) {
    struct watch_index *index = visit->index;
    struct watch_node *node = visit->node;
    struct tally change = {0};
    bool is_changed = !visit->failed && count_changes(visit, &change);
    struct file_list *list = is_changed ? make_list(visit) : NULL;

    watch_index_lock(index);
    if (visit->failed || (is_changed && !(list && node_own_snapshot(node, &index->store)))) {
        watch_index_unlock(index);
        file_list_release(&index->store, list);
        visit_abandon(visit);
        return -ENOMEM;
    }
    uint64_t removals = 0;
    bool has_news = hand_over(visit, index->clock + 1, &removals);
    node_add_tally(node, &change);
    node->polled_files += change.of[TALLY_POLLED];
    struct file_list *replaced = is_changed ? visit->old : NULL;
    if (is_changed) {
        node->snapshot->files = list;
        node_publish(node, has_news ? ++index->clock : 0);
        watch_index_count_removals(index, removals);
    }
    node->visited_at = node->claimed_at;
    node->polled_at = visit->polls ? visit->began_at : node->polled_at;
    end_visit(visit, 0);
    file_list_release(&index->store, replaced);
    return 0;
}
