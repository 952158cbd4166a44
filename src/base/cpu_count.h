// How many processors there are to work with.

#pragma once

// As many as both the affinity mask and the cgroup's quota allow.
unsigned cpu_count(void);

// How many threads a stage that only computes should have. `jobs` is the user's -j, or 0. More
// than there are processors would only take memory.
unsigned cpu_count_for_jobs(unsigned jobs);

// The least quota, rounded up to whole processors, of the cgroups that the file `membership` names
// and of those above them. `root` is where cgroups are mounted. Returns UINT_MAX if there is none.
unsigned cpu_quota(const char *membership, const char *root);
