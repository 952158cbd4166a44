#pragma once

#include <stdint.h>

// The default for --memory: half of the machine's memory, or of the cgroup's limit if that is less.
uint64_t memory_default_limit(void);
