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
#include "daemon/log.h"

// Each file has a watch of its own, since its directory's misses a write through a hard link
// elsewhere, and one through the descriptor of an O_TMPFILE that was linked in.
enum {
    FILE_EVENTS = IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE,
    DIRECTORY_EVENTS = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_EXCL_UNLINK,
};

static void warn_of_watches(struct forest *forest, const char *cause) {
    if (!forest->warned_of_watches) {
        forest->warned_of_watches = true;
        log_line(LOG_WARNING, "cannot watch everything, so each request checks the rest: %s",
                 cause);
    }
}

void events_open(struct forest *forest) {
    forest->mounts = open("/proc/self/mounts", O_RDONLY | O_CLOEXEC);
    forest->inotify = forest->mounts < 0 ? -1 : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (forest->inotify < 0) {
        warn_of_watches(forest, forest->mounts < 0 ? "/proc is not mounted"
                                : errno == EMFILE  ? "raise fs.inotify.max_user_instances"
                                                   : system_error_text(-errno));
    }
}

void events_close(struct forest *forest) {
    system_close(&forest->inotify);
    system_close(&forest->mounts);
}

// The kernel has one watch for an inode, which all the nodes that name it share.
void events_unwatch(struct forest *forest, struct node *node) {
    if (hook_is_listed(&node->by_watch)) {
        chains_remove(&forest->watches, &node->by_watch);
        if (!chains_find(&forest->watches, node->by_watch.key)) {
            inotify_rm_watch(forest->inotify, (int)node->by_watch.key);
        }
    }
}

bool events_watch(struct forest *forest, struct node *node, int fd) {
    if (forest->inotify < 0) {
        return false;
    }
    // By its name, the watch could land on a file that has just replaced the open one.
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    // Replacing a watch's mask clears it for a moment, in which an event would be lost.
    uint32_t mask = IN_MASK_ADD | (node->is_directory ? DIRECTORY_EVENTS : FILE_EVENTS);
    int watch = inotify_add_watch(forest->inotify, path, mask);
    if (watch < 0) {
        warn_of_watches(forest, errno == ENOSPC ? "raise fs.inotify.max_user_watches"
                                                : system_error_text(-errno));
        events_unwatch(forest, node);
        return false;
    }
    if (!hook_is_listed(&node->by_watch) || node->by_watch.key != (uint64_t)watch) {
        events_unwatch(forest, node);
        chains_add(&forest->watches, &node->by_watch, (uint64_t)watch);
    }
    return true;
}

static void mark_named(struct node *directory, const struct inotify_event *event) {
    struct node *child = node_child(directory, event->name, event->mask & IN_ISDIR);
    node_mark(child ? child : directory, MARK_CHANGED);
}

static void take_event(struct forest *forest, const struct inotify_event *event) {
    if (event->mask & IN_Q_OVERFLOW) {
        forest_suspect_all(forest, "the event queue overflowed (fs.inotify.max_queued_events)");
        return;
    }
    struct hook *next = chains_find(&forest->watches, (uint64_t)event->wd);
    while (next) {
        struct node *node = HOOK_OWNER(next, struct node, by_watch);
        next = chains_find_next(next);
        if (event->len > 0 && node->is_directory) {
            mark_named(node, event);
        } else {
            node_mark(node, MARK_CHANGED);
        }
        if (event->mask & IN_IGNORED) {
            chains_remove(&forest->watches, &node->by_watch);
        }
    }
}

void events_drain(struct forest *forest) {
    struct pollfd sources[] = {
        {.fd = forest->mounts, .events = POLLPRI},
        {.fd = forest->inotify, .events = POLLIN},
    };
    if (poll(sources, 2, 0) < 0) {
        forest_suspect_all(forest, system_error_text(-errno));
    }
    if (sources[0].revents) {
        forest->remounted = ++forest->clock;
        forest_suspect_all(forest, "the mounts changed");
    }

    // Reading until the queue is empty might never end beside a busy writer.
    int left = 0;
    if (sources[1].revents && ioctl(forest->inotify, FIONREAD, &left) != 0) {
        forest_suspect_all(forest, system_error_text(-errno));
    }
    while (left > 0) {
        alignas(struct inotify_event) char events[32 << 10];
        ssize_t size = read(forest->inotify, events, sizeof(events));
        if (size <= 0) {
            forest_suspect_all(forest, system_error_text(-errno));
            return;
        }
        left -= (int)size;
        for (const char *at = events; at < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)at;
            take_event(forest, event);
            at += sizeof(*event) + event->len;
        }
    }
}
