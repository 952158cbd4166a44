#include "feed/column_stage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/stopwatch.h"
#include "base/system.h"
#include "feed/origin_guess.h"
#include "queue/batch.h"
#include "select/git/repository.h"

// The consumer's threads are not ours to keep things in, so they borrow one of these.
struct spare_describer {
    struct spare_describer *next;
    struct describer *describer;
    struct origin_guess guess;
};

void column_stage_init(struct column_stage *stage, const struct feed_config *config) {
    *stage = (struct column_stage){
        .config = config, .mutex = PTHREAD_MUTEX_INITIALIZER, .advanced = PTHREAD_COND_INITIALIZER};
}

void column_stage_destroy(struct column_stage *stage) {
    for (struct spare_describer *spare; (spare = stage->spares); free(spare)) {
        stage->spares = spare->next;
        describer_free(spare->describer);
        origin_guess_free(&spare->guess);
    }
    duplicates_free(stage->duplicates);
    free(stage->complaint);
    pthread_cond_destroy(&stage->advanced);
    pthread_mutex_destroy(&stage->mutex);
}

static int describe_with(struct spare_describer *spare, const struct feed_config *config,
                         rf_batch *batch) {
    if (!spare->describer &&
        !(spare->describer = describer_new(&config->plan, config->cwd, AT_FDCWD))) {
        return -ENOMEM;
    }
    describer_start(spare->describer);
    for (struct rf_entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        const struct file_origin *origin = NULL;
        if (entry->kind == RF_FILE &&
            !(origin = origin_guess(&spare->guess, config, entry->path))) {
            return -ENOMEM;
        }
        describer_add(spare->describer, origin, entry, NULL);
        entry->data = config->plan.delivers_content ? entry->data : NULL;
    }
    batch->encoded_size = describer_finish(spare->describer);
    if (batch->encoded_size == 0 || !(batch->own_encoded = malloc(batch->encoded_size))) {
        return -ENOMEM;
    }
    describer_encode(spare->describer, batch->own_encoded);
    batch->encoded = batch->own_encoded;
    return 0;
}

static int describe(struct column_stage *stage, rf_batch *batch) {
    pthread_mutex_lock(&stage->mutex);
    struct spare_describer *spare = stage->spares;
    stage->spares = spare ? spare->next : NULL;
    pthread_mutex_unlock(&stage->mutex);
    if (!spare && !(spare = calloc(1, sizeof(*spare)))) {
        return -ENOMEM;
    }
    int error = describe_with(spare, stage->config, batch);
    pthread_mutex_lock(&stage->mutex);
    spare->next = stage->spares;
    stage->spares = spare;
    pthread_mutex_unlock(&stage->mutex);
    return error;
}

static int open_view(struct column_stage *stage, rf_batch *batch) {
    const struct column_plan *plan = &stage->config->plan;
    int error = batch->encoded ? 0 : describe(stage, batch);
    if (error || !(batch->view = malloc(sizeof(*batch->view)))) {
        return -ENOMEM;
    }
    if (!column_view_open(batch->view, plan->computed, batch->encoded, batch->encoded_size,
                          batch->entries, batch->count)) {
        return -EPROTO;
    }
    batch->asked = plan->asked.set;
    if (batch->view->complaint) {
        pthread_mutex_lock(&stage->mutex);
        if (!stage->complaint && !(stage->complaint = strdup(batch->view->complaint))) {
            error = -ENOMEM;
        }
        pthread_mutex_unlock(&stage->mutex);
    }
    return error;
}

static bool is_output(const struct feed_config *config, const char *path) {
    const struct output_test *test = &config->plan.output;
    if (test->covers(test->context, config->cwd, path)) {
        // A member of standard input may have any name.
        return config->has_list || feed_config_find_source(config, &(size_t){0}, path);
    }
    struct buffer target = {0};
    bool leads_to_it = config->options.follow && readlinkat(config->cwd, path, &(char){0}, 1) > 0 &&
                       repository_real_path(&target, config->cwd, path) == 0 &&
                       test->covers(test->context, config->cwd, target.data);
    buffer_free(&target);
    return leads_to_it;
}

// The loader has left out most, but knows nothing of this in a daemon, or in an archive.
static void drop_output(const struct feed_config *config, rf_batch *batch) {
    for (struct rf_entry *entry = batch->entries; entry < batch->entries + batch->count; entry++) {
        if (entry->kind != RF_REMOVED && is_output(config, entry->path)) {
            entry_drop(entry, DROP_OUTPUT);
        }
    }
}

// In the batch's turn.
static int drop_duplicates(struct column_stage *stage, rf_batch *batch) {
    const struct column_plan *plan = &stage->config->plan;
    if (!stage->duplicates &&
        !(stage->duplicates = duplicates_new(plan->dedup, plan->similarity))) {
        return -ENOMEM;
    }
    const struct field_view *fields = batch->view->fields;
    const uint8_t *hashes = fields[COLUMN_HASH].column.values;
    const int64_t *offsets =
        plan->dedup == DEDUP_NEAR ? fields[COLUMN_MINHASH].column.offsets : NULL;
    const uint16_t *sketches = fields[FIELD_MINHASH_VALUE].column.values;
    for (size_t i = 0; i < batch->count; i++) {
        bool has_sketch = offsets && offsets[i + 1] - offsets[i] == RF_MINHASH_VALUES;
        int error = batch->entries[i].kind != RF_FILE
                        ? 0
                        : duplicates_judge(stage->duplicates, &batch->entries[i],
                                           hashes + i * KERNEL_HASH_SIZE,
                                           has_sketch ? sketches + offsets[i] : NULL);
        if (error) {
            return error;
        }
    }
    return 0;
}

// Each earlier batch is with a thread that is on its way here, so the wait is short. A batch that
// has failed takes its turn too, and then none after it is delivered.
static int take_turn(struct column_stage *stage, rf_batch *batch, int error,
                     struct stopwatch *watch) {
    stopwatch_enter(watch, STAGE_QUEUE_WAIT, 0);
    pthread_mutex_lock(&stage->mutex);
    while (stage->next_number != batch->number) {
        pthread_cond_wait(&stage->advanced, &stage->mutex);
    }
    error = stage->error ? stage->error : error;
    pthread_mutex_unlock(&stage->mutex);
    stopwatch_enter(watch, STAGE_DEDUP, batch->count);
    error = error ? error : drop_duplicates(stage, batch);
    pthread_mutex_lock(&stage->mutex);
    stage->error = error;
    stage->next_number++;
    pthread_cond_broadcast(&stage->advanced);
    pthread_mutex_unlock(&stage->mutex);
    return error;
}

int column_stage_run(struct column_stage *stage, rf_batch *batch) {
    struct stopwatch *watch = stopwatch_of_thread();
    enum stage before = stopwatch_enter(watch, STAGE_TABLE, 0);
    int error = open_view(stage, batch);
    if (!error && stage->config->plan.output.covers && !stage->config->options.git_revision) {
        drop_output(stage->config, batch);
    }
    if (stage->config->plan.dedup != DEDUP_NONE) {
        error = take_turn(stage, batch, error, watch);
    }
    stopwatch_enter(watch, before, 0);
    if (!error) {
        return 1;
    }
    return reader_break(batch->reader, error,
                        error == -EPROTO      ? "the feed sent malformed columns"
                        : error == -EOVERFLOW ? "dedup can keep at most 1,000,000,000 files"
                                              : system_error_text(error));
}
