// The processors: how many there are to work with, and what they can do.

#pragma once

#include <stdbool.h>

// As many as both the affinity mask and the cgroup's quota allow.
unsigned processor_count(void);

// How many threads a stage that only computes should have. `jobs` is the user's -j, or 0. More
// than there are processors would only take memory.
unsigned processor_count_for_jobs(unsigned jobs);

// The two levels of x86-64 that vector code is compiled for.
#ifdef __x86_64__
static inline bool processor_has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt") &&
           __builtin_cpu_supports("pclmul");
}

static inline bool processor_has_avx512(void) {
    return processor_has_avx2() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
           __builtin_cpu_supports("gfni");
}
#endif
