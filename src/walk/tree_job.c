#include "walk/tree_job.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/system.h"
#include "engine/engine.h"
#include "engine/file_job.h"
#include "engine/request.h"

enum {
    MAX_STRETCHES = 128,
};

// It holds a reference to its node. One with no verdict and no entries does nothing else.
struct listing_stretch {
    struct tree_node *node;
    size_t first, end;
    bool is_verdict;
};

struct tree_job {
    struct job job;
    struct walk *walk;
    unsigned capacity;
    unsigned directories; // How many stretches have entries.
    size_t text_size;     // Of the directories in its paths.
    unsigned count;
    struct listing_stretch stretches[MAX_STRETCHES];
};

// What a worker turns the stretches into.
struct tree_load {
    const struct walk *walk;
    struct sink *sink;
    struct engine *engine;
    struct file_job *files;
    struct buffer path;
};

static bool load_files(struct tree_load *load) {
    struct job *job = NULL;
    int result = load->files ? file_job_finish(load->files, &job) : 0;
    load->files = NULL;
    if (result > 0) {
        job->run(job, load->sink, load->engine);
    }
    return result >= 0;
}

// Only very long paths fill a file job early.
static bool make_room(struct tree_load *load) {
    if (load->path.failed || (load->files && file_job_is_full(load->files) && !load_files(load))) {
        return false;
    }
    return load->files || (load->files = file_job_new(load->walk->options));
}

static bool add_entry(struct tree_load *load, const struct tree_node *node,
                      const struct listing_entry *entry) {
    struct buffer *path = &load->path;
    size_t name_offset = path->size;
    buffer_append(path, entry->name, entry->name_size);
    if (!make_room(load)) {
        return false;
    }
    if (entry->kind == LISTED_FILE) {
        file_job_add_file(load->files, node->directory, path->data, path->size, name_offset,
                          load->walk->options->follow ? FILE_JOB_FOLLOW : 0);
    } else if (entry->kind == LISTED_SKIPPED) {
        file_job_add_report(load->files, RF_SKIPPED, path->data, 0,
                            file_request_skip_reason(DTTOIF(entry->detail)));
    } else {
        file_job_add_report(load->files, RF_FAILED, path->data, -entry->detail, NULL);
    }
    buffer_truncate(path, name_offset);
    return true;
}

// Returns false when memory runs out.
static bool add_stretch(struct tree_load *load, const struct listing_stretch *stretch) {
    const struct tree_node *node = stretch->node;
    struct buffer *path = &load->path;
    if (!stretch->is_verdict && stretch->first == stretch->end) {
        return true;
    }
    buffer_truncate(path, 0);
    size_t below = tree_node_write_path(node, path);
    if (!make_room(load)) {
        return false;
    }
    // Every shard meets every directory. Each must hear of a failure; one counts the rest.
    if (stretch->is_verdict && (node->verdict == RF_FAILED ||
                                selector_in_shard(load->walk->selector, path->data + below))) {
        file_job_add_report(load->files, node->verdict, path->data, node->error,
                            node->message.data);
    }
    buffer_append(path, "/", path->data[path->size - 1] != '/');
    bool ok = true;
    for (size_t i = stretch->first; ok && i < stretch->end; i++) {
        ok = add_entry(load, node, node->listing.entries[i]);
    }
    return ok;
}

static void run(struct job *base, struct sink *sink, struct engine *engine) {
    struct tree_job *job = (struct tree_job *)base;
    struct tree_load load = {.walk = job->walk, .sink = sink, .engine = engine};
    stopwatch_enter(engine->watch, STAGE_LIST, 0);
    bool ok = true;
    for (unsigned i = 0; ok && i < job->count; i++) {
        ok = add_stretch(&load, &job->stretches[i]);
    }
    buffer_free(&load.path);
    tree_job_discard(job);
    if (!load_files(&load) || !ok) {
        sink_break(sink);
    }
}

struct tree_job *tree_job_new(struct walk *walk) {
    struct tree_job *job = malloc(sizeof(*job));
    if (job) {
        job->job = (struct job){.run = run};
        job->walk = walk;
        job->capacity = file_job_capacity(walk->options);
        job->directories = job->count = 0;
        job->text_size = 0;
    }
    return job;
}

bool tree_job_is_full(const struct tree_job *job) {
    return job->job.files >= job->capacity || job->count == MAX_STRETCHES ||
           job->directories == FILE_JOB_MAX_DIRECTORIES || job->text_size >= FILE_JOB_MAX_TEXT;
}

static void add(struct tree_job *job, struct listing_stretch stretch) {
    tree_node_retain(stretch.node);
    job->stretches[job->count++] = stretch;
    size_t count = stretch.is_verdict + stretch.end - stretch.first;
    job->job.files += (unsigned)count;
    job->text_size += count * stretch.node->path_size;
}

void tree_job_add_verdict(struct tree_job *job, struct tree_node *node) {
    add(job, (struct listing_stretch){node, .is_verdict = true});
}

size_t tree_job_add_entries(struct tree_job *job, struct tree_node *node, size_t first,
                            size_t end) {
    const struct options *options = job->walk->options;
    if (!job->job.is_sized && (options->content || options->stat) &&
        file_system_may_be_slow(&node->directory->traits)) {
        job->job.is_sized = true;
        job->capacity = at_most(job->job.files + job->walk->sized_job_files, job->capacity);
    }
    size_t count = MIN(end - first, job->capacity - job->job.files);
    count = MIN(count, howmany(FILE_JOB_MAX_TEXT - job->text_size, node->path_size));
    add(job, (struct listing_stretch){node, first, first + count, false});
    job->directories++;
    return count;
}

void tree_job_release_later(struct tree_job *job, struct tree_node *node) {
    if (job->count > 0 && job->stretches[job->count - 1].node == node) {
        tree_node_release(node); // Not the last reference, then.
    } else {
        job->stretches[job->count++] = (struct listing_stretch){.node = node};
    }
}

// A full job is handed out even with no entries, for the freeing that it has to do.
int tree_job_finish(struct tree_job *job, struct job **out) {
    if (job->job.files == 0 && !tree_job_is_full(job)) {
        tree_job_discard(job);
        return 0;
    }
    *out = &job->job;
    return 1;
}

void tree_job_discard(struct tree_job *job) {
    for (unsigned i = 0; job && i < job->count; i++) {
        tree_node_release(job->stretches[i].node);
    }
    free(job);
}
