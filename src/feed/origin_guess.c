#include "feed/origin_guess.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "select/archive_name.h"

static bool is_file(struct origin_guess *guess, int cwd, const char *path, size_t size) {
    struct buffer *checked = &guess->checked;
    if (checked->size != size || memcmp(checked->data, path, size) != 0) {
        struct stat status;
        buffer_truncate(checked, 0);
        guess->is_file = buffer_append(checked, path, size) &&
                         fstatat(cwd, checked->data, &status, 0) == 0 && !S_ISDIR(status.st_mode);
    }
    return guess->is_file;
}

// Returns how much of `path` names the archive that holds it, or 0. An archive is the source, a
// file that the source goes on past, or one below it with an archive's name.
static size_t find_archive(struct origin_guess *guess, const struct feed_config *config,
                           const char *path, size_t root_size) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        size_t size = (size_t)(slash - path);
        buffer_truncate(&guess->source, 0);
        bool may_be =
            size <= root_size || (buffer_append(&guess->source, path, size) &&
                                  archive_name_chosen(&config->options, guess->source.data));
        if (may_be && is_file(guess, config->cwd, path, size)) {
            return size;
        }
    }
    return 0;
}

const struct file_origin *origin_guess(struct origin_guess *guess, const struct feed_config *config,
                                       const char *path) {
    const char *source = feed_config_find_source(config, &guess->place, path);
    const char *list = source ? NULL : feed_config_first_list(config);
    bool is_stdin = list ? false : !source || strcmp(source, "-") == 0;
    size_t root_size = source && !is_stdin ? strlen(source) : 0;
    size_t archive_size = is_stdin ? 0 : find_archive(guess, config, path, root_size);
    buffer_truncate(&guess->source, 0);
    if (archive_size > 0) {
        buffer_append(&guess->source, path, archive_size);
    } else {
        buffer_append_text(&guess->source, is_stdin ? "-" : source ? source : list);
    }
    guess->origin = (struct file_origin){
        .source = guess->source.data,
        .root_size = root_size,
        .in_archive = is_stdin || archive_size > 0,
    };
    return guess->source.failed || guess->checked.failed ? NULL : &guess->origin;
}

void origin_guess_free(struct origin_guess *guess) {
    buffer_free(&guess->source);
    buffer_free(&guess->checked);
}
