#include "daemon/memory.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/number.h"

// Reads the first line of a file that starts with `prefix`, less its newline.
static bool read_line(const char *path, const char *prefix, char line[static PATH_MAX]) {
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, PATH_MAX, file)) {
        line[strcspn(line, "\n")] = '\0';
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    }
    if (file) {
        fclose(file);
    }
    return found;
}

uint64_t memory_default_limit(void) {
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char line[PATH_MAX];
    if (!read_line("/proc/self/cgroup", "0::/", line)) {
        return limit / 2;
    }
    // The limit of every ancestor applies too.
    char *group = line + strlen("0::");
    for (char *cut = strchr(group, '\0'); cut; cut = strrchr(group, '/')) {
        *cut = '\0';
        char path[PATH_MAX + 32];
        char text[PATH_MAX];
        uint64_t max = 0;
        snprintf(path, sizeof(path), "/sys/fs/cgroup%s/memory.max", group);
        if (read_line(path, "", text) && number_parse(text, &max)) {
            limit = MIN(limit, max);
        }
    }
    return limit / 2;
}
