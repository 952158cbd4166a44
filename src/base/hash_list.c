#include "base/hash_list.h"

#include <errno.h>
#include <stdlib.h>

enum {
    FIRST_BITS = 8,
};

void hook_push(struct hook **list, struct hook *hook) {
    hook->next = *list;
    hook->back = list;
    if (*list) {
        (*list)->back = &hook->next;
    }
    *list = hook;
}

void hook_remove(struct hook *hook) {
    *hook->back = hook->next;
    if (hook->next) {
        hook->next->back = hook->back;
    }
    *hook = (struct hook){.key = hook->key};
}

static int allocate(struct chains *chains, unsigned bits) {
    *chains = (struct chains){calloc((size_t)1 << bits, sizeof(struct hook *)), bits, 0};
    return chains->buckets ? 0 : -ENOMEM;
}

int chains_init(struct chains *chains) {
    return allocate(chains, FIRST_BITS);
}

void chains_free(struct chains *chains) {
    free(chains->buckets);
}

static struct hook **bucket_of(const struct chains *chains, uint64_t key) {
    return &chains->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - chains->bits)];
}

static void grow(struct chains *chains) {
    struct chains larger;
    if (allocate(&larger, chains->bits + 1) != 0) {
        return;
    }
    for (size_t i = 0; i < (size_t)1 << chains->bits; i++) {
        for (struct hook *hook = chains->buckets[i], *next = NULL; hook; hook = next) {
            next = hook->next;
            hook_push(bucket_of(&larger, hook->key), hook);
        }
    }
    larger.count = chains->count;
    chains_free(chains);
    *chains = larger;
}

void chains_add(struct chains *chains, struct hook *hook, uint64_t key) {
    if (++chains->count >> chains->bits) {
        grow(chains);
    }
    hook->key = key;
    hook_push(bucket_of(chains, key), hook);
}

void chains_remove(struct chains *chains, struct hook *hook) {
    if (hook_is_listed(hook)) {
        hook_remove(hook);
        chains->count--;
    }
}

static struct hook *first_with(struct hook *hook, uint64_t key) {
    while (hook && hook->key != key) {
        hook = hook->next;
    }
    return hook;
}

struct hook *chains_find(const struct chains *chains, uint64_t key) {
    return first_with(*bucket_of(chains, key), key);
}

struct hook *chains_find_next(const struct hook *hook) {
    return first_with(hook->next, hook->key);
}
