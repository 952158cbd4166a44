// What has been computed from contents, for the requests that come later. It maps a content and a
// variant, such as its language, to bytes that it does not look into. Any thread may use it.
//
// A full cache keeps what the present request has used. A corpus that is read again and again so
// finds the same part of itself each time, where "least recently used" would have lost all of it.

#pragma once

#include <stdint.h>

#include "base/buffer.h"

struct column_cache;

// A hash under a seed that only this cache knows, so no file can be made to pass for another.
struct content_key {
    uint64_t low, high;
};

// It starts with a limit of 0. Returns NULL when memory runs out.
struct column_cache *column_cache_new(uint64_t seed, bool keeps_tokens);

// Accepts NULL.
void column_cache_free(struct column_cache *cache);

bool column_cache_keeps_tokens(const struct column_cache *cache);

struct content_key column_cache_key(const struct column_cache *cache, const uint8_t *data,
                                    size_t size);

// Says that a request starts.
void column_cache_begin_request(struct column_cache *cache);

// Appends the bytes to `out`, if it has them.
bool column_cache_find(struct column_cache *cache, struct content_key key, unsigned variant,
                       struct buffer *out);

// Keeps a copy in place of any earlier bytes, if there is room.
void column_cache_put(struct column_cache *cache, struct content_key key, unsigned variant,
                      const void *bytes, size_t size);

// Says that a file with this content is gone. Its entries stay for a while, since it may have been
// renamed or may be checked out again, and are the first to go.
void column_cache_retire(struct column_cache *cache, struct content_key key);
void column_cache_drop_retired(struct column_cache *cache);

// The limit is on column_cache_size(), and holds for additions at once. What is there already goes
// in column_cache_trim().
void column_cache_set_limit(struct column_cache *cache, uint64_t limit);
void column_cache_trim(struct column_cache *cache);

uint64_t column_cache_size(const struct column_cache *cache);
