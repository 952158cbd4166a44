// A waiter sleeps until an event falls under one of its sources, or another refresh finds a change
// there, which no event need have reported. It then looks: it refreshes them, and goes through what
// has changed since its last look, up to the first change that passes the filters. Once it has
// found one, it answers as soon as a look finds no more.

#include "resident/request/waiting.h"

#include <errno.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/system.h"
#include "column/describer.h"
#include "resident/refresh/route.h"

enum {
    // A burst has ended after this much silence. A long one may pause for longer.
    QUIET_MS = 15,
    QUIET_SHARE = 4,
    MAX_QUIET_MS = 100,
    MAX_BURST_MS = 1000, // Changes that never stop are answered this often.

    POLL_MS = 1000,  // How often to look at what no event reports.
    REST_FACTOR = 4, // Looks that find nothing take at most a fifth of the time.

    MOST_ATTEMPTS = 100, // In one look, at sources that are replaced while they are read.
};

struct change_probe {
    struct snapshot_visitor visitor;
    const struct request_context *context;
    struct describer *describer; // NULL unless the feed has filters.
    struct file_origin origin;
    uint64_t cursor; // The stamp of the client's.
    bool has_seen_any;
};

struct source_events {
    uint64_t count;
    int64_t last_ns;
    uint64_t changed; // The stamp of the latest change that any refresh has found.
    bool is_polled, is_unwatched;
};

static bool is_dropped_by_name(const struct change_probe *probe, const char *path) {
    struct rf_entry file = {.path = path};
    if (probe->describer) {
        describer_filter_by_name(probe->describer, &file);
    }
    return file.kind != RF_FILE;
}

static bool is_dropped(const struct change_probe *probe, const struct snapshot_walk *walk,
                       const struct resident_file *file, enum drop_reason *reason) {
    const struct loader_config *config = probe->context->config;
    struct content_place place = {.content = &file->content};
    struct buffer pinned = {0};
    *reason = file->status.size > config->plan->skip_larger ? DROP_TOO_LARGE : DROP_REASON_COUNT;
    if (*reason == DROP_REASON_COUNT && file->state == FILE_HELD &&
        store_locate(&probe->context->locator.index->store, &place, 1, &pinned)) {
        struct rf_entry entry = {
            .path = walk->path.data,
            .path_size = (uint32_t)walk->path.size,
            .data = place.slab ? place.slab->segment.base + place.offset : (const uint8_t *)"",
            .size = file->status.size,
        };
        *reason = describer_judge(probe->describer, &probe->origin, &entry);
    }
    store_unpin(&pinned);
    return *reason != DROP_REASON_COUNT;
}

// A file that is dropped for its content may have been kept before, so the client has to hear of
// it.
static bool passes_over_file(struct snapshot_visitor *visitor, struct snapshot_walk *walk,
                             const struct resident_file *file) {
    struct change_probe *probe = (struct change_probe *)visitor;
    enum drop_reason reason = DROP_REASON_COUNT;
    probe->has_seen_any = true;
    return probe->describer && (is_dropped_by_name(probe, walk->path.data) ||
                                (is_dropped(probe, walk, file, &reason) &&
                                 (file->born > probe->cursor || reason == DROP_VENDORED ||
                                  (reason == DROP_LANGUAGE && !file->may_have_been_script))));
}

static bool passes_over_report(struct snapshot_visitor *visitor, const struct rf_entry *report) {
    struct change_probe *probe = (struct change_probe *)visitor;
    probe->has_seen_any = true;
    return report->kind == RF_SKIPPED || report->kind == RF_WARNING ||
           (report->kind == RF_REMOVED && is_dropped_by_name(probe, report->path));
}

// Any failure counts as a change: the answer then meets it too, and reports it.
static bool has_passing_change(struct change_probe *probe, const struct request_source *source,
                               uint64_t since, uint64_t stamp) {
    if (source->snapshot->changed <= since) {
        return false;
    }
    atomic_int budget;
    struct snapshot_query query = changes_query(probe->context, &budget, since, stamp);
    struct snapshot_walk walk;
    probe->origin =
        (struct file_origin){.source = source->root.name, .root_size = source->root.name_size};
    bool found = snapshot_walk_start(&walk, &query, source->snapshot, &source->root) != 0 ||
                 !snapshot_walk_visit(&walk, snapshot_range_of(source->snapshot), &probe->visitor);
    snapshot_walk_free(&walk);
    return found;
}

// With the lock held. An empty directory can be removed, and its own watch says nothing of that for
// as long as anyone has it open. A tree's root has no watched parent to say so either.
static bool may_go_unheard(const struct watch_node *node) {
    return !node->parent && node->total.of[TALLY_FILES] == 0;
}

// With the lock held.
static struct source_events read_events(const struct request_source *sources, size_t count) {
    struct source_events events = {0};
    for (const struct request_source *source = sources; source < sources + count; source++) {
        const struct watch_node *node = source->node;
        events.count += node->events;
        events.last_ns = MAX(events.last_ns, node->last_event_ns);
        events.changed = MAX(events.changed, node->snapshot->changed);
        events.is_polled |= node->total.of[TALLY_POLLED] > 0 || node->state != NODE_PRESENT ||
                            node->tree->lacks_path_watches || may_go_unheard(node);
        for (const struct watch_node *above = node->parent; above; above = above->parent) {
            events.count += above->wider_events;
        }
        events.is_unwatched |= node->tree->is_removed;
    }
    return events;
}

// The client's descriptor is of the directory that was there when it asked.
static void follow_replacement(struct watch_index *index, struct request_source *source) {
    watch_index_lock(index);
    bool is_replaced =
        source->node->state == NODE_PRESENT && !locate_is_at(source->node, &source->status);
    watch_index_unlock(index);
    int fd = is_replaced ? route_open_fd(source->node) : -1;
    if (fd >= 0 && file_status_read(fd, "", &source->status) == 0) {
        system_close(&source->root.fd);
        source->root.fd = fd;
    } else {
        system_close(&fd);
    }
}

struct waiter {
    struct request_context *context;
    struct watch_index *index;
    struct request_source *sources;
    size_t count;
    struct change_probe probe;
    struct cursor from; // The client's, or a later one that leaves nothing out.
    uint64_t looked_at; // The stamp of the last look.
    uint64_t events;    // Their count before it.
    int64_t first_ns;   // When it first found a change, or 0.
};

// No event need say that a source which has gone is back, or that the way to it has changed before
// that was watched.
static int refresh_source(struct waiter *waiter, struct request_source *source) {
    struct watched_tree *tree = source->node->tree;
    watch_index_lock(waiter->index);
    bool is_gone = source->node->state != NODE_PRESENT;
    bool is_unguarded = !atomic_exchange(&tree->has_had_waiter, true) || tree->lacks_path_watches ||
                        may_go_unheard(source->node);
    for (struct watch_node *node = source->node; is_gone && node; node = node->parent) {
        node_mark_late(node, MARK_VISIT);
    }
    if (is_unguarded || (is_gone && tree->root->state != NODE_PRESENT)) {
        tree->needs_path_watches = true;
        node_mark_late(tree->root, MARK_VISIT);
    }
    watch_index_unlock(waiter->index);
    struct refresh_scope scope = waiter->context->locator.scope;
    scope.top = source->node;
    int error = is_gone || is_unguarded ? refresh_run_above(waiter->index, &scope) : 0;
    return error ? error : request_source_refresh(waiter->context, source);
}

static void release_snapshots(const struct waiter *waiter) {
    for (size_t i = 0; i < waiter->count; i++) {
        snapshot_release(&waiter->index->store, waiter->sources[i].snapshot);
        waiter->sources[i].snapshot = NULL;
    }
}

// Returns as changes_take() does.
static const char *refresh_and_take(struct waiter *waiter, struct cursor *now) {
    struct locator *locator = &waiter->context->locator;
    locator->scope.since = locator->scope.polls_since = refresh_tick(waiter->index);
    ignored_mounts_clear(locator->scope.ignored_mounts);
    for (size_t i = 0; i < waiter->count; i++) {
        int error = refresh_source(waiter, &waiter->sources[i]);
        if (error) {
            return error == -ESTALE ? changes_source_replaced
                                    : "the daemon could not read a source";
        }
        follow_replacement(waiter->index, &waiter->sources[i]);
        waiter->sources[i].may_be_gone = true;
    }
    return changes_take(waiter->context, waiter->sources, waiter->count, &waiter->from, now);
}

// Leaves the sources with snapshots. Returns an obstacle, or NULL.
static const char *look(struct waiter *waiter, struct cursor *now, bool *found) {
    const char *obstacle = refresh_and_take(waiter, now);
    for (unsigned i = 1; i < MOST_ATTEMPTS && obstacle == changes_source_replaced; i++) {
        release_snapshots(waiter);
        obstacle = refresh_and_take(waiter, now);
    }
    for (size_t i = 0; i < waiter->count && !obstacle && !*found; i++) {
        *found =
            has_passing_change(&waiter->probe, &waiter->sources[i], waiter->looked_at, now->stamp);
    }
    waiter->looked_at = now->stamp;
    if (!*found && !waiter->probe.has_seen_any) {
        waiter->from.stamp = now->stamp; // Changes that it never hears of do not age its cursor.
    }
    return obstacle;
}

static int64_t quiet_ns(const struct waiter *waiter) {
    int64_t burst = waiter->first_ns ? clock_now() - waiter->first_ns : 0;
    return MIN(QUIET_MS * NS_PER_MS + burst / QUIET_SHARE, MAX_QUIET_MS * NS_PER_MS);
}

// The next two need the lock. They return false if there is no point in going on.

static bool sleep_until(const struct waiter *waiter, int64_t deadline) {
    if (*waiter->context->locator.scope.cancelled ||
        (!waiter->first_ns && read_events(waiter->sources, waiter->count).is_unwatched)) {
        return false;
    }
    watch_index_wait(waiter->index, &waiter->index->stirred, deadline);
    return true;
}

static bool await_next_look(struct waiter *waiter, int64_t rests_until) {
    int64_t poll_at = MAX(clock_now() + POLL_MS * NS_PER_MS, rests_until);
    struct source_events events = read_events(waiter->sources, waiter->count);
    while (!waiter->first_ns && events.count == waiter->events &&
           events.changed <= waiter->looked_at && !(events.is_polled && clock_now() >= poll_at)) {
        if (!sleep_until(waiter, events.is_polled ? poll_at : CLOCK_NEVER)) {
            return false;
        }
        events = read_events(waiter->sources, waiter->count);
    }
    // Events that the filters leave out may never stop, so it does not insist on silence.
    int64_t quiet = quiet_ns(waiter);
    int64_t latest = clock_now() + quiet + quiet / QUIET_SHARE;
    for (int64_t until;
         clock_now() < (until = MAX(MIN(events.last_ns + quiet, latest), rests_until));) {
        if (!sleep_until(waiter, until)) {
            return false;
        }
        events = read_events(waiter->sources, waiter->count);
    }
    waiter->events = events.count;
    return true;
}

static bool has_settled(struct waiter *waiter) {
    watch_index_lock(waiter->index);
    struct source_events events = read_events(waiter->sources, waiter->count);
    watch_index_unlock(waiter->index);
    int64_t now = clock_now();
    return (events.count == waiter->events && now - events.last_ns >= quiet_ns(waiter)) ||
           now - waiter->first_ns >= MAX_BURST_MS * NS_PER_MS;
}

static const char *wait_for_changes(struct waiter *waiter, struct cursor *now) {
    for (;;) {
        int64_t began = clock_now();
        bool found = false;
        const char *obstacle = look(waiter, now, &found);
        waiter->first_ns = found && !waiter->first_ns ? began : waiter->first_ns;
        if (obstacle || (waiter->first_ns && (!found || has_settled(waiter)))) {
            return obstacle;
        }
        release_snapshots(waiter);
        int64_t ended = clock_now();
        watch_index_lock(waiter->index);
        bool goes_on = await_next_look(waiter, found ? 0 : ended + REST_FACTOR * (ended - began));
        watch_index_unlock(waiter->index);
        if (!goes_on) {
            return RESET_NOT_WATCHED;
        }
    }
}

static void count_waiter(struct waiter *waiter, int change) {
    watch_index_lock(waiter->index);
    for (size_t i = 0; i < waiter->count; i++) {
        struct watch_node *node = waiter->sources[i].node;
        node->waiters += (unsigned)change;
        while ((node = node->parent)) {
            node->waiters_below += (unsigned)change;
        }
    }
    waiter->events = read_events(waiter->sources, waiter->count).count;
    watch_index_unlock(waiter->index);
}

const char *waiting_take_changes(struct request_context *context, struct request_source *sources,
                                 size_t count, const struct cursor *old, struct cursor *now) {
    const struct loader_config *config = context->config;
    struct waiter waiter = {
        .context = context,
        .index = context->locator.index,
        .sources = sources,
        .count = count,
        .probe = {{passes_over_file, passes_over_report, NULL}, context, .cursor = old->stamp},
        .from = *old,
        .looked_at = old->stamp,
    };
    bool can_wait = count > 0;
    for (size_t i = 0; i < count; i++) {
        can_wait &= sources[i].node != NULL;
    }
    if (!can_wait || (config->plan->is_active && !(waiter.probe.describer = describer_new(
                                                       config->plan, config->cwd, config->top)))) {
        return changes_take(context, sources, count, old, now);
    }
    count_waiter(&waiter, 1);
    const char *obstacle = wait_for_changes(&waiter, now);
    count_waiter(&waiter, -1);
    describer_free(waiter.probe.describer);
    return obstacle;
}
