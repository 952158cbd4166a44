#include "select/git/memo.h"

#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "select/git/environment.h"

void shared_index_release(struct shared_index *index) {
    if (index && --index->references == 0) {
        git_index_free(&index->names);
        free(index);
    }
}

static void forget_named(struct git_memo *memo) {
    system_close(&memo->named.top);
    repository_free(&memo->named);
}

void git_memo_free(struct git_memo *memo) {
    forget_named(memo);
    shared_index_release(memo->index);
    pthread_mutex_destroy(&memo->mutex);
}

int git_memo_named_repository(struct git_memo *memo, const struct repository **named,
                              struct buffer *why) {
    pthread_mutex_lock(&memo->mutex);
    int result = memo->has_asked ? 0 : git_environment_read_repository(&memo->named, why);
    if (result != 0) {
        forget_named(memo);
    }
    memo->has_asked = result >= 0;
    *named = memo->named.top < 0 ? NULL : &memo->named;
    pthread_mutex_unlock(&memo->mutex);
    return result;
}

// git writes each index as a new file.
static bool is_same(const struct stat *one, const struct stat *other) {
    return one->st_dev == other->st_dev && one->st_ino == other->st_ino &&
           one->st_size == other->st_size &&
           memcmp(&one->st_ctim, &other->st_ctim, sizeof(one->st_ctim)) == 0;
}

// Whatever goes wrong, each source meets it again in its own reading, and reports it.
static struct shared_index *read_whole(const struct repository *repository, bool sha256) {
    struct shared_index *index = calloc(1, sizeof(*index));
    struct buffer unreported = {0};
    if (index) {
        index->references = 1;
        index->is_usable =
            git_index_read(&index->names, repository, sha256, "", &unreported) == 0 &&
            !index->names.is_sparse && index->names.count > 0;
    }
    buffer_free(&unreported);
    return index;
}

struct shared_index *git_memo_index(struct git_memo *memo, const struct repository *repository,
                                    bool sha256) {
    struct buffer path = {0};
    struct stat status;
    bool exists =
        (repository->index.size ? buffer_append_text(&path, repository->index.data)
                                : buffer_printf(&path, "%s/index", repository->git_dir.data)) &&
        fstatat(repository->top, path.data, &status, 0) == 0;
    buffer_free(&path);
    if (!exists) {
        return NULL;
    }
    pthread_mutex_lock(&memo->mutex);
    if (!is_same(&status, &memo->index_status)) {
        shared_index_release(memo->index);
        memo->index = NULL;
        memo->index_status = status;
    } else if (!memo->index) {
        memo->index = read_whole(repository, sha256);
    }
    struct shared_index *index = memo->index && memo->index->is_usable ? memo->index : NULL;
    if (index) {
        index->references++;
    }
    pthread_mutex_unlock(&memo->mutex);
    return index;
}
