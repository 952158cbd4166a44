#include "faults.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_DESCRIPTORS = 256,
};

// NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's own name.
void __libc_freeres(void);

static bool fails_calls, fails_for_good, is_server;
static int report = -1;
static long number;
static atomic_long steps, connections;
static atomic_bool is_armed;

static void tell(const char *what, long detail, long more) {
    char line[96];
    int size = snprintf(line, sizeof(line), "%s %ld %ld\n", what, detail, more);
    if (write(report, line, (size_t)size) != size) {
        abort();
    }
}

bool fault_is_due(bool is_call, const char *what, long detail) {
    if (!is_armed || is_call != fails_calls) {
        return false;
    }
    long step = ++steps;
    if (step == number) {
        tell(what, detail, step);
    }
    return step == number || (fails_for_good && step > number);
}

int accept4(int fd, __SOCKADDR_ARG address, socklen_t *restrict size, int flags) {
    int accepted = (int)syscall(SYS_accept4, fd, address.__sockaddr__, size, flags);
    if (accepted >= 0 && is_server) {
        is_armed = ++connections == 1;
    }
    return accepted;
}

__attribute__((constructor)) static void start(void) {
    const char *kind = getenv("FAULT_KIND");
    const char *number_text = getenv("FAULT_NUMBER");
    const char *report_text = getenv("FAULT_REPORT");
    if (!kind || !number_text || !report_text) {
        abort();
    }
    fails_calls = strcmp(kind, "call") == 0;
    fails_for_good = strcmp(kind, "allocations") == 0;
    number = strtol(number_text, NULL, 10);
    report = (int)strtol(report_text, NULL, 10);
    is_server = getenv("FAULT_SERVER");
    unsetenv("LD_PRELOAD"); // The programs that it runs are left alone.
    if (fails_calls && !calls_supervise()) {
        _exit(FAULTS_CANNOT_RUN);
    }
    is_armed = !is_server;
}

__attribute__((destructor)) static void end(void) {
    is_armed = false;
    long files = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        files += fcntl(fd, F_GETFD) >= 0;
    }
    __libc_freeres(); // What libc keeps for later is no leak.
    // A thread that lasts as long as the process, as one that waits for Ctrl-C does, keeps its own
    // storage and its list of files to remove.
    struct stat threads = {0};
    stat("/proc/self/task", &threads);
    long others = (long)threads.st_nlink - 3 - fails_calls;
    tell("left", allocations_left() - 2 * others, files);
}
