#include "archive/pack/page_store.h"

#include <sys/param.h>

size_t page_store_choose(struct page_store *store, const struct pack_index *index, size_t current) {
    store->next_to_read = MAX(store->next_to_read, current + 1);
    bool is_due = store->next_to_read < MIN(current + PAGES_AHEAD, index->page_count);
    return is_due ? store->next_to_read++ : 0;
}

static void swap_pages(struct stored_page *one, struct stored_page *other) {
    struct stored_page kept = *one;
    *one = *other;
    *other = kept;
}

void page_store_read(struct page_store *store, const struct pack_index *index, size_t number,
                     struct archive_input *input, ZSTD_DCtx *context) {
    struct stored_page page = {.number = number};
    if (pack_index_read_page(index, &index->pages[number], input, context, &page.bytes) == 0) {
        pthread_mutex_lock(&store->mutex);
        swap_pages(&page, &store->pages[number % PAGES_AHEAD]);
        pthread_mutex_unlock(&store->mutex);
    }
    buffer_free(&page.bytes);
}

bool page_store_take(struct page_store *store, size_t number, struct buffer *bytes) {
    struct stored_page page = {.bytes = *bytes};
    pthread_mutex_lock(&store->mutex);
    bool is_there = number > 0 && store->pages[number % PAGES_AHEAD].number == number;
    if (is_there) {
        swap_pages(&page, &store->pages[number % PAGES_AHEAD]);
    }
    pthread_mutex_unlock(&store->mutex);
    *bytes = page.bytes;
    return is_there;
}

void page_store_free(struct page_store *store) {
    for (size_t i = 0; i < PAGES_AHEAD; i++) {
        buffer_free(&store->pages[i].bytes);
    }
}
