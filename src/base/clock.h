#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND INT64_C(1000000000)
#define NS_PER_MS INT64_C(1000000)

// A deadline that never comes.
#define CLOCK_NEVER INT64_MAX

// Saturates: 64 bits of nanoseconds reach only from 1677 to 2262, and file times reach further.
static inline int64_t clock_join(int64_t seconds, int64_t nanoseconds) {
    int64_t ns = 0;
    if (__builtin_mul_overflow(seconds, NS_PER_SECOND, &ns) ||
        __builtin_add_overflow(ns, nanoseconds, &ns)) {
        return seconds < 0 ? INT64_MIN : INT64_MAX;
    }
    return ns;
}

static inline struct timespec clock_split(int64_t ns) {
    int64_t borrow = ns % NS_PER_SECOND < 0;
    return (struct timespec){ns / NS_PER_SECOND - borrow,
                             ns % NS_PER_SECOND + borrow * NS_PER_SECOND};
}

static inline int64_t clock_read(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return clock_join(now.tv_sec, now.tv_nsec);
}

// Nanoseconds on CLOCK_MONOTONIC.
static inline int64_t clock_now(void) {
    return clock_read(CLOCK_MONOTONIC);
}

// The moment `timeout_ms` from now, or never if that is negative.
static inline int64_t clock_deadline(int timeout_ms) {
    return timeout_ms < 0 ? CLOCK_NEVER : clock_now() + timeout_ms * NS_PER_MS;
}
