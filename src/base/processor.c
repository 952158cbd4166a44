#include "base/processor.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/number.h"
#include "base/system.h"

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

static unsigned quota_of_group(const char *group, bool is_version_2) {
    uint64_t quota = 0;
    uint64_t period = 0;
    bool limited = is_version_2 ? read_numbers(group, "cpu.max", &quota, &period)
                                : read_numbers(group, "cpu.cfs_quota_us", &quota, NULL) &&
                                      read_numbers(group, "cpu.cfs_period_us", &period, NULL);
    return limited && quota && period ? (unsigned)MIN((quota - 1) / period + 1, UINT_MAX)
                                      : UINT_MAX;
}

// A container may have its own group mounted as the root, and then lacks the directories between.
static unsigned least_quota(const char *root, const char *below, bool is_version_2) {
    char group[PATH_MAX];
    snprintf(group, sizeof(group), "%s%s%s", root, is_version_2 ? "" : "/cpu",
             strcmp(below, "/") == 0 ? "" : below);
    size_t mount_size = strlen(root) + (is_version_2 ? 0 : strlen("/cpu"));
    for (unsigned least = UINT_MAX;;) {
        least = at_most(quota_of_group(group, is_version_2), least);
        char *slash = strrchr(group, '/');
        if (!slash || slash < group + mount_size) {
            return least;
        }
        *slash = '\0';
    }
}

static bool has_cpu_controller(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, "cpu") == 0) {
            return true;
        }
    }
    return false;
}

// Each line is NUMBER:CONTROLLERS:PATH. That of version 2 has no controllers, and comes last.
unsigned processor_quota(const char *membership, const char *root) {
    char text[8192];
    read_text(text, sizeof(text), membership);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        bool is_version_2 = line && !*controllers;
        if (is_version_2 || (line && has_cpu_controller(controllers))) {
            return least_quota(root, line, is_version_2);
        }
    }
    return UINT_MAX;
}

unsigned processor_count(void) {
    cpu_set_t cpus;
    // The call fails if the kernel's mask is wider than ours.
    unsigned count = sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
    return count == 1 ? 1 : at_most(processor_quota("/proc/self/cgroup", "/sys/fs/cgroup"), count);
}

unsigned processor_count_for_jobs(unsigned jobs) {
    return jobs == 1 ? 1 : at_most(processor_count(), jobs ? jobs : UINT_MAX);
}
