#include "queue/source.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

int source_next(struct source *source, struct job **job) {
    int result = source->next(source, job);
    if (result > 0 && !(*job)->source) {
        (*job)->source = source_retain(source);
    }
    return result;
}

int source_next_or_release(struct source **source, struct job **job) {
    int result = source_next(*source, job);
    if (result == 0) {
        source_release(*source);
        *source = NULL;
    }
    return result;
}

int source_give_only_job(struct source *source, struct job *only, struct job **job) {
    if (source->exhausted) {
        return 0;
    }
    source->exhausted = true;
    *job = only;
    return 1;
}

void source_run_job(struct job *job, struct sink *sink, struct engine *engine) {
    struct source *source = job->source;
    job->run(job, sink, engine);
    source_release(source);
}

struct source *source_retain(struct source *source) {
    atomic_fetch_add_explicit(&source->extra_references, 1, memory_order_relaxed);
    return source;
}

void source_release(struct source *source) {
    if (source && atomic_fetch_sub(&source->extra_references, 1) == 0) {
        source->close(source);
    }
}

struct report_job {
    struct job job;
    struct rf_entry entry;
    char texts[];
};

static void run_report(struct job *job, struct sink *sink, struct engine *engine) {
    (void)engine;
    sink_add(sink, &((struct report_job *)job)->entry);
    free(job);
}

int job_of_report(struct job **job, enum rf_kind kind, const char *path, int error,
                  const char *message) {
    message = message ? message : system_error_text(error);
    size_t path_size = strlen(path) + 1;
    size_t message_size = strlen(message) + 1;
    struct report_job *report = calloc(1, sizeof(*report) + path_size + message_size);
    if (!report) {
        return -ENOMEM;
    }
    report->job.run = run_report;
    report->entry = (struct rf_entry){
        .kind = kind,
        .path = memcpy(report->texts, path, path_size),
        .message = memcpy(report->texts + path_size, message, message_size),
        .error = kind == RF_FAILED || kind == RF_TAINTED ? error : 0,
    };
    *job = &report->job;
    return 1;
}

struct report_source {
    struct source source;
    struct job *job; // It frees itself, once it has been handed out.
};

static int next_of_report(struct source *source, struct job **job) {
    return source_give_only_job(source, ((struct report_source *)source)->job, job);
}

static void close_report(struct source *source) {
    if (!source->exhausted) {
        free(((struct report_source *)source)->job);
    }
    free(source);
}

struct source *source_of_report(enum rf_kind kind, const char *path, int error,
                                const char *message) {
    struct report_source *report = calloc(1, sizeof(*report));
    if (!report || job_of_report(&report->job, kind, path, error, message) < 0) {
        free(report);
        return NULL;
    }
    report->source.next = next_of_report;
    report->source.close = close_report;
    return &report->source;
}
