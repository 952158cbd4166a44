// The daemon of release 0.1.0 says only at a feed's end that its cursor did not apply. For the
// option "events", a second request that selects no file finds that out beforehand.

#pragma once

#include "feed/link.h"

// Fills in `reset` as a later daemon would have. Returns 0, or an error with the reason appended to
// `why`.
int reset_guess(struct ring_reset *reset, const struct feed_config *config, const char *socket,
                struct buffer *why);
