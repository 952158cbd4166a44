// There are two kinds of job. One takes directories: it opens each, enters it if it needs a visit,
// and adds its children that have work under them. The other takes the checks of the visits so far,
// of many small directories at once, so that an engine gets whole waves.
//
// A refresh holds no claim while it waits for another refresh, or while it steps onto another
// mount. So refreshes cannot deadlock, and one that a mount holds up has claimed nothing but what
// is on it.

#include "resident/refresh/refresh.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "engine/file_job.h"
#include "loader/loader.h"
#include "resident/refresh/route.h"
#include "resident/refresh/visit.h"

enum {
    MOST_DESCRIPTORS = 2000,
    MOST_PASSES = 5,
    DIRECTORIES_IN_A_ROW = 32, // A job takes so many, if they are quick.
    QUICK_DIRECTORIES_NS = 300000,
};

// A directory to go into. It has a pin on its node.
struct refresh_task {
    struct refresh_task *next;
    struct watch_node *node;

    struct directory *parent; // NULL for a root.
    int error;                // Why the parent could not be opened, or is another directory.
    uint64_t generation;      // The parent's when it was opened, or UINT64_MAX if it has not been.
};

struct refresh {
    struct source source;
    struct watch_index *index;
    const struct refresh_scope *scope;
    struct options options;
    struct walk *walk;
    atomic_int error;
    atomic_bool marked_others; // It has marked directories that it may have passed already.
    atomic_bool lost_its_way;  // Some directory on the way was not the one that the index has.

    // The index's lock guards the rest.
    struct refresh_task *ready;
    struct refresh_task *blocked; // Another refresh has claimed them.
    struct refresh_task *mounts;
    struct visit *first, *last; // Those with checks to hand out.
    size_t waiting_checks;
    unsigned running;
};

struct refresh_job {
    struct job job;
    struct refresh *refresh;
    struct refresh_task *task; // For directories.
    bool is_alone;             // Nothing else is going on, so its first task may wait or cross.
    unsigned slice_count;
    struct visit_slice slices[FILE_JOB_MAX_DIRECTORIES];
};

static bool is_stopped(const struct refresh *refresh) {
    return refresh->error || *refresh->scope->cancelled;
}

static void fail(struct refresh *refresh, int error) {
    if (error) {
        refresh->error = error;
    }
}

static bool has_work_under(const struct refresh_scope *scope, const struct watch_node *node) {
    return node->total.of[TALLY_PENDING] > 0 ||
           (scope->polls_since && node->total.of[TALLY_POLLED] > 0);
}

static bool needs_poll(const struct refresh_scope *scope, const struct watch_node *node) {
    return (node->is_polled || node->polled_files > 0) && node->polled_at < scope->polls_since;
}

static bool needs_visit(const struct refresh_scope *scope, const struct watch_node *node) {
    return needs_poll(scope, node) ||
           ((node->marks || node->is_claimed) && node->visited_at < scope->since);
}

static void push(struct refresh_task **stack, struct refresh_task *task) {
    task->next = *stack;
    *stack = task;
}

static struct refresh_task *pop(struct refresh_task **stack) {
    struct refresh_task *task = *stack;
    *stack = task ? task->next : NULL;
    return task;
}

// With the lock held.
static void add_task(struct refresh *refresh, struct refresh_task model) {
    struct refresh_task *task = malloc(sizeof(*task));
    if (!task) {
        fail(refresh, -ENOMEM);
        return;
    }
    *task = model;
    task->node->pins++;
    if (task->parent) {
        directory_retain(task->parent);
    }
    push(&refresh->ready, task);
}

// With the lock held, which it gives up.
static void end_task(struct refresh *refresh, struct refresh_task *task) {
    node_unpin(task->node);
    watch_index_unlock(refresh->index);
    directory_release(task->parent);
    free(task);
}

// Returns 0 if `fd` is open, and is the directory that a node was last seen to be.
static int check_identity(const struct refresh *refresh, const struct watch_node *node, int fd) {
    struct file_status status;
    int error = fd < 0 ? fd : file_status_identify(fd, "", &status);
    watch_index_lock(refresh->index);
    error = error || file_status_is_same_file(&node->status, &status) ? error : -ESTALE;
    watch_index_unlock(refresh->index);
    return error;
}

// With the lock held, which it gives up for a while.
static void reopen_parent(struct refresh *refresh, struct refresh_task *task) {
    const struct watch_node *parent = task->node->parent;
    task->generation = parent->generation;
    watch_index_unlock(refresh->index);
    directory_release(task->parent);
    task->parent = NULL;
    int fd = route_open(&task->parent, parent, &refresh->walk->prefetch.descriptors);
    task->error = check_identity(refresh, parent, fd);
    if (task->parent) {
        directory_give_back(task->parent, fd);
    }
    watch_index_lock(refresh->index);
}

// With the lock held: goes on until the task's parent is the right one, and its node is free or
// needs no visit. Returns false if the task has to be put off.
static bool make_ready(struct refresh *refresh, struct refresh_task *task, bool may_wait) {
    const struct watch_node *node = task->node;
    while (!is_stopped(refresh)) {
        if (node->parent && node->parent->state != NODE_PRESENT) {
            task->error = -ENOENT;
            task->generation = UINT64_MAX;
        } else if (node->parent && task->generation != node->parent->generation) {
            reopen_parent(refresh, task);
            continue;
        }
        if (!node->is_claimed || !needs_visit(refresh->scope, node)) {
            return true;
        }
        if (refresh->scope->options) {
            task->node->is_wanted = true;
        }
        if (!may_wait) {
            break;
        }
        int64_t began = activity_begin_rest();
        watch_index_wait(refresh->index, &refresh->index->released, CLOCK_NEVER);
        activity_end_rest(began);
    }
    return false;
}

static int open_task(const struct refresh *refresh, const struct refresh_task *task, bool may_cross,
                     struct directory **directory) {
    atomic_int *budget = &refresh->walk->prefetch.descriptors;
    if (task->error) {
        return task->error;
    }
    return task->parent && !may_cross
               ? directory_open_on_mount(directory, task->parent, task->node->name, budget)
               : route_open_step(directory, task->node, task->parent, budget);
}

static void commit(struct refresh *refresh, struct visit *visit) {
    if (visit->marked_others) {
        refresh->marked_others = true;
    }
    fail(refresh, visit_commit(visit));
}

// With the lock held. Returns whether the visit has checks that need a job.
static bool queue_checks(struct refresh *refresh, struct visit *visit) {
    if (visit->count == 0 || visit->node->state != NODE_PRESENT || visit->failed) {
        return false;
    }
    *(refresh->first ? &refresh->last->next : &refresh->first) = visit;
    refresh->last = visit;
    refresh->waiting_checks += visit->count;
    return true;
}

// With the lock held. `child` has what all the new tasks share.
static void add_children(struct refresh *refresh, const struct watch_node *node,
                         struct refresh_task child) {
    for (uint32_t i = refresh->scope->is_shallow ? 0 : node->child_count; i-- > 0;) {
        if (has_work_under(refresh->scope, node->children[i])) {
            child.node = node->children[i];
            add_task(refresh, child);
        }
    }
}

// `visit` is NULL for a directory that is only on the way to others.
static void go_into(struct refresh *refresh, struct refresh_task *task, struct visit *visit,
                    uint64_t generation, bool may_cross) {
    struct watch_node *node = task->node;
    struct directory *directory = NULL;
    if (visit) {
        node_write_path(node, NULL, &visit->path);
    }
    bool has_path = visit && !visit->path.failed;
    activity_set(has_path ? visit->path.data : node->name);
    if (has_path && !node->parent) {
        visit_watch_path(visit);
    }
    int fd = open_task(refresh, task, may_cross, &directory);
    int error = visit || fd == -EXDEV ? MIN(fd, 0) : check_identity(refresh, node, fd);
    if (visit && fd != -EXDEV) {
        visit_enter(visit, directory, fd);
        generation = visit->generation;
    }
    activity_set(NULL);
    if (directory) {
        directory_give_back(directory, fd);
    }
    if (fd == -EXDEV && !may_cross) {
        if (visit) {
            visit_abandon(visit);
        }
        watch_index_lock(refresh->index);
        push(&refresh->mounts, task);
        watch_index_unlock(refresh->index);
        return;
    }
    watch_index_lock(refresh->index);
    add_children(
        refresh, node,
        (struct refresh_task){.parent = directory, .error = error, .generation = generation});
    bool is_queued = visit && queue_checks(refresh, visit);
    end_task(refresh, task);
    directory_release(directory);
    if (visit && !is_queued) {
        commit(refresh, visit);
    }
}

// With the lock held. Nothing is known of a node whose way is blocked, perhaps only for a moment,
// so it is left as it is until those above it have been visited.
static void turn_back(struct refresh *refresh, const struct watch_node *node) {
    for (struct watch_node *above = node->parent; above; above = above->parent) {
        node_mark_late(above, MARK_VISIT);
    }
    refresh->lost_its_way = true;
}

static void run_task(struct refresh *refresh, struct refresh_task *task, bool is_alone) {
    struct watch_index *index = refresh->index;
    struct watch_node *node = task->node;
    bool selected =
        !route_is_left_out(index, refresh->scope, node, task->error ? NULL : task->parent);
    watch_index_lock(index);
    if (selected && !make_ready(refresh, task, is_alone)) {
        push(&refresh->blocked, task);
        watch_index_unlock(index);
        return;
    }
    if (selected && task->error && node->parent->state == NODE_PRESENT) {
        turn_back(refresh, node);
        selected = false;
    }
    struct visit *visit = NULL;
    if (selected && needs_visit(refresh->scope, node) &&
        !(visit = visit_claim(index, node, refresh->scope))) {
        fail(refresh, -ENOMEM);
    }
    if (!visit && !(selected && node->child_count > 0 && has_work_under(refresh->scope, node))) {
        end_task(refresh, task);
        return;
    }
    uint64_t generation = node->generation;
    watch_index_unlock(index);
    go_into(refresh, task, visit, generation, is_alone);
}

static void end_job(struct refresh_job *job) {
    struct refresh *refresh = job->refresh;
    watch_index_lock(refresh->index);
    refresh->running--;
    watch_index_unlock(refresh->index);
    free(job);
}

static void run_directories(struct job *base, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct refresh_job *job = (struct refresh_job *)base;
    struct refresh *refresh = job->refresh;
    int64_t deadline = clock_now() + QUICK_DIRECTORIES_NS;
    unsigned count = 0;
    for (struct refresh_task *task = job->task; task;) {
        run_task(refresh, task, job->is_alone && count == 0);
        if (++count == DIRECTORIES_IN_A_ROW || clock_now() > deadline) {
            break;
        }
        watch_index_lock(refresh->index);
        task = pop(&refresh->ready);
        watch_index_unlock(refresh->index);
    }
    sink_count_progress(sink, count);
    end_job(job);
}

static void run_checks(struct job *base, struct sink *sink, struct engine *engine) {
    struct refresh_job *job = (struct refresh_job *)base;
    struct refresh *refresh = job->refresh;
    file_check_run(job->slices, job->slice_count, &refresh->options, sink, engine);
    struct directory *finished[FILE_JOB_MAX_DIRECTORIES];
    size_t finished_count = 0;
    for (const struct visit_slice *slice = job->slices; slice < job->slices + job->slice_count;
         slice++) {
        struct visit *visit = slice->visit;
        uint32_t count = visit->count;
        uint32_t own = slice->end - slice->first;
        if (atomic_fetch_add(&visit->finished, own) + own == count) {
            finished[finished_count++] = directory_retain(visit->directory);
            commit(refresh, visit);
        }
    }
    engine_release_directories(engine, finished, finished_count);
    end_job(job);
}

static bool is_slow(const struct visit *visit) {
    return file_system_may_be_slow(&visit->directory->traits);
}

static unsigned checks_for_job(const struct refresh *refresh) {
    return is_slow(refresh->first) ? refresh->walk->sized_job_files
                                   : file_job_capacity(&refresh->options);
}

static void take_checks(struct refresh *refresh, struct refresh_job *job) {
    job->job = (struct job){.run = run_checks, .is_sized = is_slow(refresh->first)};
    unsigned wanted = checks_for_job(refresh);
    while (refresh->first && job->job.files < wanted &&
           job->slice_count < FILE_JOB_MAX_DIRECTORIES) {
        struct visit *visit = refresh->first;
        uint32_t count = MIN(visit->count - visit->handed_out, wanted - job->job.files);
        job->slices[job->slice_count++] =
            (struct visit_slice){visit, visit->handed_out, visit->handed_out + count};
        job->job.files += count;
        refresh->waiting_checks -= count;
        if ((visit->handed_out += count) == visit->count) {
            refresh->first = visit->next;
        }
    }
}

// With the lock held. Returns as a source's next() does.
static int plan_job(struct refresh *refresh, struct refresh_job *job) {
    if (refresh->first && (!refresh->ready || refresh->waiting_checks >= checks_for_job(refresh))) {
        take_checks(refresh, job);
        return 1;
    }
    job->is_alone = refresh->running == 0 && !refresh->first && !refresh->ready;
    job->task = pop(!job->is_alone     ? &refresh->ready
                    : refresh->blocked ? &refresh->blocked
                                       : &refresh->mounts);
    return job->task ? 1 : job->is_alone ? 0 : -EAGAIN;
}

static int next_job(struct source *source, struct job **planned) {
    struct refresh *refresh = (struct refresh *)source;
    struct refresh_job *job = malloc(sizeof(*job));
    if (!job) {
        return -ENOMEM;
    }
    job->job = (struct job){.run = run_directories};
    job->refresh = refresh;
    job->slice_count = 0;
    watch_index_lock(refresh->index);
    int result = is_stopped(refresh) ? 0 : plan_job(refresh, job);
    refresh->running += result > 0;
    watch_index_unlock(refresh->index);
    if (result > 0) {
        *planned = &job->job;
    } else {
        free(job);
    }
    return result;
}

// Gives up whatever is left, which is nothing unless the refresh was stopped.
static void close_source(struct source *source) {
    struct refresh *refresh = (struct refresh *)source;
    for (struct visit *visit; (visit = refresh->first); visit_abandon(visit)) {
        refresh->first = visit->next;
    }
    for (struct refresh_task *task; (task = pop(&refresh->ready)) ||
                                    (task = pop(&refresh->blocked)) ||
                                    (task = pop(&refresh->mounts));) {
        watch_index_lock(refresh->index);
        end_task(refresh, task);
    }
}

static int open_source(void *context, struct walk *walk, struct source **source) {
    struct refresh *refresh = context;
    refresh->walk = walk;
    watch_index_lock(refresh->index);
    add_task(refresh, (struct refresh_task){.node = refresh->scope->top, .generation = UINT64_MAX});
    refresh->mounts = pop(&refresh->ready); // It may be a mount point.
    watch_index_unlock(refresh->index);
    *source = &refresh->source;
    return 0;
}

// Sets `*again` if it found work that it may have passed by. Returns as refresh_run() does.
static int run_once(struct watch_index *index, const struct refresh_scope *scope, bool *again) {
    struct refresh refresh = {
        .source = {.next = next_job, .close = close_source}, .index = index, .scope = scope};
    options_init(&refresh.options);
    refresh.options.max_file_size = FILE_CHECK_LARGE_FILE;
    int half = index->descriptors / 2;
    int descriptors = MAX(MIN(half, MOST_DESCRIPTORS), LOADER_MIN_DESCRIPTORS);
    struct activities own_activities = {0};
    struct loader_config config = {
        .options = &refresh.options,
        .processors = index->processors,
        .descriptors = (unsigned)descriptors,
        .activities = scope->activities ? scope->activities : &own_activities,
        .context = &refresh,
        .open_source = open_source,
    };
    index->descriptors -= descriptors;
    int error = loader_run(&config);
    index->descriptors += descriptors;
    *again = refresh.marked_others;

    watch_index_lock(index);
    index->news.for_keeper = true;
    watch_index_unlock(index);
    error = *scope->cancelled ? -ECANCELED : error ? error : refresh.error;
    return !error && refresh.lost_its_way ? -ESTALE : error;
}

uint64_t refresh_tick(struct watch_index *index) {
    events_drain(index);
    watch_index_lock(index);
    uint64_t tick = ++index->ticks;
    watch_index_unlock(index);
    return tick;
}

static void pass_marks_to(struct watch_node *node) {
    if (node->parent) {
        pass_marks_to(node->parent);
        node_pass_marks_down(node->parent);
    }
}

static int run_pass(struct watch_index *index, const struct refresh_scope *scope, bool *again) {
    watch_index_lock(index);
    pass_marks_to(scope->top);
    bool has_work =
        scope->is_shallow ? needs_visit(scope, scope->top) : has_work_under(scope, scope->top);
    watch_index_unlock(index);
    *again = false;
    return has_work ? run_once(index, scope, again) : 0;
}

int refresh_run_above(struct watch_index *index, const struct refresh_scope *scope) {
    if (!scope->top->parent) {
        return 0;
    }
    struct refresh_scope above = *scope;
    above.top = scope->top->parent;
    above.is_shallow = true;
    above.polls_since = 0;
    int error = refresh_run_above(index, &above);
    return error ? error : run_pass(index, &above, &(bool){false});
}

int refresh_run(struct watch_index *index, const struct refresh_scope *scope) {
    bool again = false;
    int error = run_pass(index, scope, &again);
    for (unsigned pass = 1; pass < MOST_PASSES && (error == -ESTALE || (!error && again)); pass++) {
        error = error ? refresh_run_above(index, scope) : 0;
        error = error ? error : run_pass(index, scope, &again);
    }
    return error;
}
