// What entering the kernel costs on this machine, and the mitigations that add to it.

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine/processor.h"
#include "base/system.h"
#include "cli/profile/report.h"

#define VULNERABILITIES "/sys/devices/system/cpu/vulnerabilities"
#define MITIGATED "Mitigation: "
#define ROUNDS 20
#define CALLS_PER_ROUND 500

// The fastest round is the one that nothing interrupted.
static double time_empty_syscall(void) {
    int64_t fastest = INT64_MAX;
    for (unsigned round = 0; round < ROUNDS; round++) {
        int64_t started = clock_now();
        for (unsigned i = 0; i < CALLS_PER_ROUND; i++) {
            syscall(SYS_getppid);
        }
        int64_t elapsed = clock_now() - started;
        fastest = elapsed < fastest ? elapsed : fastest;
    }
    return (double)fastest / CALLS_PER_ROUND;
}

static void add_mitigation(struct profile_host *host, const char *name) {
    char path[sizeof VULNERABILITIES + NAME_MAX + 1];
    char line[512];
    snprintf(path, sizeof path, VULNERABILITIES "/%s", name);
    FILE *file = fopen(path, "re");
    if (!file) {
        return;
    }
    const char *found = fgets(line, sizeof line, file) ? strstr(line, MITIGATED) : NULL;
    fclose(file);
    if (found && host->mitigation_count < PROFILE_MAX_MITIGATIONS) {
        struct mitigation *mitigation = &host->mitigations[host->mitigation_count++];
        const char *text = found + strlen(MITIGATED);
        snprintf(mitigation->name, sizeof mitigation->name, "%.63s", name);
        snprintf(mitigation->text, sizeof mitigation->text, "%.*s", (int)strcspn(text, "\n"), text);
    }
}

void profile_measure_host(struct profile_host *host) {
    host->cores = processor_count();
    host->syscall_ns = time_empty_syscall();
    struct dirent **entries = NULL;
    int count = scandir(VULNERABILITIES, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        add_mitigation(host, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}
