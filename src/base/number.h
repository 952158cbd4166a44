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

#define NUMBER_MAX_DIGITS 20

// Writes decimal digits, with no NUL, and returns their end. Several times as fast as printf().
static inline char *number_write(char *text, uint64_t number) {
    char *end = text + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) {
        end++;
    }
    for (char *digit = end; digit > text; number /= 10) {
        *--digit = (char)('0' + number % 10);
    }
    return end;
}
