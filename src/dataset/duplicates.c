// A sketch is cut into bands. Two similar files very likely agree in all of some band, so only the
// kept files that do are compared, each on its whole sketch.
//
// There is one hash table for the files' hashes, and one for each band. A slot is four bytes: a
// file's number, and in the bits which that leaves, some of its key's hash. The tables hold nothing
// that the files do not, so they grow by being made anew, with no old copy beside them.
//
// Files that share a licence header share some bands too. A table takes only the first few files
// with any one key, or each file would be compared with a fixed share of all the others. A true
// duplicate also agrees in bands that the header does not explain, and is found by those.

#include "dataset/duplicates.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "dataset/path_store.h"
#include "queue/segment.h"

enum {
    MAX_FILES = 1000 * 1000 * 1000,
    MAX_BANDS = 40,
    MAX_TABLES = 1 + MAX_BANDS,
    FILES_WITH_ONE_KEY = 8,
    FIRST_SLOTS = 1 << 16, // Most jobs then never make their tables anew.
    BLOCK_FILES = 256,
};

struct kept_file {
    uint8_t hash[KERNEL_HASH_SIZE];
    struct stored_path path;
    uint32_t compared_with; // The count of files judged when it was last a candidate.
    bool has_sketch;
    uint16_t sketch[]; // Only for near duplicates.
};

struct duplicates {
    const struct kernel_set *kernels;
    struct band_shape shape; // No bands for exact duplicates.
    unsigned least_equal;    // Of a near duplicate's sketch.
    size_t file_size;
    uint32_t count, judged;

    struct block_list files;
    struct path_store paths;

    struct segment slots; // Every table's, one after another, in huge pages. 0 is empty.
    uint32_t table_slots;
    uint32_t number_mask; // The bits of a slot that hold a file's number plus one.
};

// Where a key is in its table.
struct key_place {
    uint32_t *first, *slot;
    uint32_t tag;
    unsigned matches; // That have been passed.
};

// The longest bands that find nine in ten of the pairs that are just similar enough. Shorter ones
// would find more, and many more that are not.
struct band_shape duplicates_band_shape(unsigned similarity) {
    static const struct {
        unsigned similarity, values;
    } steps[] = {{885, 16}, {830, 12}, {785, 10}, {720, 8}, {675, 7}, {620, 6},
                 {565, 5},  {490, 4},  {385, 3},  {240, 2}, {0, 1}};
    size_t step = 0;
    while (similarity < steps[step].similarity) {
        step++;
    }
    unsigned values = steps[step].values;
    return (struct band_shape){MIN(RF_MINHASH_VALUES / values, MAX_BANDS), values};
}

struct duplicates *duplicates_new(enum dedup_mode mode, unsigned similarity) {
    struct duplicates *duplicates = calloc(1, sizeof(*duplicates));
    if (!duplicates) {
        return NULL;
    }
    duplicates->kernels = kernels_best();
    duplicates->file_size = sizeof(struct kept_file);
    if (mode == DEDUP_NEAR) {
        duplicates->shape = duplicates_band_shape(similarity);
        duplicates->least_equal = howmany(similarity * RF_MINHASH_VALUES, 1000);
        duplicates->file_size += RF_MINHASH_VALUES * sizeof(uint16_t);
    }
    return duplicates;
}

void duplicates_free(struct duplicates *duplicates) {
    if (duplicates) {
        block_list_free(&duplicates->files);
        path_store_free(&duplicates->paths);
        segment_destroy(&duplicates->slots);
        free(duplicates);
    }
}

static struct kept_file *file_at(const struct duplicates *duplicates, uint32_t number) {
    char *block = block_list_at(&duplicates->files, number / BLOCK_FILES);
    return (struct kept_file *)(block + number % BLOCK_FILES * duplicates->file_size);
}

static struct kept_file *file_in(const struct duplicates *duplicates, uint32_t slot) {
    return file_at(duplicates, (slot & duplicates->number_mask) - 1);
}

// Fills in the place of each of a file's keys, and returns how many it has. Each is likely to miss
// the cache, so all are asked for before any is used.
static unsigned find_places(const struct duplicates *duplicates, const uint8_t *hash,
                            const uint16_t *sketch, struct key_place places[MAX_TABLES]) {
    unsigned count = 1 + (sketch ? duplicates->shape.bands : 0);
    for (unsigned table = 0; table < count; table++) {
        uint64_t key = table == 0 ? XXH3_64bits(hash, KERNEL_HASH_SIZE)
                                  : XXH3_64bits(sketch + (table - 1) * duplicates->shape.values,
                                                duplicates->shape.values * sizeof(*sketch));
        uint32_t *first =
            (uint32_t *)duplicates->slots.base + (size_t)table * duplicates->table_slots;
        places[table] =
            (struct key_place){first, first + ((key >> 32) * duplicates->table_slots >> 32),
                               (uint32_t)key & ~duplicates->number_mask, 0};
        __builtin_prefetch(places[table].slot);
    }
    return count;
}

// Returns the next slot with the key's tag, or 0 with the place left at an empty slot.
static uint32_t next_match(const struct duplicates *duplicates, struct key_place *place) {
    for (uint32_t slot; (slot = *place->slot);) {
        place->slot = place->slot + 1 < place->first + duplicates->table_slots ? place->slot + 1
                                                                               : place->first;
        if ((slot & ~duplicates->number_mask) == place->tag) {
            place->matches++;
            return slot;
        }
    }
    return 0;
}

static void insert(const struct duplicates *duplicates, struct key_place *places, unsigned count,
                   uint32_t number) {
    for (unsigned table = 0; table < count; table++) {
        while (next_match(duplicates, &places[table])) {
        }
        if (table == 0 || places[table].matches < FILES_WITH_ONE_KEY) {
            *places[table].slot = places[table].tag | (number + 1);
        }
    }
}

// The tables are kept from half to three quarters full.
static int grow(struct duplicates *duplicates) {
    uint32_t size = MAX(FIRST_SLOTS, duplicates->count * 2);
    segment_destroy(&duplicates->slots);
    int error =
        segment_create(&duplicates->slots, sizeof(uint32_t) * size * (1 + duplicates->shape.bands),
                       SEGMENT_PRIVATE);
    duplicates->table_slots = error ? 0 : size;
    duplicates->number_mask = UINT32_MAX >> __builtin_clz(size);
    for (uint32_t number = 0; !error && number < duplicates->count; number++) {
        const struct kept_file *file = file_at(duplicates, number);
        struct key_place places[MAX_TABLES];
        insert(duplicates, places,
               find_places(duplicates, file->hash, file->has_sketch ? file->sketch : NULL, places),
               number);
    }
    return error;
}

static struct kept_file *find_exact(const struct duplicates *duplicates, struct key_place place,
                                    const uint8_t *hash) {
    for (uint32_t slot; (slot = next_match(duplicates, &place));) {
        if (memcmp(file_in(duplicates, slot)->hash, hash, KERNEL_HASH_SIZE) == 0) {
            return file_in(duplicates, slot);
        }
    }
    return NULL;
}

// The most similar of the candidates, if it is similar enough.
static struct kept_file *find_near(struct duplicates *duplicates, struct key_place *places,
                                   const uint16_t *sketch) {
    struct kept_file *best = NULL;
    unsigned to_beat = duplicates->least_equal - 1;
    duplicates->judged++;
    for (unsigned band = 0; band < duplicates->shape.bands; band++) {
        for (uint32_t slot; (slot = next_match(duplicates, &places[band]));) {
            struct kept_file *file = file_in(duplicates, slot);
            if (file->compared_with == duplicates->judged) {
                continue;
            }
            file->compared_with = duplicates->judged;
            unsigned equal = duplicates->kernels->count_equal(file->sketch, sketch);
            if (equal > to_beat) {
                to_beat = equal;
                best = file;
            }
        }
    }
    return best;
}

static int keep(struct duplicates *duplicates, const struct rf_entry *entry, const uint8_t *hash,
                const uint16_t *sketch) {
    if (duplicates->count == MAX_FILES) {
        return -EOVERFLOW;
    }
    struct stored_path path;
    if (!path_store_add(&duplicates->paths, &path, entry->path, entry->path_size) ||
        (duplicates->count % BLOCK_FILES == 0 &&
         !block_list_add(&duplicates->files, BLOCK_FILES * duplicates->file_size))) {
        return -ENOMEM;
    }
    struct kept_file *file = file_at(duplicates, duplicates->count++);
    *file = (struct kept_file){.path = path, .has_sketch = sketch != NULL};
    memcpy(file->hash, hash, KERNEL_HASH_SIZE);
    if (sketch) {
        memcpy(file->sketch, sketch, RF_MINHASH_VALUES * sizeof(*sketch));
    }
    return 0;
}

int duplicates_judge(struct duplicates *duplicates, struct rf_entry *file,
                     const uint8_t hash[KERNEL_HASH_SIZE], const uint16_t *sketch) {
    int error = duplicates->count >= duplicates->table_slots / 4 * 3 ? grow(duplicates) : 0;
    if (error) {
        return error;
    }
    sketch = duplicates->shape.bands > 0 ? sketch : NULL;
    struct key_place places[MAX_TABLES];
    unsigned count = find_places(duplicates, hash, sketch, places);
    struct kept_file *exact = find_exact(duplicates, places[0], hash);
    struct kept_file *near = !exact && sketch ? find_near(duplicates, places + 1, sketch) : NULL;
    if (exact || near) {
        entry_drop(file, exact ? DROP_DUPLICATE : DROP_NEAR_DUPLICATE);
        file->duplicate_of = path_store_get(&duplicates->paths, &(exact ? exact : near)->path);
        error = file->duplicate_of ? 0 : -ENOMEM;
    } else if (!(error = keep(duplicates, file, hash, sketch))) {
        insert(duplicates, places, count, duplicates->count - 1);
    }
    return error;
}
