#include "queue/column_work.h"

#include <errno.h>

enum {
    MAX_HELPERS = 8,            // They then keep up with the fastest decoder.
    MAX_HANDED_BYTES = 4 << 20, // Several larger batches at once would take too much memory.
};

// A task's input is one of these.
struct handed_draft {
    struct draft draft;
    bool written;
};

static int describe_handed(void *context, void **describer, struct pipeline_task *task) {
    const struct column_work *work = context;
    struct handed_draft *handed = (struct handed_draft *)task->in.data;
    if (*describer || (*describer = describer_new(work->plan, work->cwd, work->top))) {
        size_t size = draft_describe(&handed->draft, *describer, work->plan->delivers_content);
        handed->written = draft_write(&handed->draft, work->queue, *describer, size);
    }
    return 0;
}

static int submit_handed(void *context, const struct pipeline_task *task) {
    const struct column_work *work = context;
    struct handed_draft *handed = (struct handed_draft *)task->in.data;
    if (!handed->written) {
        queue_end(work->queue, -ENOMEM, "cannot make a batch");
    }
    queue_submit(work->queue, handed->draft.loan,
                 handed->written ? draft_count(&handed->draft) : 0);
    draft_free(&handed->draft);
    return 0;
}

static void free_describer(void *describer) {
    describer_free(describer);
}

static bool start(struct column_work *work) {
    struct pipeline_stages stages = {describe_handed, submit_handed, free_describer, work,
                                     "describer"};
    unsigned threads = work->helpers < MAX_HELPERS ? work->helpers : MAX_HELPERS;
    return work->pipeline || pipeline_new(&work->pipeline, &stages, threads) == 0;
}

bool column_work_may_help(const struct column_work *work, const struct turn *turn) {
    return work->helpers > 0 && queue_is_first(work->queue, turn);
}

bool column_work_hand_over(struct column_work *work, struct draft *draft) {
    if (!draft->loan || draft->used > MAX_HANDED_BYTES || !start(work)) {
        return false;
    }
    struct buffer *input = pipeline_input(work->pipeline);
    if (!buffer_append(input, &(struct handed_draft){.draft = *draft},
                       sizeof(struct handed_draft))) {
        buffer_free(input);
        return false;
    }
    struct buffer source = draft->source;
    *draft = (struct draft){.origin = draft->origin};
    buffer_append(&draft->source, source.data, source.size);
    pipeline_submit(work->pipeline);
    return true;
}

void column_work_drain(struct column_work *work) {
    pipeline_drain(work->pipeline);
}

void column_work_stop(struct column_work *work) {
    pipeline_free(work->pipeline);
}
