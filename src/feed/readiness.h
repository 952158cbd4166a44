// The descriptor of rf_feed_fd(): an eventfd that is set while a reader would not wait. Much that a
// link hears is no batch, so a thread listens to it in the consumer's place.

#pragma once

#include "queue/reader.h"

struct readiness;

// With a NULL `reader` it is always set. Returns 0 or a negative errno value.
int readiness_start(struct readiness **readiness, struct reader *reader);

// The reader must be over, or have been stopped. Accepts NULL.
void readiness_free(struct readiness *readiness);

int readiness_fd(const struct readiness *readiness);

// Call it after each reader_next().
void readiness_update(struct readiness *readiness);
