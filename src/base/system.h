// Small wrappers over the kernel and libc. Errors are negative errno values.

#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Closes `*fd` unless it is negative, and sets it to -1.
void system_close(int *fd);

// Writes everything, through short writes, signals and a descriptor left non-blocking.
int system_write_all(int fd, const void *data, size_t size);

// The text of a negative errno value. Safe on any thread.
const char *system_error_text(int error);

// The soft RLIMIT_NOFILE.
unsigned system_descriptor_limit(void);

// For a value that takes a call to get: MIN() would make the call twice.
static inline unsigned at_most(unsigned value, unsigned most) {
    return value < most ? value : most;
}

// Raises the soft RLIMIT_NOFILE to `count`, or as far as it may.
void system_allow_descriptors(unsigned count);

// Once a process has threads, the kernel waits out an RCU grace period, of many milliseconds, each
// time that it enlarges the table of descriptors. Before that it is cheap, and this does it.
void system_enlarge_descriptor_table(unsigned count);

// Starts a thread that blocks every signal, so that the host program's handlers never run on it.
int system_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

// Makes a condition variable for system_wait().
void system_init_condition(pthread_cond_t *condition);

// pthread_cond_wait() up to a deadline of clock.h. Returns false if that came first.
bool system_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline);

// `size`, rounded up to a multiple of the page size.
uint64_t system_whole_pages(uint64_t size);
