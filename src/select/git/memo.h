// What a feed need learn from git only once, though it has thousands of sources in one repository.
// Any number of threads may use it.

#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "select/git/index.h"

struct shared_index {
    atomic_uint references;
    struct git_index names;
    bool is_usable;
};

// Starts as GIT_MEMO_INITIALIZER.
struct git_memo {
    pthread_mutex_t mutex;
    bool has_asked;
    struct repository named;    // By the environment. Its `top` is -1 if there is none.
    struct stat index_status;   // Of the index that was wanted last.
    struct shared_index *index; // All of that one, once a second source has wanted it.
};

#define GIT_MEMO_INITIALIZER {.mutex = PTHREAD_MUTEX_INITIALIZER, .named.top = -1}

void git_memo_free(struct git_memo *memo);

// Sets `*named` to the repository that the environment names, which lasts as long as the memo, or
// to NULL. Returns as git_environment_read_repository() does, but gives its warning only once.
int git_memo_named_repository(struct git_memo *memo, const struct repository **named,
                              struct buffer *why);

// Returns a new reference to the whole of the repository's index, or NULL if the caller should read
// its own part.
struct shared_index *git_memo_index(struct git_memo *memo, const struct repository *repository,
                                    bool sha256);

// Accepts NULL.
void shared_index_release(struct shared_index *index);
