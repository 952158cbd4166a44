#include "base/hash_list.h"

#include <errno.h>
#include <stdlib.h>

enum {
    FIRST_BITS = 8,
};

void list_link_push(struct list_link **list, struct list_link *link) {
    link->next = *list;
    link->back = list;
    if (*list) {
        (*list)->back = &link->next;
    }
    *list = link;
}

void list_link_remove(struct list_link *link) {
    *link->back = link->next;
    if (link->next) {
        link->next->back = link->back;
    }
    *link = (struct list_link){.key = link->key};
}

static int allocate(struct hash_list *table, unsigned bits) {
    *table = (struct hash_list){calloc((size_t)1 << bits, sizeof(struct list_link *)), bits, 0};
    return table->buckets ? 0 : -ENOMEM;
}

int hash_list_init(struct hash_list *table) {
    return allocate(table, FIRST_BITS);
}

void hash_list_free(struct hash_list *table) {
    free(table->buckets);
}

static struct list_link **bucket_of(const struct hash_list *table, uint64_t key) {
    return &table->buckets[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - table->bits)];
}

static void grow(struct hash_list *table) {
    struct hash_list larger;
    if (allocate(&larger, table->bits + 1) != 0) {
        return;
    }
    for (size_t i = 0; i < (size_t)1 << table->bits; i++) {
        for (struct list_link *link = table->buckets[i], *next = NULL; link; link = next) {
            next = link->next;
            list_link_push(bucket_of(&larger, link->key), link);
        }
    }
    larger.count = table->count;
    hash_list_free(table);
    *table = larger;
}

void hash_list_add(struct hash_list *table, struct list_link *link, uint64_t key) {
    if (++table->count >> table->bits) {
        grow(table);
    }
    link->key = key;
    list_link_push(bucket_of(table, key), link);
}

void hash_list_remove(struct hash_list *table, struct list_link *link) {
    if (list_link_is_listed(link)) {
        list_link_remove(link);
        table->count--;
    }
}

static struct list_link *first_with(struct list_link *link, uint64_t key) {
    while (link && link->key != key) {
        link = link->next;
    }
    return link;
}

struct list_link *hash_list_find(const struct hash_list *table, uint64_t key) {
    return first_with(*bucket_of(table, key), key);
}

struct list_link *hash_list_find_next(const struct list_link *link) {
    return first_with(link->next, link->key);
}
