// Reads the headers that nearly every tar is made of: ustar and GNU ones, with long names and the
// usual pax records. libarchive takes longer over a header than a plain tar takes to read, and can
// only read from the start. It gets everything else, so nothing here has to judge what is odd.

#pragma once

#include <stddef.h>

#include "archive/member.h"
#include "base/buffer.h"

enum {
    ORDINARY_HEADERS_SIZE = 8 << 10, // What one member needs, for a name of PATH_MAX.
    ORDINARY_MAX_TEXT = 1 << 20,     // Of a name.
};

// A zeroed struct is ready for a tar's first member. Its texts last until the next call.
struct ordinary_member {
    struct member member;
    const char *link; // The earlier member of which this is a hard link, or NULL.
    struct buffer name, target;

    // These are set for a member that is not ordinary too. libarchive ignores the time in a global
    // header, adds the fraction of a negative one, and picks one of two readings in silence.
    bool has_pax_time, has_global_time;
    int64_t pax_time_ns, global_time_ns;
    const char *contradiction; // Or NULL.
    uint64_t headers_size;     // As far as they could be followed. It may be more than was given.
};

// Returns the size of the headers at `bytes`, or 0 if they are not ordinary or not all there.
size_t ordinary_member_read(struct ordinary_member *read, const void *bytes, size_t size);

void ordinary_member_free(struct ordinary_member *read);
