// The limits that control groups put on this process, in either version of them.

#pragma once

#include <stdint.h>

#define CGROUP_MEMBERSHIP "/proc/self/cgroup"
#define CGROUP_ROOT "/sys/fs/cgroup"

// Each gives the least limit of the cgroup that the file `membership` names and of those above it,
// or UINT64_MAX if there is none. `root` is where cgroups are mounted. A quota of processor time is
// rounded up to whole processors.
uint64_t cgroup_processor_limit(const char *membership, const char *root);
uint64_t cgroup_memory_limit(const char *membership, const char *root);
