#include "daemon/server.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/system.h"
#include "daemon/listener.h"
#include "daemon/log.h"
#include "daemon/session.h"
#include "daemon/systemd.h"
#include "loader/loader.h"
#include "protocol/connection.h"
#include "ringfeed/feed.h"

enum {
    MAX_DESCRIPTORS = 1 << 16,
    OWN_DESCRIPTORS = 12,
    LOADER_MOST = 2000,
    CLIENT_LEAST = SESSION_DESCRIPTORS + LOADER_MIN_DESCRIPTORS,
    PAUSE_MS = 1000,
    MALLOC_KEEPS = 256 << 10,
    STOP_TIMEOUT_MS = 2000,
    MOST_OVER_LIMIT = 8,     // Clients beyond the limit, who may want only the status.
    GIVE_UP_MS = 250,        // How long a session has to end, once its place is wanted.
    MOST_GIVEN_UP = 1 << 10, // Sessions that a mount holds, and that no longer have a place.
};

enum client_place {
    PLACE_TAKEN,
    PLACE_OVER_LIMIT,
    PLACE_GIVEN_UP, // It has hung up, and its session is stuck.
    PLACE_KINDS,
};

struct client {
    struct client *next;
    struct server *server;
    pthread_t thread;
    struct session_client session;
    enum client_place place;
    unsigned extra_descriptors;
    atomic_bool done;
};

// Only the main thread changes it.
struct server {
    struct session_host host;
    struct listener listener;
    int signals, session_ends;
    int64_t started_ns;
    struct client *clients;
    unsigned counts[PLACE_KINDS];
    unsigned spare_descriptors; // Beyond the least that each possible client needs.
};

// Returns how many descriptors the daemon may use.
static unsigned claim_descriptors(void) {
    system_allow_descriptors(MAX_DESCRIPTORS);
    unsigned count = at_most(system_descriptor_limit(), MAX_DESCRIPTORS);
    system_enlarge_descriptor_table(count);
    return count;
}

static void divide_descriptors(struct server *server, unsigned count, unsigned max_clients) {
    count -= MIN(count, OWN_DESCRIPTORS);
    server->host.max_clients = MIN(max_clients, MAX(count / CLIENT_LEAST, 1));
    server->spare_descriptors = count - MIN(count, server->host.max_clients * CLIENT_LEAST);
    if (server->host.max_clients < max_clients) {
        log_line(LOG_WARNING, "the limit on open files allows only %u clients at once",
                 server->host.max_clients);
    }
}

static void describe(void *context, struct buffer *status) {
    struct server *server = context;
    message_add_pair(status, "version", rf_version());
    message_add_pair(status, "socket", server->listener.address.sun_path);
    message_add_number(status, "pid", getpid());
    message_add_number(status, "uptime_seconds",
                       (clock_now() - server->started_ns) / NS_PER_SECOND);
    message_add_number(status, "clients", server->host.connected - 1);
    message_add_number(status, "max_clients", server->host.max_clients);
    message_add_number(status, "requests", server->host.requests);
    message_add_number(status, "resident_requests", server->host.resident_requests);
    message_add_number(status, "refusals", server->host.refusals);
    message_add_number(status, "queue_bytes", session_queue_bytes(&server->host));
    resident_describe(server->host.resident, status);
}

static void announce(void *context) {
    const struct server *server = context;
    log_line(LOG_INFO, "listening on %s", server->listener.address.sun_path);
    systemd_notify("READY=1");
}

// Clients are taken at once, but readiness waits until the watched trees have been read.
static int start_serving(struct server *server, const struct server_config *config) {
    unsigned descriptors = claim_descriptors();
    struct resident_config resident = {
        .index = {config->memory, descriptors / 4, config->caches_tokens, log_line},
        .directories_only = config->directories_only,
        .paths = config->watched,
        .count = config->watch_count,
        .loaded = announce,
        .context = server,
    };
    divide_descriptors(server, descriptors - resident.index.descriptors, config->max_clients);
    return resident_start(&server->host.resident, &resident);
}

static void *serve_client(void *argument) {
    struct client *client = argument;
    struct server *server = client->server;
    session_run(&server->host, &client->session);
    atomic_store(&client->done, true);
    eventfd_write(server->session_ends, 1);
    return NULL;
}

static int start_client(struct server *server, int socket, pid_t pid, enum client_place place) {
    struct client *client = malloc(sizeof(*client));
    if (!client) {
        return -ENOMEM;
    }
    unsigned extra = place == PLACE_TAKEN
                         ? MIN(server->spare_descriptors / 4, LOADER_MOST - LOADER_MIN_DESCRIPTORS)
                         : 0;
    *client = (struct client){
        .next = server->clients,
        .server = server,
        .session = {socket, pid, LOADER_MIN_DESCRIPTORS + extra, place == PLACE_OVER_LIMIT},
        .place = place,
        .extra_descriptors = extra,
    };
    server->host.connected++;
    int error = system_start_thread(&client->thread, serve_client, client);
    if (error) {
        server->host.connected--;
        free(client);
        return error;
    }
    server->clients = client;
    server->counts[place]++;
    server->spare_descriptors -= extra;
    return 0;
}

static void vacate_place(struct server *server, struct client *client) {
    server->counts[client->place]--;
    server->spare_descriptors += client->extra_descriptors;
    client->extra_descriptors = 0;
}

static void reap_clients(struct server *server) {
    eventfd_read(server->session_ends, &(eventfd_t){0});
    for (struct client **link = &server->clients; *link;) {
        struct client *client = *link;
        if (!atomic_load(&client->done)) {
            link = &client->next;
            continue;
        }
        *link = client->next;
        pthread_join(client->thread, NULL);
        close(client->session.socket);
        vacate_place(server, client);
        free(client);
    }
}

// Returns false if no session ended in time.
static bool await_session_end(struct server *server, int64_t deadline) {
    struct timespec left = clock_split(MAX(deadline - clock_now(), 0));
    int ready =
        ppoll(&(struct pollfd){.fd = server->session_ends, .events = POLLIN}, 1, &left, NULL);
    reap_clients(server);
    return ready != 0;
}

static bool is_full(const struct server *server) {
    return server->counts[PLACE_TAKEN] >= server->host.max_clients;
}

// The first client from this one on that has hung up, and still has its place.
static struct client *find_departed(struct client *client) {
    while (client && !(client->place == PLACE_TAKEN &&
                       poll(&(struct pollfd){.fd = client->session.socket}, 1, 0) > 0)) {
        client = client->next;
    }
    return client;
}

// A client that has hung up keeps its place until its loader has stopped, which is worth a short
// wait. One that a mount holds may never stop.
static bool has_room(struct server *server) {
    if (!is_full(server) || !find_departed(server->clients)) {
        return !is_full(server);
    }
    int64_t deadline = clock_deadline(GIVE_UP_MS);
    while (is_full(server) && await_session_end(server, deadline)) {
    }
    for (struct client *client = is_full(server) ? find_departed(server->clients) : NULL;
         client && server->counts[PLACE_GIVEN_UP] < MOST_GIVEN_UP; client = find_departed(client)) {
        vacate_place(server, client);
        server->counts[client->place = PLACE_GIVEN_UP]++;
    }
    return !is_full(server);
}

static void admit_client(struct server *server) {
    int socket = accept4(server->listener.fd, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED) {
            // The client is still queued, so without a pause this would spin.
            log_line(LOG_ERR, "cannot accept a client: %s", system_error_text(-errno));
            await_session_end(server, clock_deadline(PAUSE_MS));
        }
        return;
    }
    char reason[128];
    struct ucred peer = {.uid = (uid_t)-1};
    int error = 0;
    if (connection_peer(socket, &peer) != 0 || peer.uid != geteuid()) {
        error = -EACCES;
        snprintf(reason, sizeof(reason), "the daemon serves only its own user (uid %u), not uid %u",
                 geteuid(), peer.uid);
    } else {
        enum client_place place = has_room(server) ? PLACE_TAKEN : PLACE_OVER_LIMIT;
        bool is_refused = place == PLACE_OVER_LIMIT && server->counts[place] >= MOST_OVER_LIMIT;
        error = is_refused ? -EUSERS : start_client(server, socket, peer.pid, place);
        snprintf(reason, sizeof(reason), "cannot start a session: %s", system_error_text(error));
    }
    if (error) {
        session_refuse(&server->host, socket, peer.pid, error, error == -EUSERS ? NULL : reason);
        close(socket);
    }
}

static void serve(struct server *server) {
    struct pollfd events[] = {
        {.fd = server->signals, .events = POLLIN},
        {.fd = server->session_ends, .events = POLLIN},
        {.fd = server->listener.fd, .events = POLLIN},
    };
    for (int ready = 0; !events[0].revents;) {
        if ((ready = poll(events, 3, ready > 0 ? PAUSE_MS : -1)) <= 0) {
            malloc_trim(0); // Gives back what a crowd of requests has left in the heap.
            continue;
        }
        if (events[1].revents) {
            reap_clients(server);
        }
        if (events[2].revents) {
            admit_client(server);
        }
    }
}

// Returns false if something is stuck.
static bool stop_serving(struct server *server) {
    int64_t deadline = clock_deadline(STOP_TIMEOUT_MS);
    atomic_store(&server->host.stopping, true);
    for (const struct client *client = server->clients; client; client = client->next) {
        shutdown(client->session.socket, SHUT_RD);
    }
    while (server->clients && await_session_end(server, deadline)) {
    }
    return !server->clients && resident_free(server->host.resident, deadline);
}

static int open_events(struct server *server) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN) { // Under nohup it stays ignored.
        signal(SIGHUP, SIG_DFL);
        sigaddset(&stops, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &stops, NULL);
    signal(SIGPIPE, SIG_IGN);
    if ((server->signals = signalfd(-1, &stops, SFD_CLOEXEC)) < 0 ||
        (server->session_ends = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0) {
        return -errno;
    }
    return 0;
}

int server_run(const struct server_config *config) {
    struct server server = {
        .host = {.context = &server, .describe = describe, .mutex = PTHREAD_MUTEX_INITIALIZER},
        .listener.fd = -1,
        .signals = -1,
        .session_ends = -1,
        .started_ns = clock_now(),
    };
    // Left alone, these grow to the size of a snapshot, and each of malloc's arenas then keeps one.
    mallopt(M_MMAP_THRESHOLD, MALLOC_KEEPS);
    mallopt(M_TRIM_THRESHOLD, MALLOC_KEEPS);

    struct buffer why = {0};
    int error = 0;
    if ((error = open_events(&server)) ||
        (error = listener_open(&server.listener, config->socket, &why)) ||
        (error = start_serving(&server, config))) {
        log_line(LOG_ERR, "%s", why.size > 0 ? why.data : system_error_text(error));
        goto out;
    }
    serve(&server);

    systemd_notify("STOPPING=1");
    listener_close(&server.listener);
    if (!stop_serving(&server)) {
        // A read from a dead network mount cannot be called off, and nothing needs saving.
        log_line(LOG_WARNING, "stopped, with reads that are stuck");
        _exit(EXIT_SUCCESS);
    }
    log_line(LOG_INFO, "stopped after %" PRIu64 " requests", (uint64_t)server.host.requests);
out:
    listener_close(&server.listener);
    system_close(&server.signals);
    system_close(&server.session_ends);
    buffer_free(&why);
    return error;
}
