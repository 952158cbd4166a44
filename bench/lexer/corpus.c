#include "corpus.h"

#include <err.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void *checked(void *allocation) {
    if (!allocation) {
        errx(2, "out of memory");
    }
    return allocation;
}

static void add_source(struct corpus *corpus, const char *path, size_t size) {
    if ((corpus->count & (corpus->count + 1)) == 0) {
        size_t room = 2 * corpus->count + 1;
        corpus->sources = checked(reallocarray(corpus->sources, room, sizeof(struct source)));
    }
    enum rf_language language = rf_language_detect(path, NULL, 0);
    corpus->sources[corpus->count++] = (struct source){
        .path = checked(strdup(path)),
        .size = size,
        .language = language == RF_LANGUAGE_NONE ? RF_LANGUAGE_DART : language,
    };
    corpus->bytes += size;
    if (size > corpus->largest) {
        corpus->largest = size;
    }
}

static void list_sources(struct corpus *corpus, char *const *paths) {
    FTS *walk = checked(fts_open(paths, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL));
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS) {
            errx(2, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
        }
        if (entry->fts_info == FTS_F &&
            (entry->fts_level == FTS_ROOTLEVEL || fnmatch("*.dart", entry->fts_name, 0) == 0)) {
            add_source(corpus, entry->fts_path, entry->fts_statp->st_size);
        }
    }
    fts_close(walk);
}

static int compare_paths(const void *left, const void *right) {
    return strcmp(((const struct source *)left)->path, ((const struct source *)right)->path);
}

struct corpus corpus_load(char *const *paths) {
    struct corpus corpus = {0};
    list_sources(&corpus, paths);
    if (corpus.bytes == 0) {
        errx(2, "found no source");
    }
    qsort(corpus.sources, corpus.count, sizeof(struct source), compare_paths);

    uint8_t *next = checked(calloc(corpus.bytes + corpus.count, 1));
    for (size_t i = 0; i < corpus.count; i++) {
        struct source *source = &corpus.sources[i];
        FILE *file = fopen(source->path, "rb");
        if (!file || fread(next, 1, source->size, file) != source->size) {
            err(2, "%s", source->path);
        }
        fclose(file);
        source->data = next;
        next += source->size + 1;
    }
    return corpus;
}

struct token_arrays corpus_token_arrays(const struct corpus *corpus) {
    // The densest source, '$a$a$a', has three tokens in two bytes.
    size_t capacity = 2 * corpus->largest + 4096;
    return (struct token_arrays){
        .start = checked(calloc(capacity, sizeof(uint32_t))),
        .length = checked(calloc(capacity, sizeof(uint32_t))),
        .kind = checked(calloc(capacity, sizeof(uint8_t))),
        .capacity = capacity,
    };
}
