#include "daemon/systemd.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/number.h"

static uint64_t number_in(const char *variable) {
    const char *text = getenv(variable);
    uint64_t number = 0;
    return text && number_parse(text, &number) ? number : 0;
}

unsigned systemd_socket_count(void) {
    return number_in("LISTEN_PID") == (uint64_t)getpid() ? (unsigned)number_in("LISTEN_FDS") : 0;
}

void systemd_notify(const char *state) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv("NOTIFY_SOCKET");
    size_t size = path ? strlen(path) : 0;
    if (size == 0 || size > sizeof(address.sun_path)) {
        return;
    }
    memcpy(address.sun_path, path, size);
    if (path[0] == '@') {
        address.sun_path[0] = '\0';
    }
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
               offsetof(struct sockaddr_un, sun_path) + size);
        close(fd);
    }
}

bool systemd_is_journal(int fd) {
    const char *stream = getenv("JOURNAL_STREAM");
    uint64_t device = 0;
    uint64_t inode = 0;
    const char *rest = stream ? number_scan(stream, &device) : NULL;
    struct stat status;
    return rest && *rest == ':' && number_parse(rest + 1, &inode) && fstat(fd, &status) == 0 &&
           status.st_dev == device && status.st_ino == inode;
}
