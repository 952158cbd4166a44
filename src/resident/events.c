#include "resident/events.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/system.h"

// Each file has a watch of its own, since its directory's misses a write through a hard link
// elsewhere, and one through the descriptor of an O_TMPFILE that was linked in.
enum {
    FILE_EVENTS = IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE,
    DIRECTORY_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_EXCL_UNLINK,
};

static void warn_of_watches(struct watch_index *index, const char *cause) {
    if (!index->warned_of_watches) {
        index->warned_of_watches = true;
        index->log(LOG_WARNING, "cannot watch everything, so each request checks the rest: %s",
                   cause);
    }
}

void events_open(struct watch_index *index) {
    index->mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
    index->inotify = index->mounts < 0 ? -1 : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (index->inotify < 0) {
        warn_of_watches(index, index->mounts < 0 ? "/proc is not mounted"
                               : errno == EMFILE ? "raise fs.inotify.max_user_instances"
                                                 : system_error_text(-errno));
    }
}

void events_close(struct watch_index *index) {
    system_close(&index->inotify);
    system_close(&index->mounts);
}

// The kernel has one watch for an inode, which all the nodes that name it share.
void events_unwatch(struct watch_index *index, struct watch_node *node) {
    if (list_link_is_listed(&node->by_watch)) {
        hash_list_remove(&index->watches, &node->by_watch);
        if (!hash_list_find(&index->watches, node->by_watch.key)) {
            inotify_rm_watch(index->inotify, (int)node->by_watch.key);
        }
    }
}

bool events_watch(struct watch_index *index, struct watch_node *node, int fd) {
    if (index->inotify < 0) {
        return false;
    }
    // By its name, the watch could land on a file that has just replaced the open one.
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    // Replacing a watch's mask clears it for a moment, in which an event would be lost.
    uint32_t mask = IN_MASK_ADD | (node->is_directory ? DIRECTORY_EVENTS : FILE_EVENTS);
    int watch = inotify_add_watch(index->inotify, path, mask);
    if (watch < 0) {
        warn_of_watches(index, errno == ENOSPC ? "raise fs.inotify.max_user_watches"
                                               : system_error_text(-errno));
        events_unwatch(index, node);
        return false;
    }
    if (!list_link_is_listed(&node->by_watch) || node->by_watch.key != (uint64_t)watch) {
        events_unwatch(index, node);
        hash_list_add(&index->watches, &node->by_watch, (uint64_t)watch);
    }
    return true;
}

static void mark_named(struct watch_node *directory, const struct inotify_event *event) {
    struct watch_node *child = node_child(directory, event->name, event->mask & IN_ISDIR);
    node_mark(child ? child : directory, MARK_CHANGED);
}

static void take_event(struct watch_index *index, const struct inotify_event *event) {
    if (event->mask & IN_Q_OVERFLOW) {
        watch_index_suspect_all(index, "the event queue overflowed (fs.inotify.max_queued_events)");
        return;
    }
    struct list_link *next = hash_list_find(&index->watches, (uint64_t)event->wd);
    while (next) {
        struct watch_node *node = LIST_LINK_OWNER(next, struct watch_node, by_watch);
        next = hash_list_find_next(next);
        if (event->len > 0 && node->is_directory) {
            mark_named(node, event);
        } else {
            node_mark(node, MARK_CHANGED);
        }
        if (event->mask & IN_IGNORED) {
            hash_list_remove(&index->watches, &node->by_watch);
        }
    }
}

void events_drain(struct watch_index *index) {
    struct pollfd sources[] = {
        {.fd = index->mounts, .events = POLLPRI},
        {.fd = index->inotify, .events = POLLIN},
    };
    if (poll(sources, 2, 0) < 0) {
        watch_index_suspect_all(index, system_error_text(-errno));
    }
    if (sources[0].revents) {
        index->remounted = ++index->clock;
        watch_index_suspect_all(index, "the mounts changed");
    }

    // Reading until the queue is empty might never end beside a busy writer.
    int left = 0;
    if (sources[1].revents && ioctl(index->inotify, FIONREAD, &left) != 0) {
        watch_index_suspect_all(index, system_error_text(-errno));
    }
    while (left > 0) {
        alignas(struct inotify_event) char events[32 << 10];
        ssize_t size = read(index->inotify, events, sizeof(events));
        if (size <= 0) {
            watch_index_suspect_all(index, system_error_text(-errno));
            return;
        }
        left -= (int)size;
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            take_event(index, event);
            at += sizeof(*event) + event->len;
        }
    }
}
