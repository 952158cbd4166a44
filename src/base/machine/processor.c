#include "base/machine/processor.h"

#include <limits.h>
#include <sched.h>

#include "base/machine/cgroup.h"
#include "base/system.h"

unsigned processor_count(void) {
    cpu_set_t cpus;
    // The call fails if the kernel's mask is wider than ours.
    unsigned count = sched_getaffinity(0, sizeof(cpus), &cpus) ? CPU_SETSIZE : CPU_COUNT(&cpus);
    uint64_t quota = count == 1 ? 1 : cgroup_processor_limit(CGROUP_MEMBERSHIP, CGROUP_ROOT);
    return quota < count ? (unsigned)quota : count;
}

unsigned processor_count_for_jobs(unsigned jobs) {
    return jobs == 1 ? 1 : at_most(processor_count(), jobs ? jobs : UINT_MAX);
}
