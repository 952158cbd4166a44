// Remembers the files that have been kept, and tells whether another is a duplicate of one.

#pragma once

#include "column/kernels/kernels.h"
#include "column/plan.h"

struct duplicates;

// How a sketch is cut up: only files that agree in all of one band are compared.
struct band_shape {
    unsigned bands, values;
};

// `similarity` is in thousandths.
struct band_shape duplicates_band_shape(unsigned similarity);

// `similarity` is in thousandths. Returns NULL when memory runs out.
struct duplicates *duplicates_new(enum dedup_mode mode, unsigned similarity);

// Accepts NULL.
void duplicates_free(struct duplicates *duplicates);

// Remembers the file, or else makes it RF_DROPPED, with a `duplicate_of` that lasts as long as
// `duplicates`. `sketch` is NULL for a file that has none. Returns 0, -ENOMEM, or -EOVERFLOW once a
// thousand million are kept.
int duplicates_judge(struct duplicates *duplicates, struct rf_entry *file,
                     const uint8_t hash[KERNEL_HASH_SIZE], const uint16_t *sketch);
