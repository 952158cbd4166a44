#include "fs/mounts.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

// A line is "ID PARENT MAJOR:MINOR ROOT MOUNT_POINT ...": proc_pid_mountinfo(5).
static bool is_child_under(char *line, uint32_t mount, const char *directory) {
    char *fields[5];
    for (size_t i = 0; i < 5; i++) {
        fields[i] = strsep(&line, " ");
    }
    uint64_t parent = 0;
    return fields[4] && number_parse(fields[1], &parent) && parent == mount &&
           is_under(fields[4], directory);
}

bool mounts_lie_under(pid_t client, int fd, uint32_t mount) {
    char name[48];
    char directory[PATH_MAX] = "";
    snprintf(name, sizeof(name), "/proc/self/fd/%d", fd);
    if (readlink(name, directory, sizeof(directory) - 1) < 0) {
        return false;
    }
    snprintf(name, sizeof(name), "/proc/%d/mountinfo", client);
    FILE *table = fopen(name, "re");
    if (!table) {
        return false;
    }
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, table) > 0) {
        found = is_child_under(line, mount, directory);
    }
    free(line);
    fclose(table);
    return found;
}
