#include "ringfeed/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/number.h"
#include "base/system.h"
#include "feed/column_stage.h"
#include "feed/internal.h"
#include "feed/language_choice.h"
#include "feed/link.h"
#include "feed/readiness.h"
#include "feed/reset_guess.h"
#include "select/git/environment.h"

struct rf_feed {
    struct feed_config config;
    bool uses_daemon; // On the default socket.
    char *socket;
    struct buffer why;
    struct column_stage stage;

    bool wants_events;
    struct ring_reset guessed_reset;

    pthread_mutex_t starting; // Also for making `readiness`.
    atomic_bool started;      // Its store publishes the three fields below.
    struct language_choice choice;
    struct feed_link *link;
    int start_error;

    _Atomic(struct readiness *) readiness;
    atomic_bool stopped;
};

const char *rf_version(void) {
    return RINGFEED_VERSION;
}

rf_feed *rf_feed_new(void) {
    rf_feed *feed = calloc(1, sizeof(*feed));
    if (feed) {
        options_init(&feed->config.options);
        column_plan_init(&feed->config.plan);
        column_stage_init(&feed->stage, &feed->config);
        feed->config.cwd = AT_FDCWD;
        pthread_mutex_init(&feed->starting, NULL);
    }
    return feed;
}

void rf_feed_free(rf_feed *feed) {
    if (!feed) {
        return;
    }
    if (feed->readiness) {
        rf_feed_stop(feed);
        readiness_free(feed->readiness);
    }
    if (feed->link) {
        feed->link->close(feed->link);
    }
    language_choice_destroy(&feed->choice);
    column_stage_destroy(&feed->stage);
    options_free(&feed->config.options);
    buffer_free(&feed->config.settings);
    buffer_free(&feed->config.sources);
    system_close(&feed->config.cwd);
    buffer_free(&feed->why);
    pthread_mutex_destroy(&feed->starting);
    free(feed->socket);
    free(feed);
}

void feed_profile(rf_feed *feed, struct stopwatches *stopwatches) {
    feed->config.stopwatches = stopwatches;
}

void feed_allow_many_batches(rf_feed *feed) {
    feed->config.holds_many = true;
}

bool feed_find_stalled(rf_feed *feed, struct buffer *path) {
    if (!activities_find_stalled(&feed->config.activities, path) && feed->started &&
        !feed->start_error && feed->link->ask_stalled) {
        feed->link->ask_stalled(feed->link, path);
    }
    return path->size > 0;
}

unsigned feed_jobs(const rf_feed *feed) {
    return feed->config.options.jobs;
}

bool feed_choose_language(const rf_feed *feed, struct rf_entry *entry, enum rf_language *language) {
    return language_choice_apply(&feed->choice, entry, language);
}

void feed_leave_out(rf_feed *feed, struct output_test test) {
    feed->config.plan.output = test;
}

const struct column_plan *feed_plan(const rf_feed *feed) {
    return &feed->config.plan;
}

bool feed_uses_daemon(const rf_feed *feed) {
    return feed->socket || feed->uses_daemon;
}

static int set_directory(rf_feed *feed, const char *path) {
    int fd = openat(feed->config.cwd, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0) {
        int error = -errno;
        buffer_printf(&feed->why, "%s: %s", path, system_error_text(error));
        return error;
    }
    system_close(&feed->config.cwd);
    feed->config.cwd = fd;
    return 0;
}

static int set_socket(rf_feed *feed, const char *path) {
    char *copy = strdup(path);
    if (!copy) {
        return -ENOMEM;
    }
    free(feed->socket);
    feed->socket = copy;
    return 0;
}

// An option of the loader's. It is kept as text too, in case the loader is a daemon's.
static int set_for_loader(rf_feed *feed, const char *option, const char *value) {
    struct feed_config *config = &feed->config;
    int error = options_set(&config->options, option, value, &feed->why);
    if (error || strcmp(option, "wait") == 0) { // remote.c adds that one.
        return error;
    }
    value = value ? value : "yes";
    buffer_append(&config->settings, option, strlen(option) + 1);
    return buffer_append(&config->settings, value, strlen(value) + 1) ? 0 : -ENOMEM;
}

static int set(rf_feed *feed, const char *name, const char *value) {
    const struct option_info *option = option_find(name);
    if (option && option->reader == READ_BY_PLAN) {
        return column_plan_set(&feed->config.plan, option, value, &feed->why);
    }
    if (!option || option->reader != READ_BY_FEED) {
        return set_for_loader(feed, name, value);
    }
    if (option->type == VALUE_PATH && (!value || !*value)) {
        return option_refuse(option, value, &feed->why);
    }
    switch (option->id) {
    case OPTION_DIRECTORY:
        return set_directory(feed, value);
    case OPTION_SOCKET:
        return set_socket(feed, value);
    case OPTION_FILES_FROM:
        return feed_config_add(&feed->config, value, true);
    case OPTION_DAEMON:
    case OPTION_EVENTS:
        return options_parse_switch(value, option->id == OPTION_DAEMON ? &feed->uses_daemon
                                                                       : &feed->wants_events)
                   ? 0
                   : option_refuse(option, value, &feed->why);
    default:
        return -ENOSYS;
    }
}

int rf_feed_set(rf_feed *feed, const char *option, const char *value) {
    if (feed->started) {
        return -EBUSY;
    }
    buffer_free(&feed->why);
    int error = set(feed, option, value);
    if (error && feed->why.size == 0) {
        buffer_append_text(&feed->why, system_error_text(error));
    }
    return error;
}

int rf_feed_add(rf_feed *feed, const char *source) {
    return feed->started ? -EBUSY : feed_config_add(&feed->config, source, false);
}

static int open_link(rf_feed *feed) {
    struct feed_config *config = &feed->config;
    buffer_free(&feed->why);
    column_plan_settle(&config->plan, &config->options);
    if (config->sources.failed || config->settings.failed ||
        language_choice_init(&feed->choice, config) != 0) {
        buffer_append_text(&feed->why, system_error_text(-ENOMEM));
        return -ENOMEM;
    }
    if (feed->stopped) {
        buffer_append_text(&feed->why, READER_STOPPED);
        return -ECANCELED;
    }
    if (config->options.wait && !feed_uses_daemon(feed)) {
        buffer_append_text(&feed->why,
                           "waiting for changes needs a daemon that watches the sources: "
                           "name its socket");
        return -EINVAL;
    }
    if (config->cwd == AT_FDCWD) {
        // Sources are opened late, and must not follow a chdir(). If this fails, so would they.
        int fd = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
        config->cwd = fd < 0 ? AT_FDCWD : fd;
    }
    int error = feed_uses_daemon(feed) ? remote_open(&feed->link, config, feed->socket, &feed->why)
                                       : embedded_open(&feed->link, config, &feed->why);
    if (!error && config->holds_many) {
        reader_allow_every_ticket(feed->link->reader);
    }
    if (!error && feed->wants_events && config->options.since && !feed->link->reset) {
        feed->link->reset = &feed->guessed_reset;
        error = reset_guess(&feed->guessed_reset, config, feed->socket, &feed->why);
    }
    return reader_fatal(error);
}

static struct reader *reader_of(const rf_feed *feed) {
    return feed->started && !feed->start_error ? feed->link->reader : NULL;
}

// This stores `stopped` and loads `started`, and start() does the opposite, so one sees the other.
void rf_feed_stop(rf_feed *feed) {
    feed->stopped = true;
    if (reader_of(feed)) {
        reader_stop(feed->link->reader);
        feed->link->interrupt(feed->link);
    }
}

static void start(rf_feed *feed, bool waits_for_ever) {
    pthread_mutex_lock(&feed->starting);
    if (!feed->started) {
        feed->config.waits_for_ever = waits_for_ever;
        feed->start_error = open_link(feed);
        feed->started = true;
    }
    pthread_mutex_unlock(&feed->starting);
    if (feed->stopped) {
        rf_feed_stop(feed);
    }
}

int rf_feed_fd(rf_feed *feed) {
    start(feed, false);
    pthread_mutex_lock(&feed->starting);
    struct readiness *readiness = feed->readiness;
    int error = readiness ? 0 : readiness_start(&readiness, reader_of(feed));
    feed->readiness = readiness;
    pthread_mutex_unlock(&feed->starting);
    if (!error) {
        readiness_update(readiness); // Another thread may have taken a batch before it was known.
    }
    return error ? error : readiness_fd(readiness);
}

// The trees may have changed between the two requests.
static int check_guess(const rf_feed *feed) {
    struct reader *reader = feed->link->reader;
    if (feed->link->reset != &feed->guessed_reset ||
        (reader_fact(reader, "cursor-reset") != NULL) == feed->guessed_reset.is_set) {
        return 0;
    }
    return reader_break(reader, -EAGAIN,
                        "an older daemon could not say in time whether the cursor applies: try "
                        "again, or upgrade the daemon");
}

int rf_feed_next(rf_feed *feed, rf_batch **batch, int timeout_ms) {
    int64_t deadline = clock_deadline(timeout_ms);
    *batch = NULL;
    if (!feed->started) {
        start(feed, timeout_ms < 0);
    }
    if (feed->start_error) {
        return feed->start_error;
    }
    int result = reader_next(feed->link->reader, batch, deadline);
    if (result > 0 && feed->config.plan.is_active &&
        (result = column_stage_run(&feed->stage, *batch)) < 0) {
        rf_batch_release(*batch);
        *batch = NULL;
    }
    if (feed->readiness) {
        readiness_update(feed->readiness);
    }
    return result == 0 ? check_guess(feed) : result;
}

const char *rf_feed_error(const rf_feed *feed) {
    const char *why = reader_of(feed) ? reader_error(reader_of(feed)) : feed->why.data;
    return why ? why : "";
}

// A daemon reads git's variables from its own environment. An older one does not say what they are.
static const char *warn_of_git_environment(const rf_feed *feed) {
    if (!feed->config.options.gitignore || !feed_uses_daemon(feed) || !reader_of(feed)) {
        return NULL;
    }
    const char *text = reader_fact(reader_of(feed), "git-environment");
    uint64_t daemons = 0;
    bool differs = (text && !number_parse(text, &daemons)) || daemons != git_environment_hash();
    return differs ? "git's variables, such as GIT_DIR and GIT_CONFIG_COUNT, differ here and in "
                     "the daemon, "
                     "and the daemon's were used to ignore files"
                   : NULL;
}

const char *rf_feed_get(const rf_feed *feed, const char *fact) {
    if (strcmp(fact, "git-warning") == 0) {
        return warn_of_git_environment(feed);
    }
    if (strcmp(fact, "attributes-error") == 0) {
        return feed->stage.complaint;
    }
    const struct ring_reset *reset = reader_of(feed) ? feed->link->reset : NULL;
    if (feed->wants_events && strcmp(fact, "cursor-reset") == 0 && reset && reset->is_set &&
        memchr(reset->reason, '\0', sizeof(reset->reason))) {
        return reset->reason;
    }
    return reader_of(feed) ? reader_fact(reader_of(feed), fact) : NULL;
}
