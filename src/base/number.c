#include "base/number.h"

#include <string.h>
#include <strings.h>

const char *number_scan(const char *text, uint64_t *number) {
    const char *digit = text;
    uint64_t value = 0;
    for (; *digit >= '0' && *digit <= '9'; digit++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *digit - '0', &value)) {
            return NULL;
        }
    }
    *number = value;
    return digit == text ? NULL : digit;
}

bool number_parse(const char *text, uint64_t *number) {
    const char *rest = number_scan(text, number);
    return rest && *rest == '\0';
}

bool number_parse_size(const char *text, uint64_t *size) {
    static const char units[] = "kKmMgGtT";
    uint64_t number = 0;
    const char *rest = number_scan(text, &number);
    if (!rest) {
        return false;
    }
    unsigned shift = 0;
    const char *unit = *rest ? strchr(units, *rest) : NULL;
    if (unit) {
        shift = 10 * (1 + (unsigned)(unit - units) / 2);
        rest += strcasecmp(rest + 1, "iB") == 0 ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || number > (uint64_t)INT64_MAX >> shift) {
        return false;
    }
    *size = number << shift;
    return true;
}
