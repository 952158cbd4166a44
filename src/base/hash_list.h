// Intrusive lists, and a hash table of them. A zeroed link is on no list.

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIST_LINK_OWNER(link, type, field) ((type *)((char *)(link) - offsetof(type, field)))

struct list_link {
    struct list_link *next;
    struct list_link **back; // What points to this link.
    uint64_t key;
};

void list_link_push(struct list_link **list, struct list_link *link);
void list_link_remove(struct list_link *link);

static inline bool list_link_is_listed(const struct list_link *link) {
    return link->back != NULL;
}

// Any number of links may have the same key.
struct hash_list {
    struct list_link **buckets;
    unsigned bits;
    size_t count;
};

// Returns 0 or -ENOMEM.
int hash_list_init(struct hash_list *table);
void hash_list_free(struct hash_list *table);

// Cannot fail: without memory to grow, the table gets slower.
void hash_list_add(struct hash_list *table, struct list_link *link, uint64_t key);

// Accepts a link that is not listed.
void hash_list_remove(struct hash_list *table, struct list_link *link);

// The first link with a key, and the one after it. Both return NULL if there is none.
struct list_link *hash_list_find(const struct hash_list *table, uint64_t key);
struct list_link *hash_list_find_next(const struct list_link *link);
