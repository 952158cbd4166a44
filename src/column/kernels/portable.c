#include "column/kernels/all.h"

const struct kernel_set kernels_portable = KERNEL_SET;
