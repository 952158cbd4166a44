// Intrusive lists, and a hash table of them. A zeroed hook is on no list.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HOOK_OWNER(hook, type, field) ((type *)((char *)(hook) - offsetof(type, field)))

struct hook {
    struct hook *next;
    struct hook **back; // What points to this hook.
    uint64_t key;
};

void hook_push(struct hook **list, struct hook *hook);
void hook_remove(struct hook *hook);

static inline bool hook_is_listed(const struct hook *hook) {
    return hook->back != NULL;
}

// Any number of hooks may have the same key.
struct chains {
    struct hook **buckets;
    unsigned bits;
    size_t count;
};

// Returns 0 or -ENOMEM.
int chains_init(struct chains *chains);
void chains_free(struct chains *chains);

// Cannot fail: without memory to grow, the table gets slower.
void chains_add(struct chains *chains, struct hook *hook, uint64_t key);

// Accepts a hook that is not listed.
void chains_remove(struct chains *chains, struct hook *hook);

// The first hook with a key, and the one after it. Both return NULL if there is none.
struct hook *chains_find(const struct chains *chains, uint64_t key);
struct hook *chains_find_next(const struct hook *hook);
