// A seccomp filter sends each system call to a thread that was started before it, and so is free of
// it. That thread lets the call go on or answers it with an error. For io_uring_enter(), it also
// counts the entries that are about to be submitted, and gives the chosen one a bad descriptor.

#include <errno.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "faults.h"

#define ALLOW(name) \
    BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)

static struct sock_filter filter[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    // These do not fail for want of anything.
    ALLOW(brk),
    ALLOW(clock_nanosleep),
    ALLOW(close),
    ALLOW(exit),
    ALLOW(exit_group),
    ALLOW(futex),
    ALLOW(geteuid),
    ALLOW(getpid),
    ALLOW(gettid),
    ALLOW(getuid),
    ALLOW(munmap),
    ALLOW(prlimit64),
    ALLOW(restart_syscall),
    ALLOW(rseq),
    ALLOW(rt_sigaction),
    ALLOW(rt_sigprocmask),
    ALLOW(rt_sigreturn),
    ALLOW(sched_yield),
    ALLOW(set_robust_list),
    ALLOW(shutdown),
    ALLOW(tgkill),
    ALLOW(kill),
    ALLOW(umask),
    ALLOW(wait4),
// Only the child of posix_spawn() makes these. Until execve() it has a copy of the listener, so
// if the supervisor's process ended meanwhile, it would wait for an answer for ever.
#ifdef SYS_dup2
    ALLOW(dup2),
#endif
    ALLOW(dup3),
    ALLOW(execve),
    ALLOW(fchdir),
    ALLOW(setpgid),
    BPF_STMT(BPF_RET, SECCOMP_RET_USER_NOTIF),
};

static atomic_int listener = -1;
static struct io_sqring_offsets offsets; // The same for every ring.

static void spoil_entry(int ring, unsigned count) {
    uint8_t *queue = mmap(NULL, 4096, PROT_READ, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    if (queue == MAP_FAILED) {
        return;
    }
    unsigned head = *(unsigned *)(queue + offsets.head);
    unsigned mask = *(unsigned *)(queue + offsets.ring_mask);
    size_t size = (mask + 1) * sizeof(struct io_uring_sqe);
    struct io_uring_sqe *entries =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
    for (unsigned i = 0; entries != MAP_FAILED && i < count; i++) {
        struct io_uring_sqe *entry = &entries[(head + i) & mask];
        if (entry->opcode != IORING_OP_CLOSE && fault_is_due(true, "failed entry", entry->opcode)) {
            entry->fd = INT32_MAX;
        }
    }
    munmap(entries, size);
    munmap(queue, 4096);
}

// Returns 0, or the errno value that the call is to fail with.
static int judge(const struct seccomp_notif *call) {
    long number = call->data.nr;
    int fd = (int)call->data.args[0];
    bool is_own = tgkill(getpid(), (pid_t)call->pid, 0) == 0;
    if (!is_own || (number == SYS_write && fd == STDERR_FILENO)) {
        return 0;
    }
    if (fault_is_due(true, "failed call", number)) {
        bool needs_memory = number == SYS_mmap || number == SYS_mprotect || number == SYS_clone ||
                            number == SYS_clone3;
        return needs_memory ? ENOMEM : EIO;
    }
    if (number == SYS_io_uring_enter) {
        spoil_entry(fd, (unsigned)call->data.args[1]);
    }
    return 0;
}

static void *supervise(void *unused) {
    while (listener < 0) {
        sched_yield();
    }
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
            int error = judge(&call);
            struct seccomp_notif_resp answer = {.id = call.id,
                                                .error = -error,
                                                .flags =
                                                    error ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE};
            ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
        }
    }
    return unused;
}

bool calls_supervise(void) {
    struct io_uring_params parameters = {0};
    close((int)syscall(SYS_io_uring_setup, 1, &parameters));
    offsets = parameters.sq_off;

    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, supervise, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    struct sock_fprog program = {sizeof(filter) / sizeof(*filter), filter};
    if (!error && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0) {
        listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                SECCOMP_FILTER_FLAG_NEW_LISTENER, &program);
    }
    return listener >= 0;
}
