#include "fs/mounts.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/number.h"

// mountinfo writes a space, tab, newline or backslash in a path as three octal digits.
static bool is_under(const char *escaped, const char *directory) {
    for (directory += strcmp(directory, "/") == 0; *directory; directory++) {
        char code[5];
        snprintf(code, sizeof(code), strchr(" \t\n\\", *directory) ? "\\%03o" : "%c", *directory);
        if (strncmp(escaped, code, strlen(code)) != 0) {
            return false;
        }
        escaped += strlen(code);
    }
    return *escaped == '/';
}

// The fields of a line of proc_pid_mountinfo(5).
struct mount_line {
    const char *parent, *device, *point, *type;
};

static bool parse_line(char *text, struct mount_line *line) {
    char *fields[5];
    for (size_t i = 0; i < 5; i++) {
        fields[i] = strsep(&text, " ");
    }
    char *type = text ? strstr(text, " - ") : NULL;
    if (type) {
        type += strlen(" - ");
        *line = (struct mount_line){fields[1], fields[2], fields[4], strsep(&type, " .")};
    }
    return type;
}

static bool any_mount(const char *table_path, bool (*matches)(const struct mount_line *, void *),
                      void *context) {
    FILE *table = fopen(table_path, "re");
    if (!table) {
        return false;
    }
    char *text = NULL;
    size_t capacity = 0;
    bool found = false;
    for (struct mount_line line; !found && getline(&text, &capacity, table) > 0;) {
        found = parse_line(text, &line) && matches(&line, context);
    }
    free(text);
    fclose(table);
    return found;
}

static bool is_remote_device(const struct mount_line *line, void *device) {
    static const char *const types[] = {"9p",  "afs",  "ceph", "cifs",   "fuse",    "lustre",
                                        "nfs", "nfs4", "smb3", "vboxsf", "virtiofs"};
    for (size_t i = 0; i < sizeof(types) / sizeof(*types); i++) {
        if (strcmp(line->type, types[i]) == 0) {
            return strcmp(line->device, device) == 0;
        }
    }
    return false;
}

bool mounts_device_is_remote(uint64_t device) {
    if (major(device) != 0) {
        return false; // It is a block device.
    }
    char text[16];
    snprintf(text, sizeof(text), "0:%u", minor(device));
    return any_mount("/proc/self/mountinfo", is_remote_device, text);
}

struct mounted_directory {
    uint32_t mount;
    char path[PATH_MAX];
};

static bool is_child_under(const struct mount_line *line, void *context) {
    const struct mounted_directory *directory = context;
    uint64_t parent = 0;
    return number_parse(line->parent, &parent) && parent == directory->mount &&
           is_under(line->point, directory->path);
}

bool mounts_lie_under(pid_t client, int fd, uint32_t mount) {
    char name[48];
    struct mounted_directory directory = {.mount = mount};
    snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
    if (readlink(name, directory.path, sizeof(directory.path) - 1) < 0) {
        return false;
    }
    snprintf(name, sizeof(name), "/proc/%d/mountinfo", client);
    return any_mount(name, is_child_under, &directory);
}
