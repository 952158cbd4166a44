#include "resident/events.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/system.h"
#include "resident/watch_index.h"

// By default each file has a watch of its own, since its directory's misses a write through a hard
// link elsewhere, and one through the descriptor of an O_TMPFILE that was linked in.
enum {
    FILE_EVENTS = IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE,
    DIRECTORY_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_ATTRIB | IN_EXCL_UNLINK,
    REMOVED_AT_ONCE = 256,
};

int events_init(struct events *events) {
    *events = (struct events){
        .inotify = -1,
        .mounts = -1,
        .draining = PTHREAD_MUTEX_INITIALIZER,
        .adding = PTHREAD_RWLOCK_INITIALIZER,
    };
    return hash_list_init(&events->watches) || hash_list_init(&events->inodes) ? -ENOMEM : 0;
}

void events_free(struct events *events) {
    system_close(&events->inotify);
    system_close(&events->mounts);
    hash_list_free(&events->watches);
    hash_list_free(&events->inodes);
    buffer_free(&events->unused);
    pthread_rwlock_destroy(&events->adding);
    pthread_mutex_destroy(&events->draining);
}

static void warn_of_watches(struct watch_index *index, const char *cause) {
    if (!atomic_exchange(&index->events.has_warned, true)) {
        index->log(LOG_WARNING, "cannot watch everything, so each request checks the rest: %s",
                   cause);
    }
}

void events_open(struct watch_index *index) {
    struct events *events = &index->events;
    pthread_mutex_lock(&events->draining);
    events->mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
    events->inotify = events->mounts < 0 ? -1 : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (events->inotify < 0) {
        warn_of_watches(index, events->mounts < 0 ? "/proc is not mounted"
                               : errno == EMFILE  ? "raise fs.inotify.max_user_instances"
                                                  : system_error_text(-errno));
    }
    pthread_mutex_unlock(&events->draining);
}

static int add_watch(struct watch_index *index, const char *path, uint32_t mask) {
    if (index->events.inotify < 0) {
        index->events.has_run_out = true;
        return -1;
    }
    // Replacing a watch's mask clears it for a moment, in which an event would be lost.
    int descriptor = inotify_add_watch(index->events.inotify, path, IN_MASK_ADD | mask);
    if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR && errno != ELOOP &&
        errno != EACCES) {
        index->events.has_run_out = true;
        warn_of_watches(index, errno == ENOSPC ? "raise fs.inotify.max_user_watches, or watch the "
                                                 "largest trees with --directories-only"
                                               : system_error_text(-errno));
    }
    return descriptor;
}

int events_add_directory(struct watch_index *index, int directory, bool for_writes) {
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", directory);
    return add_watch(index, path, DIRECTORY_EVENTS | (for_writes ? FILE_EVENTS : 0));
}

// Should another file take the name before it is read, its directory reports that.
int events_add_file(struct watch_index *index, int directory, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", directory, name);
    return add_watch(index, path, FILE_EVENTS | IN_DONT_FOLLOW);
}

// A link that is replaced loses its last name, which is a change to its attributes.
int events_add_path(struct watch_index *index, const char *path, bool is_link) {
    return add_watch(index, path, IN_MOVE_SELF | (is_link ? IN_ATTRIB : 0) | IN_DONT_FOLLOW);
}

static struct hash_list *table_of(struct events *events, const struct watch *watch) {
    return watch->kind == WATCH_INODE ? &events->inodes : &events->watches;
}

void events_unwatch(struct events *events, struct watch *watch) {
    if (!list_link_is_listed(&watch->link) && !watch->is_parked) {
        return;
    }
    hash_list_remove(table_of(events, watch), &watch->link);
    watch->is_parked = false;
    if (watch->kind != WATCH_INODE && !hash_list_find(&events->watches, watch->link.key)) {
        buffer_append(&events->unused, &(int){(int)watch->link.key}, sizeof(int));
    }
}

// Marks one of several names of a file. It is registered again when it is read, and until then the
// events of the other names, of which there may be thousands, need not come by it.
static void mark_and_park(struct events *events, struct resident_file *file) {
    node_mark_name(file->watch.directory, file->name, false);
    hash_list_remove(table_of(events, &file->watch), &file->watch.link);
    file->watch.is_parked = true;
}

void events_register(struct events *events, struct watch *watch, int descriptor) {
    if (list_link_is_listed(&watch->link) && watch->link.key == (uint64_t)descriptor) {
        return;
    }
    events_unwatch(events, watch);
    if (descriptor >= 0) {
        hash_list_add(&events->watches, &watch->link, (uint64_t)descriptor);
    }
}

void events_move(struct events *events, struct watch *from, struct watch *to) {
    events_unwatch(events, to);
    bool is_listed = list_link_is_listed(&from->link);
    hash_list_remove(table_of(events, from), &from->link);
    *to = *from;
    from->is_parked = false;
    if (is_listed) {
        hash_list_add(table_of(events, to), &to->link, to->link.key);
    }
}

// Returns false if there is nothing more to remove. Sets `*count` to how many it put in `unused`.
static bool take_unused(struct watch_index *index, int unused[REMOVED_AT_ONCE], size_t *count) {
    struct events *events = &index->events;
    watch_index_lock(index);
    size_t size = MIN(events->unused.size, REMOVED_AT_ONCE * sizeof(int));
    *count = 0;
    for (size_t at = events->unused.size - size; at < events->unused.size; at += sizeof(int)) {
        memcpy(&unused[*count], events->unused.data + at, sizeof(int));
        *count += !hash_list_find(&events->watches, (uint64_t)unused[*count]);
    }
    if (size < events->unused.size) {
        buffer_truncate(&events->unused, events->unused.size - size);
    } else {
        buffer_free(&events->unused);
    }
    watch_index_unlock(index);
    return size > 0;
}

bool events_remove_unused(struct watch_index *index) {
    for (bool found = true; found;) {
        if (pthread_rwlock_trywrlock(&index->events.adding) != 0) {
            return false;
        }
        int unused[REMOVED_AT_ONCE];
        size_t count = 0;
        found = take_unused(index, unused, &count);
        for (size_t i = 0; i < count; i++) {
            inotify_rm_watch(index->events.inotify, unused[i]);
        }
        pthread_rwlock_unlock(&index->events.adding);
        if (count > 0) {
            index->events.has_run_out = false;
            events_drain(index); // Each removal is an event, and many would overflow the queue.
        }
    }
    return true;
}

static struct resident_file *file_of(struct list_link *link) {
    return LIST_LINK_OWNER(link, struct resident_file, watch.link);
}

static bool is_other_name(const struct resident_file *other, const struct resident_file *file) {
    return other->status.device == file->status.device &&
           (other->watch.directory != file->watch.directory ||
            strcmp(other->name, file->name) != 0);
}

// With `is_late`, the write was before the refresh that has just found out.
static void mark_other_names(struct events *events, const struct resident_file *file,
                             bool is_late) {
    struct list_link *link = hash_list_find(&events->inodes, file->status.inode);
    while (link) {
        struct resident_file *other = file_of(link);
        link = hash_list_find_next(link);
        if (!is_other_name(other, file)) {
            continue;
        }
        mark_and_park(events, other);
        if (is_late) {
            node_mark_late(other->watch.directory, MARK_VISIT);
        }
    }
}

// A link that is made later sends no event to the first name's directory, so it is found here. One
// other name is enough to compare with: each has been compared with one before it.
bool events_register_inode(struct events *events, struct resident_file *file) {
    struct list_link *link = hash_list_find(&events->inodes, file->status.inode);
    while (link && !is_other_name(file_of(link), file)) {
        link = hash_list_find_next(link);
    }
    const struct file_status *other = link ? &file_of(link)->status : NULL;
    bool differs = other && file->status.links > 1 &&
                   (other->ctime_ns != file->status.ctime_ns ||
                    other->links != file->status.links || other->size != file->status.size);
    if (differs) {
        mark_other_names(events, file, true);
    }
    file->watch.kind = WATCH_INODE;
    hash_list_add(&events->inodes, &file->watch.link, file->status.inode);
    return differs;
}

static void mark_named(struct events *events, struct watch_node *directory,
                       const struct inotify_event *event) {
    node_mark_name(directory, event->name, event->mask & IN_ISDIR);
    const struct resident_file *file = directory->tree->directories_only
                                           ? snapshot_find_file(directory->snapshot, event->name)
                                           : NULL;
    if (file && file->status.links > 1 && event->mask & FILE_EVENTS) {
        mark_other_names(events, file, false);
    }
}

static void take_event(struct watch_index *index, const struct inotify_event *event) {
    struct events *events = &index->events;
    if (event->mask & IN_Q_OVERFLOW) {
        watch_index_suspect_all(index, "the event queue overflowed (fs.inotify.max_queued_events)");
        return;
    }
    struct list_link *next = hash_list_find(&events->watches, (uint64_t)event->wd);
    while (next) {
        struct watch *watch = LIST_LINK_OWNER(next, struct watch, link);
        next = hash_list_find_next(next);
        if (watch->kind == WATCH_FILE && next) {
            mark_and_park(events, file_of(&watch->link));
        } else if (watch->kind == WATCH_FILE) {
            node_mark_name(watch->directory, file_of(&watch->link)->name, false);
        } else if (event->len == 0) {
            node_mark_event(watch->directory, MARK_SUSPECT);
        } else if (watch->kind == WATCH_DIRECTORY) {
            mark_named(events, watch->directory, event);
        }
        if (event->mask & IN_IGNORED) {
            hash_list_remove(&events->watches, &watch->link);
        }
    }
}

static void suspect_all(struct watch_index *index, const char *reason, bool is_remount) {
    watch_index_lock(index);
    if (is_remount) {
        index->remounted = ++index->clock;
    }
    watch_index_suspect_all(index, reason);
    watch_index_unlock(index);
}

// Reading until the queue is empty might never end beside a busy writer.
static void read_events(struct watch_index *index) {
    int left = 0;
    if (ioctl(index->events.inotify, FIONREAD, &left) != 0) {
        suspect_all(index, system_error_text(-errno), false);
    }
    while (left > 0) {
        alignas(struct inotify_event) char bytes[32 << 10];
        // NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): it is IN_NONBLOCK.
        ssize_t size = read(index->events.inotify, bytes, sizeof(bytes));
        if (size <= 0) {
            suspect_all(index, system_error_text(-errno), false);
            return;
        }
        left -= (int)size;
        watch_index_lock(index);
        for (const char *at = bytes; at < bytes + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            take_event(index, event);
            at += sizeof(*event) + event->len;
        }
        watch_index_unlock(index);
    }
}

void events_drain(struct watch_index *index) {
    pthread_mutex_lock(&index->events.draining);
    struct pollfd sources[] = {
        {.fd = index->events.mounts, .events = POLLPRI},
        {.fd = index->events.inotify, .events = POLLIN},
    };
    if (poll(sources, 2, 0) < 0) {
        suspect_all(index, system_error_text(-errno), false);
    }
    if (sources[0].revents) {
        suspect_all(index, "the mounts changed", true);
    }
    if (sources[1].revents) {
        read_events(index);
    }
    pthread_mutex_unlock(&index->events.draining);
}
