// Numbers as users write them.

#pragma once

#include <stdbool.h>
#include <stdint.h>

// Reads decimal digits, and returns what follows them: NULL if there is none, or too many.
const char *number_scan(const char *text, uint64_t *number);

// Decimal digits and nothing else.
bool number_parse(const char *text, uint64_t *number);

// A count of bytes below 2^63: "4096", "64k", "64K", "64KB" or "64KiB", and so on for M, G and T.
// All are powers of 1024.
bool number_parse_size(const char *text, uint64_t *size);
