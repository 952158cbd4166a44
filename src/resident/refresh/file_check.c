// A file is watched, then its status is taken, and then it is read. So a write that the status or
// the content misses causes an event, or leaves another status.

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/bom.h"
#include "base/clock.h"
#include "base/system.h"
#include "engine/file_job.h"
#include "resident/refresh/route.h"
#include "resident/refresh/visit.h"

enum {
    MAX_LOADS = 128,
};

// The files that an engine is to load. It gives one entry for each, in order.
struct file_loads {
    struct sink_taker taker;
    const struct options *options;
    struct sink *sink;
    struct engine *engine;
    struct file_job *job;
    struct buffer path;
    unsigned count, taken;
    struct {
        struct visit *visit;
        struct file_check *check;
    } files[MAX_LOADS];
};

static bool has_status(const struct resident_file *file, const struct file_status *status) {
    return memcmp(&file->status, status, sizeof(*status)) == 0;
}

// Whether a consumer that has `old` may have this file too, if the content is the same.
static bool may_be_same(const struct resident_file *old, const struct file_status *status) {
    return old && old->state == FILE_HELD && old->status.size == status->size &&
           old->status.mtime_ns == status->mtime_ns && old->status.mode == status->mode;
}

// A large file is left to the keeper by a request that does not want it, and by everyone while it
// keeps growing. Only the first load takes all.
static bool is_postponed(const struct visit *visit, const struct resident_file *old,
                         const char *name, const struct file_status *status) {
    if (status->size <= FILE_CHECK_LARGE_FILE || (!old && !visit->node->tree->is_loaded)) {
        return false;
    }
    int64_t age = clock_read(CLOCK_REALTIME) - status->ctime_ns;
    return (old && age > -NS_PER_SECOND && age < FILE_CHECK_POSTPONEMENT_MS * NS_PER_MS) ||
           (!may_be_same(old, status) &&
            !route_may_read(visit->scope, visit->node, name, status->size));
}

// Whether a file that no event names, and whose status is as it was, can be left unopened.
static bool is_settled(const struct visit *visit, const struct resident_file *old) {
    struct store *store = &visit->index->store;
    bool may_be_watched =
        visit->node->tree->directories_only ? visit->is_watched : !visit->index->events.has_run_out;
    if (old->is_polled && !old->is_mount && visit->has_events && may_be_watched) {
        return false;
    }
    switch (old->state) {
    case FILE_SKIPPED:
        return true;
    case FILE_HELD:
        return !old->is_racy;
    case FILE_CROWDED_OUT:
        return !old->is_racy && !store_ask_for_room(store, old->status.size);
    case FILE_POSTPONED:
        return !old->is_racy && is_postponed(visit, old, old->name, &old->status);
    default:
        return false;
    }
}

// For two regular files whose contents have not been found equal.
static bool is_same_unread(const struct file_check *check) {
    const struct resident_file *old = check->old;
    bool were_compared = old->state == FILE_HELD && check->fresh->state == FILE_HELD;
    if (old->state == FILE_UNREADABLE && check->fresh->state != FILE_UNREADABLE) {
        return false; // A consumer may have had a failure in its place.
    }
    // A write just after the old status was taken leaves it as it is, and only an event tells of
    // it.
    bool may_have_missed = old->is_racy && (old->is_polled || check->flags & NAME_LISTED);
    return !were_compared && !may_have_missed && !(check->flags & NAME_IN_EVENT) &&
           has_status(old, &check->fresh->status);
}

// Sets the verdict, once `fresh` is whole.
static void conclude(struct file_check *check) {
    const struct resident_file *old = check->old;
    struct resident_file *fresh = check->fresh;
    bool is_same = old && old->state == fresh->state;
    if (is_same && fresh->state == FILE_SKIPPED) {
        is_same = old->status.mode == fresh->status.mode;
    } else if (old && resident_file_is_regular(old) && resident_file_is_regular(fresh)) {
        is_same = is_same_unread(check);
        fresh->is_racy |= is_same && old->is_racy && fresh->state != FILE_HELD;
    }
    fresh->is_polled |= fresh->state == FILE_UNREADABLE || fresh->state == FILE_OPAQUE;
    check->verdict = !is_same                     ? CHECK_CHANGED
                     : old->state == fresh->state ? CHECK_CONFIRMED
                                                  : CHECK_REPLACED;
}

// Returns the room for its content, or NULL with the verdict set.
static uint8_t *make_room(const struct visit *visit, struct file_check *check) {
    struct watch_index *index = visit->index;
    struct resident_file *fresh = check->fresh;
    uint8_t *room = NULL;
    int error = store_add(&index->store, &fresh->content, fresh->status.size, &room);
    if (error && error != -ENOSPC && atomic_exchange(&index->store_error, error) != error) {
        index->log(LOG_WARNING, "cannot hold more files, though --memory allows it: %s%s",
                   system_error_text(error), error == -EMFILE ? " (raise ulimit -n)" : "");
    }
    if (error) {
        fresh->state = FILE_CROWDED_OUT;
        conclude(check);
    }
    return room;
}

static bool confirm_content(struct file_check *check, struct content_key key) {
    const struct resident_file *old = check->old;
    if (may_be_same(old, &check->fresh->status) && old->content.key.low == key.low &&
        old->content.key.high == key.high) {
        check->verdict = CHECK_CONFIRMED;
    }
    return check->verdict == CHECK_CONFIRMED;
}

static void hold(const struct visit *visit, struct file_check *check, struct content_key key,
                 const uint8_t *data) {
    uint64_t size = check->fresh->status.size;
    size_t mark = bom_size(data, size);
    check->fresh->may_have_been_script = size >= mark + 2 && memcmp(data + mark, "#!", 2) == 0;
    check->fresh->content.key = key;
    check->fresh->state = FILE_HELD;
    visit->index->reads++;
    conclude(check);
}

static void take_loaded(struct sink_taker *taker, const struct rf_entry *entry) {
    struct file_loads *loads = (struct file_loads *)taker;
    const struct visit *visit = loads->files[loads->taken].visit;
    struct file_check *check = loads->files[loads->taken++].check;
    if (entry->kind != RF_FILE || entry->size != check->fresh->status.size) {
        conclude(check); // Each request tries the disk, and so reports any cause itself.
        return;
    }
    struct content_key key = column_cache_key(visit->index->store.cache, entry->data, entry->size);
    if (confirm_content(check, key)) {
        return;
    }
    if (entry->size > 0) {
        uint8_t *room = make_room(visit, check);
        if (!room) {
            return;
        }
        memcpy(room, entry->data, entry->size);
        store_finish(&check->fresh->content);
    }
    hold(visit, check, key, entry->data);
}

static void run_loads(struct file_loads *loads) {
    struct job *job = NULL;
    if (loads->job && file_job_finish(loads->job, &job) > 0) {
        sink_divert(loads->sink, &loads->taker);
        job->run(job, loads->sink, loads->engine);
        sink_divert(loads->sink, NULL);
    }
    for (; loads->taken < loads->count; loads->taken++) {
        loads->files[loads->taken].visit->failed = true;
    }
    loads->job = NULL;
    loads->count = loads->taken = 0;
}

static void add_load(struct file_loads *loads, struct visit *visit, struct file_check *check) {
    if (loads->job && (loads->count == MAX_LOADS || file_job_is_full(loads->job))) {
        run_loads(loads);
    }
    struct buffer *path = &loads->path;
    buffer_truncate(path, 0);
    buffer_append(path, visit->path.data, visit->path.size);
    buffer_append(path, "/", 1);
    if (!buffer_append_text(path, check->fresh->name) ||
        (!loads->job && !(loads->job = file_job_new(loads->options)))) {
        visit->failed = true;
        return;
    }
    file_job_add_file(loads->job, visit->directory, path->data, path->size, visit->path.size + 1,
                      0);
    loads->files[loads->count].visit = visit;
    loads->files[loads->count++].check = check;
}

// Postpones the file if a request is waiting for its directory, which may want only the rest. That
// happens once, or steady requests would keep it out for ever. One that may prove unchanged is
// read to its end, or it would leave memory and be sent again for nothing.
static bool read_large(const struct visit *visit, const struct file_check *check, int fd,
                       uint8_t *room) {
    struct resident_file *file = check->fresh;
    uint64_t size = file->status.size;
    file->has_given_way =
        check->old && check->old->has_given_way && has_status(check->old, &file->status);
    bool may_give_way = !file->has_given_way && !may_be_same(check->old, &file->status);
    for (uint64_t done = 0; done < size; done += FILE_CHECK_LARGE_FILE) {
        if (visit->node->is_wanted && visit->node->tree->is_loaded && done > 0 && may_give_way) {
            file->has_given_way = true;
            file->state = FILE_POSTPONED;
            return false;
        }
        if (!file_read_exactly(fd, room + done, MIN(size - done, FILE_CHECK_LARGE_FILE), done)) {
            return false;
        }
    }
    return pread(fd, &(char){0}, 1, (off_t)size) == 0;
}

static void load_large(const struct visit *visit, struct file_check *check, int directory) {
    struct store *store = &visit->index->store;
    struct resident_file *fresh = check->fresh;
    uint64_t size = fresh->status.size;
    int fd =
        openat(directory, fresh->name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
    uint8_t *room = fd < 0 ? NULL : make_room(visit, check);
    bool is_whole = room && read_large(visit, check, fd, room);
    system_close(&fd);
    struct content_key key = column_cache_key(store->cache, room, is_whole ? size : 0);
    if (!is_whole) {
        conclude(check);
    } else if (!confirm_content(check, key)) {
        hold(visit, check, key, room);
    }
    if (room) {
        store_finish(&fresh->content);
    }
    if (fresh->state != FILE_HELD) {
        store_drop(store, &fresh->content);
    }
}

static enum change_detection changes_of(const struct visit *visit, int directory,
                                        const struct resident_file *file) {
    if (!file->is_mount) {
        return visit->has_events ? CHANGES_BY_EVENTS : CHANGES_BY_STATUS;
    }
    int fd = openat(directory, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    enum change_detection changes = file_system_traits_of(fd).changes;
    system_close(&fd);
    bool has_own_watch = !visit->node->tree->directories_only;
    return changes == CHANGES_BY_EVENTS && !has_own_watch ? CHANGES_BY_STATUS : changes;
}

// Takes the status, and sets the state. A regular file is unreadable until it has been read.
static void classify(const struct visit *visit, struct file_check *check, int directory) {
    struct resident_file *fresh = check->fresh;
    int error = file_status_read(directory, fresh->name, &fresh->status);
    if (error || S_ISDIR(fresh->status.mode)) {
        bool is_absent = !error || error == -ENOENT || error == -ENOTDIR;
        fresh->state = is_absent ? FILE_ABSENT : FILE_OPAQUE;
    } else if (!S_ISREG(fresh->status.mode)) {
        fresh->state = FILE_SKIPPED;
    } else {
        fresh->is_mount = fresh->status.mount ? fresh->status.mount != visit->status.mount
                                              : fresh->status.device != visit->status.device;
        enum change_detection changes = changes_of(visit, directory, fresh);
        bool is_watched =
            visit->node->tree->directories_only ? visit->is_watched : check->watch >= 0;
        fresh->state = changes == CHANGES_UNSEEN ? FILE_OPAQUE : FILE_UNREADABLE;
        fresh->is_polled = changes != CHANGES_BY_EVENTS || !is_watched;
        fresh->is_racy = file_status_is_racy(&fresh->status);
    }
}

// Leaves a check due only if its file may have changed, and then gives it `fresh`.
static void sift(struct visit *visit, struct file_check *check, int directory) {
    const struct resident_file *old = check->old;
    struct file_status status;
    if (old && !(check->flags & NAME_IN_EVENT) && is_settled(visit, old) &&
        file_status_read(directory, old->name, &status) == 0 && has_status(old, &status)) {
        check->is_due = false;
    } else if (old && !(check->fresh = resident_file_new(old->name))) {
        check->is_due = false;
        visit->failed = true;
    } else {
        check->fresh->watch = (struct watch){.directory = visit->node, .kind = WATCH_FILE};
    }
}

static void watch_files(const struct visit *visit, struct file_check *first, struct file_check *end,
                        int directory) {
    struct watch_index *index = visit->index;
    pthread_rwlock_rdlock(&index->events.adding);
    for (struct file_check *check = first; check < end; check++) {
        if (check->is_due && !(check->flags & NAME_SPECIAL)) {
            check->watch = events_add_file(index, directory, check->fresh->name);
        }
    }
    watch_index_lock(index);
    for (struct file_check *check = first; check < end; check++) {
        if (check->is_due) {
            events_register(&index->events, &check->fresh->watch, check->watch);
        }
    }
    watch_index_unlock(index);
    pthread_rwlock_unlock(&index->events.adding);
}

static void register_inodes(struct visit *visit, struct file_check *first, struct file_check *end) {
    watch_index_lock(visit->index);
    for (struct file_check *check = first; check < end; check++) {
        if (check->is_due && resident_file_is_regular(check->fresh) &&
            events_register_inode(&visit->index->events, check->fresh)) {
            visit->marked_others = true;
        }
    }
    watch_index_unlock(visit->index);
}

static void load(struct file_loads *loads, struct visit *visit, struct file_check *check,
                 int directory) {
    struct resident_file *fresh = check->fresh;
    bool is_large = fresh->status.size > FILE_CHECK_LARGE_FILE;
    if (fresh->state != FILE_UNREADABLE) {
        conclude(check);
    } else if (is_postponed(visit, check->old, fresh->name, &fresh->status)) {
        fresh->state = FILE_POSTPONED;
        conclude(check);
    } else if ((is_large || !may_be_same(check->old, &fresh->status)) &&
               !store_ask_for_room(&visit->index->store, fresh->status.size)) {
        fresh->state = FILE_CROWDED_OUT;
        conclude(check);
    } else if (is_large) {
        load_large(visit, check, directory);
    } else {
        add_load(loads, visit, check);
    }
}

static void check_slice(struct file_loads *loads, const struct visit_slice *slice, int directory) {
    struct visit *visit = slice->visit;
    struct file_check *first = visit->checks + slice->first;
    struct file_check *end = visit->checks + slice->end;
    bool directories_only = visit->node->tree->directories_only;
    bool is_any_due = false;
    for (struct file_check *check = first; check < end; check++) {
        check->watch = -1;
        if (check->is_due) {
            sift(visit, check, directory);
        }
        is_any_due |= check->is_due;
    }
    if (is_any_due && visit->has_events && !directories_only) {
        watch_files(visit, first, end, directory);
    }
    for (struct file_check *check = first; check < end; check++) {
        if (check->is_due) {
            classify(visit, check, directory);
        }
    }
    if (is_any_due && visit->has_events && directories_only) {
        register_inodes(visit, first, end);
    }
    for (struct file_check *check = first; check < end; check++) {
        if (check->is_due) {
            load(loads, visit, check, directory);
        }
    }
}

void file_check_run(const struct visit_slice *slices, size_t count, const struct options *options,
                    struct sink *sink, struct engine *engine) {
    struct file_loads loads = {
        .taker = {take_loaded}, .options = options, .sink = sink, .engine = engine};
    for (const struct visit_slice *slice = slices; slice < slices + count; slice++) {
        const struct directory *directory = slice->visit->directory;
        activity_set(slice->visit->path.data);
        int fd = directory_borrow(directory);
        check_slice(&loads, slice, fd);
        directory_give_back(directory, fd);
        activity_set(NULL);
        sink_count_progress(sink, slice->end - slice->first);
    }
    run_loads(&loads);
    buffer_free(&loads.path);
}
