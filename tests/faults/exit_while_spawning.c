// Ends at once while another thread is starting a program, as ringfeed does when it cannot write.

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <unistd.h>

// The child makes the same calls before execve() as one that is to become git.
static void *spawn_for_ever(void *unused) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addfchdir_np(&actions, open("/", O_PATH | O_CLOEXEC));
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    for (;;) {
        pid_t child = 0;
        posix_spawn(&child, "/no such program", &actions, &attributes, (char *[]){"", NULL},
                    environ);
    }
    return unused;
}

int main(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, spawn_for_ever, NULL) != 0) {
        _exit(1);
    }
    usleep(5000);
    _exit(0);
}
