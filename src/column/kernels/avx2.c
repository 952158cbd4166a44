#define KERNELS_AVX2
#include "column/kernels/all.h"

const struct kernel_set kernels_avx2 = KERNEL_SET;
