#include "fs/iterator.h"

#include <errno.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/types.h>

// The position that ext4 gives after a directory's last entry, and after no other. Knowing it saves
// the call that would return nothing.
#define EXT4_END_POSITION INT64_MAX

enum {
    LEAST_READ = 4096, // It holds any entry.
};

void directory_iterator_init(struct directory_iterator *iterator, int fd,
                             const struct file_system_traits *traits) {
    // Field by field, since an initializer would clear all of `entries` too.
    iterator->fd = fd;
    iterator->marks_end = traits->marks_end;
    iterator->ended = false;
    iterator->offset = iterator->size = 0;
}

static int refill(struct directory_iterator *iterator) {
    ssize_t size = 0;
    if (!iterator->ended) {
        // FUSE clears a page for each that is asked for, and a short answer is mostly the last.
        size_t wanted = iterator->size ? MAX(4 * iterator->size, LEAST_READ) : SIZE_MAX;
        size = getdents64(iterator->fd, iterator->entries, MIN(wanted, sizeof(iterator->entries)));
    }
    if (size <= 0) {
        return size < 0 ? -errno : 0;
    }
    iterator->offset = 0;
    iterator->size = (size_t)size;
    return 1;
}

static bool is_dots(const char *name) {
    return name[0] == '.' && (name[1] == '\0' || (name[1] == '.' && name[2] == '\0'));
}

int directory_iterator_next(struct directory_iterator *iterator, const struct dirent64 **entry) {
    do {
        int result = iterator->offset < iterator->size ? 1 : refill(iterator);
        if (result <= 0) {
            return result;
        }
        *entry = (const struct dirent64 *)(iterator->entries + iterator->offset);
        iterator->offset += (*entry)->d_reclen;
        iterator->ended = iterator->marks_end && (*entry)->d_off == EXT4_END_POSITION;
    } while (is_dots((*entry)->d_name));
    return 1;
}
