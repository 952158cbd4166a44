#include "daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"
#include "daemon/systemd.h"
#include "protocol/connection.h"

static int new_socket(void) {
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

static int option_of(int fd, int name) {
    int value = -1;
    getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof(value)});
    return value;
}

static int inherit(struct listener *listener, struct buffer *why) {
    int fd = SYSTEMD_FIRST_SOCKET;
    if (systemd_socket_count() != 1 || option_of(fd, SO_DOMAIN) != AF_UNIX ||
        option_of(fd, SO_TYPE) != SOCK_SEQPACKET || option_of(fd, SO_ACCEPTCONN) != 1) {
        buffer_append_text(why, "socket activation must pass exactly one socket, made by "
                                "ListenSequentialPacket= with Accept=no");
        return -EINVAL;
    }
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, O_NONBLOCK);
    getsockname(fd, (struct sockaddr *)&listener->address,
                &(socklen_t){sizeof(listener->address) - 1});
    listener->fd = fd;
    return 0;
}

// Of two daemons that start at once, each could take the other's socket for a dead one between its
// bind() and its listen(). A lock on the directory prevents that, and leaves no file behind. Anyone
// may hold a lock on /tmp, so after a second this goes on without.
static int lock_directory(struct sockaddr_un address) {
    int fd = open(dirname(address.sun_path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int naps = 0; fd >= 0 && naps < 1000; naps++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    return fd;
}

static int remove_dead_socket(const struct sockaddr_un *address) {
    struct stat status;
    if (lstat(address->sun_path, &status) != 0) {
        return errno == ENOENT ? 0 : -errno;
    }
    if (!S_ISSOCK(status.st_mode)) {
        return -ENOTSOCK;
    }
    int probe = new_socket();
    if (probe < 0) {
        return -errno;
    }
    int error = connect(probe, (const struct sockaddr *)address, sizeof(*address)) ? -errno : 0;
    close(probe);
    if (error == -ECONNREFUSED) {
        return unlink(address->sun_path) == 0 ? 0 : -errno;
    }
    return error == 0 || error == -EAGAIN || error == -EPROTOTYPE ? -EADDRINUSE : error;
}

static int bind_and_listen(struct listener *listener) {
    if ((listener->fd = new_socket()) < 0) {
        return -errno;
    }
    mode_t mask = umask(0177);
    int failed =
        bind(listener->fd, (struct sockaddr *)&listener->address, sizeof(listener->address));
    umask(mask);
    if (failed || listen(listener->fd, SOMAXCONN) != 0) {
        return -errno;
    }
    listener->made_file = lstat(listener->address.sun_path, &listener->file) == 0;
    return 0;
}

int listener_open(struct listener *listener, const char *path, struct buffer *why) {
    *listener = (struct listener){.fd = -1};
    if (systemd_socket_count() > 0) {
        return inherit(listener, why);
    }
    int error = connection_address(&listener->address, path, why);
    if (error) {
        return error;
    }
    int lock = lock_directory(listener->address);
    if (!(error = remove_dead_socket(&listener->address))) {
        error = bind_and_listen(listener);
    }
    system_close(&lock);
    if (error) {
        const char *cause = error == -EADDRINUSE ? "a daemon is already listening there"
                            : error == -ENOTSOCK ? "it exists and is not a socket"
                                                 : system_error_text(error);
        buffer_printf(why, "%s: cannot listen: %s", listener->address.sun_path, cause);
        listener_close(listener);
    }
    return error;
}

void listener_close(struct listener *listener) {
    struct stat status;
    if (listener->made_file && lstat(listener->address.sun_path, &status) == 0 &&
        status.st_dev == listener->file.st_dev && status.st_ino == listener->file.st_ino) {
        unlink(listener->address.sun_path);
    }
    listener->made_file = false;
    system_close(&listener->fd);
}
