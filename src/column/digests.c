#include "column/digests.h"

#include <nettle/sha1.h>
#include <nettle/sha2.h>
#include <stdio.h>

static void put_sha256(struct column_table *table, const uint8_t *data, size_t size) {
    struct sha256_ctx state;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&state);
    sha256_update(&state, size, data);
    sha256_digest(&state, sizeof(digest), digest);
    column_table_put_bytes(table, COLUMN_SHA256, digest, sizeof(digest));
}

static void put_git_id(struct column_table *table, const uint8_t *data, size_t size) {
    char header[32];
    size_t header_size = (size_t)snprintf(header, sizeof(header), "blob %zu", size) + 1;
    struct sha1_ctx state;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&state);
    sha1_update(&state, header_size, (const uint8_t *)header);
    sha1_update(&state, size, data);
    sha1_digest(&state, sizeof(digest), digest);
    column_table_put_bytes(table, COLUMN_GIT_ID, digest, sizeof(digest));
}

void digests_put(struct column_table *table, const struct kernel_set *kernels, const uint8_t *data,
                 size_t size, struct stopwatch *watch) {
    if (table->columns & COLUMN_BIT(HASH)) {
        stopwatch_enter(watch, STAGE_HASH, 1);
        uint8_t digest[KERNEL_HASH_SIZE];
        kernels->hash(data, size, digest);
        column_table_put_bytes(table, COLUMN_HASH, digest, sizeof(digest));
    }
    if (table->columns & COLUMN_BIT(SHA256)) {
        stopwatch_enter(watch, STAGE_SHA256, 1);
        put_sha256(table, data, size);
    }
    if (table->columns & COLUMN_BIT(GIT_ID)) {
        stopwatch_enter(watch, STAGE_GIT_ID, 1);
        put_git_id(table, data, size);
    }
}
