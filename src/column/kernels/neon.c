#ifdef __aarch64__ // The linter reads this file on any processor.
#define KERNELS_NEON
#endif
#include "column/kernels/all.h"

const struct kernel_set kernels_neon = KERNEL_SET;
