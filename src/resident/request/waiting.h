// The option "wait": holds a request back until a change passes its filters, and a burst of changes
// has settled.

#pragma once

#include "resident/request/changes.h"

// As changes_take(), for which it has the same arguments and result. It may return early, with any
// result, once the request is cancelled.
const char *waiting_take_changes(struct request_context *context, struct request_source *sources,
                                 size_t count, const struct cursor *old, struct cursor *now);
