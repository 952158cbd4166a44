// `git ls-tree` streams the listing, which is filtered and cut into jobs. git orders a directory as
// its name plus "/", just as the walker does, so nothing needs sorting.

#include "walk/git/revision.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "select/selector.h"
#include "walk/git/blobs.h"
#include "walk/git/process.h"

struct git_source {
    struct source source;
    const struct options *options;
    struct selector *selector;
    int directory;
    struct git_blobs *blobs;
    struct git_process listing;
    bool listed_any;
    bool finished; // Then `listing` is gone.
    char name[];
};

struct git_job {
    struct job job;
    struct git_source *git;
    struct buffer paths; // Of `files`, each with a NUL.
    size_t count;
    struct git_file files[GIT_MAX_FILES];

    // The last job says how the listing ended.
    int error;
    struct buffer message;
};

static void free_job(struct git_job *job) {
    buffer_free(&job->paths);
    buffer_free(&job->message);
    free(job);
}

static void run_job(struct job *base, struct sink *sink, struct engine *engine) {
    (void)engine;
    struct git_job *job = (struct git_job *)base;
    const char *path = job->paths.data;
    for (size_t i = 0; i < job->count; i++, path += strlen(path) + 1) {
        job->files[i].path = path;
    }
    if (job->count) {
        git_blobs_deliver(job->git->blobs, sink, job->files, job->count);
    }
    if (job->message.size) {
        sink_report(sink, job->error ? RF_FAILED : RF_WARNING, job->git->name, job->error, "%s",
                    job->message.data);
    }
    free_job(job);
}

// Parses "MODE TYPE ID\tPATH", and returns the path, or NULL.
static const char *parse_record(const char *record, struct git_file *file) {
    char *type = NULL;
    file->mode = strtoul(record, &type, 8);
    const char *id = *type == ' ' ? strchr(type + 1, ' ') : NULL;
    size_t id_size = id ? strspn(++id, "0123456789abcdef") : 0;
    if (id_size == 0 || id_size > GIT_MAX_ID_SIZE || id[id_size] != '\t') {
        return NULL;
    }
    *(char *)mempcpy(file->id, id, id_size) = '\0';
    return id + id_size + 1;
}

static void finish_listing(struct git_source *git, struct git_job *job, bool garbled) {
    size_t left = 0;
    record_reader_peek(&git->listing.output, &left);
    git->finished = true;
    job->error = git_process_finish(&git->listing, garbled ? NULL : &job->message);
    if (garbled || (!job->error && left > 0)) {
        job->error = -EBADMSG;
        buffer_append_text(&job->message, "cannot understand what git ls-tree printed");
    } else if (!job->error && !git->listed_any) {
        buffer_printf(&job->message, "revision %s has no files here", git->options->git_revision);
    }
}

static void add_record(struct git_source *git, struct git_job *job, const char *record) {
    const char *path = parse_record(record, &job->files[job->count]);
    struct selector_candidate candidate = {.path = path, .type = CANDIDATE_OTHER};
    git->listed_any = true;
    if (!path) {
        finish_listing(git, job, true);
    } else if (selector_choose(git->selector, &candidate) == SELECT_READ) {
        size_t size = strlen(git->name);
        buffer_append(&job->paths, git->name, size);
        buffer_append(&job->paths, "/", size > 0 && git->name[size - 1] != '/');
        buffer_append(&job->paths, path, strlen(path) + 1);
        job->count++;
    }
}

static int next_job(struct source *source, struct job **next) {
    struct git_source *git = (struct git_source *)source;
    if (git->finished) {
        return 0;
    }
    struct git_job *job = calloc(1, sizeof(*job));
    if (!job) {
        return -ENOMEM;
    }
    job->job.run = run_job;
    job->git = git;

    struct record_reader *input = &git->listing.output;
    bool stalled = false;
    while (job->count < GIT_MAX_FILES && !git->finished && !stalled) {
        size_t size = 0;
        const char *record = record_reader_take(input, '\0', false, &size);
        if (record) {
            add_record(git, job, record);
        } else if (input->ended) {
            finish_listing(git, job, false);
        } else {
            stalled = !record_reader_try_read(input);
        }
    }

    if (job->paths.failed || job->message.failed) {
        free_job(job);
        return -ENOMEM;
    }
    if (stalled && job->count == 0) {
        free_job(job);
        *next = record_reader_wait_job(input);
    } else {
        *next = &job->job;
    }
    return 1;
}

static void close_source(struct source *source) {
    struct git_source *git = (struct git_source *)source;
    if (!git->finished) {
        git_process_finish(&git->listing, NULL);
    }
    git_blobs_free(git->blobs);
    close(git->directory);
    free(git);
}

int git_source_open(struct source **source, int directory, const char *name,
                    const struct walk *walk) {
    const struct options *options = walk->options;
    size_t name_size = strlen(name) + 1;
    struct git_source *git = calloc(1, sizeof(*git) + name_size);
    if (!git || !(git->blobs = git_blobs_new(directory, options))) {
        free(git);
        close(directory);
        return -ENOMEM;
    }
    git->source.next = next_job;
    git->source.close = close_source;
    git->options = options;
    git->selector = walk->selector;
    git->directory = directory;
    memcpy(git->name, name, name_size);
    git_process_start(
        &git->listing, directory,
        (const char *[]){"git", "ls-tree", "-r", "-z", "--", options->git_revision, NULL});
    *source = &git->source;
    return 0;
}
