#include "daemon/memory.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/machine/cgroup.h"

uint64_t memory_default_limit(void) {
    uint64_t machine = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t group = cgroup_memory_limit(CGROUP_MEMBERSHIP, CGROUP_ROOT);
    return MIN(machine, group) / 2;
}
