#include "base/machine/cgroup.h"

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/number.h"
#include "base/system.h"

struct cgroup_controller {
    const char *name;
    uint64_t (*limit_of)(const char *group, bool is_version_2);
};

// A file that cannot be read gives an empty text.
static void read_text(char *text, size_t capacity, const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, capacity - 1);
    text[size < 0 ? 0 : size] = '\0';
    system_close(&fd);
}

// Reads the one or two numbers that a cgroup's file starts with. No limit is "max" or "-1".
static bool read_numbers(const char *group, const char *name, uint64_t *first, uint64_t *second) {
    char path[PATH_MAX + 32];
    char text[64];
    snprintf(path, sizeof(path), "%s/%s", group, name);
    read_text(text, sizeof(text), path);
    const char *rest = number_scan(text, first);
    return rest && (!second || (*rest == ' ' && number_scan(rest + 1, second)));
}

static uint64_t processors_of(const char *group, bool is_version_2) {
    uint64_t quota = 0;
    uint64_t period = 0;
    bool limited = is_version_2 ? read_numbers(group, "cpu.max", &quota, &period)
                                : read_numbers(group, "cpu.cfs_quota_us", &quota, NULL) &&
                                      read_numbers(group, "cpu.cfs_period_us", &period, NULL);
    return limited && quota && period ? (quota - 1) / period + 1 : UINT64_MAX;
}

static uint64_t memory_of(const char *group, bool is_version_2) {
    uint64_t bytes = 0;
    return read_numbers(group, is_version_2 ? "memory.max" : "memory.limit_in_bytes", &bytes, NULL)
               ? bytes
               : UINT64_MAX;
}

// A container may have its own group mounted as the root, and then lacks the directories between.
static uint64_t least_on_the_way_up(const struct cgroup_controller *controller, const char *root,
                                    const char *below, bool is_version_2) {
    char group[PATH_MAX];
    snprintf(group, sizeof(group), "%s%s%s", root, is_version_2 ? "" : "/",
             is_version_2 ? "" : controller->name);
    size_t mount_size = strlen(group);
    snprintf(group + mount_size, sizeof(group) - mount_size, "%s",
             strcmp(below, "/") == 0 ? "" : below);
    for (uint64_t least = UINT64_MAX;;) {
        uint64_t limit = controller->limit_of(group, is_version_2);
        least = MIN(limit, least);
        char *slash = strrchr(group, '/');
        if (!slash || slash < group + mount_size) {
            return least;
        }
        *slash = '\0';
    }
}

static bool is_among(const char *wanted, char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, wanted) == 0) {
            return true;
        }
    }
    return false;
}

// Each line is NUMBER:CONTROLLERS:PATH. That of version 2 has no controllers, and comes last.
static uint64_t limit_of(struct cgroup_controller controller, const char *membership,
                         const char *root) {
    char text[8192];
    read_text(text, sizeof(text), membership);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        bool is_version_2 = line && !*controllers;
        if (is_version_2 || (line && is_among(controller.name, controllers))) {
            return least_on_the_way_up(&controller, root, line, is_version_2);
        }
    }
    return UINT64_MAX;
}

uint64_t cgroup_processor_limit(const char *membership, const char *root) {
    return limit_of((struct cgroup_controller){"cpu", processors_of}, membership, root);
}

uint64_t cgroup_memory_limit(const char *membership, const char *root) {
    return limit_of((struct cgroup_controller){"memory", memory_of}, membership, root);
}
