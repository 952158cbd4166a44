#include "select/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "select/git/command.h"

static int read_to_end(struct buffer *out, int fd, size_t limit) {
    struct stat status;
    if (fstat(fd, &status) < 0) {
        return -errno;
    }
    if (!S_ISREG(status.st_mode)) {
        return -ENOENT;
    }
    size_t expected = status.st_size;
    while (expected <= limit && out->size <= limit) {
        size_t size = expected > out->size ? expected - out->size + 64 : 64;
        char *room = buffer_reserve(out, size);
        if (!room) {
            return -ENOMEM;
        }
        ssize_t got = read(fd, room, size);
        if (got < 0 && errno != EINTR) {
            return -errno;
        }
        if (got >= 0) {
            room[got] = '\0';
            out->size += got;
        }
        if (got == 0) {
            return 0;
        }
    }
    return -EFBIG;
}

int text_read(struct buffer *out, int directory, const char *path, int flags, size_t limit) {
    int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
    if (fd < 0) {
        return errno == ENOTDIR || errno == ENXIO ? -ENOENT : -errno;
    }
    int error = read_to_end(out, fd, limit);
    close(fd);
    return error;
}

static bool starts_with(const char *text, size_t size, const char *mark, size_t mark_size) {
    return size >= mark_size && memcmp(text, mark, mark_size) == 0;
}

const char *text_wide_encoding(const char *text, size_t size, bool guess) {
    if (starts_with(text, size, "\xff\xfe\0\0", 4) || starts_with(text, size, "\0\0\xfe\xff", 4)) {
        return "UTF-32";
    }
    if (starts_with(text, size, "\xff\xfe", 2) || starts_with(text, size, "\xfe\xff", 2)) {
        return "UTF-16";
    }
    bool alternates =
        guess && size >= 4 && !text[0] != !text[1] && !text[0] == !text[2] && !text[1] == !text[3];
    return alternates ? "UTF-16" : NULL;
}

int text_complain(struct buffer *why, const char *path, int error, const char *cause) {
    buffer_printf(why, "%s%s: %s", why->size ? "; " : "", path,
                  cause ? cause : system_error_text(error));
    return error;
}

int text_worse(int earlier, int later) {
    return earlier < 0 || later == 0 ? earlier : later;
}

int text_complain_of_git(struct buffer *why, const char *subject, int error, struct buffer *cause) {
    text_complain(why, subject, error, cause->size ? cause->data : NULL);
    buffer_free(cause);
    // git is missing, may not be run, or has said no.
    bool is_gits = error == -ENOENT || error == -EACCES || error == -EPERM || error == GIT_REFUSED;
    buffer_append_text(
        why, is_gits ? "; only git can tell what that means, so it may select other files" : "");
    return is_gits ? TEXT_WARNING : error;
}
