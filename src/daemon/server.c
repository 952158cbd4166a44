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
    STOP_TIMEOUT_MS = 5000,
};

struct client {
    struct client *next;
    struct server *server;
    pthread_t thread;
    int socket;
    pid_t pid;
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
    atomic_uint client_count;
    unsigned max_clients;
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
    server->max_clients = MIN(max_clients, MAX(count / CLIENT_LEAST, 1));
    server->spare_descriptors = count - MIN(count, server->max_clients * CLIENT_LEAST);
    if (server->max_clients < max_clients) {
        log_line(LOG_WARNING, "the limit on open files allows only %u clients at once",
                 server->max_clients);
    }
}

static void describe(void *context, struct buffer *status) {
    struct server *server = context;
    message_add_pair(status, "version", rf_version());
    message_add_pair(status, "socket", server->listener.address.sun_path);
    message_add_number(status, "pid", getpid());
    message_add_number(status, "uptime_seconds",
                       (clock_now() - server->started_ns) / NS_PER_SECOND);
    message_add_number(status, "clients", server->client_count - 1);
    message_add_number(status, "max_clients", server->max_clients);
    message_add_number(status, "requests", server->host.requests);
    message_add_number(status, "resident_requests", server->host.resident_requests);
    message_add_number(status, "refusals", server->host.refusals);
    if (server->host.resident) {
        resident_describe(server->host.resident, status);
    }
}

static void announce(void *context) {
    const struct server *server = context;
    log_line(LOG_INFO, "listening on %s", server->listener.address.sun_path);
    systemd_notify("READY=1");
}

// Clients are taken at once, but readiness waits until the watched trees have been read.
static int start_serving(struct server *server, const struct server_config *config) {
    unsigned descriptors = claim_descriptors();
    if (config->watch_count == 0) {
        divide_descriptors(server, descriptors, config->max_clients);
        announce(server);
        return 0;
    }
    struct resident_config resident = {
        .paths = config->watched,
        .count = config->watch_count,
        .memory = config->memory,
        .descriptors = descriptors / 4,
        .log = log_line,
        .loaded = announce,
        .context = server,
    };
    divide_descriptors(server, descriptors - resident.descriptors, config->max_clients);
    return resident_start(&server->host.resident, &resident);
}

static void *serve_client(void *argument) {
    struct client *client = argument;
    struct server *server = client->server;
    session_run(&server->host, client->socket, client->pid,
                LOADER_MIN_DESCRIPTORS + client->extra_descriptors);
    atomic_store(&client->done, true);
    eventfd_write(server->session_ends, 1);
    return NULL;
}

static int start_client(struct server *server, int socket, pid_t pid) {
    struct client *client = malloc(sizeof(*client));
    if (!client) {
        return -ENOMEM;
    }
    *client = (struct client){
        .next = server->clients,
        .server = server,
        .socket = socket,
        .pid = pid,
        .extra_descriptors =
            MIN(server->spare_descriptors / 4, LOADER_MOST - LOADER_MIN_DESCRIPTORS),
    };
    server->client_count++;
    int error = system_start_thread(&client->thread, serve_client, client);
    if (error) {
        server->client_count--;
        free(client);
        return error;
    }
    server->clients = client;
    server->spare_descriptors -= client->extra_descriptors;
    return 0;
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
        close(client->socket);
        server->spare_descriptors += client->extra_descriptors;
        server->client_count--;
        free(client);
    }
}

// Returns false if no session ended in time.
static bool await_session_end(struct server *server, int milliseconds) {
    int ready =
        poll(&(struct pollfd){.fd = server->session_ends, .events = POLLIN}, 1, milliseconds);
    reap_clients(server);
    return ready != 0;
}

// A client that has hung up keeps its place until its loader has stopped, which is worth waiting
// for.
static bool has_room(struct server *server) {
    bool full = server->client_count >= server->max_clients;
    for (const struct client *client = server->clients; full && client; client = client->next) {
        if (poll(&(struct pollfd){.fd = client->socket}, 1, 0) > 0) {
            await_session_end(server, PAUSE_MS);
            return server->client_count < server->max_clients;
        }
    }
    return !full;
}

static void admit_client(struct server *server) {
    int socket = accept4(server->listener.fd, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED) {
            // The client is still queued, so without a pause this would spin.
            log_line(LOG_ERR, "cannot accept a client: %s", system_error_text(-errno));
            await_session_end(server, PAUSE_MS);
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
    } else if (!has_room(server)) {
        error = -EUSERS;
        snprintf(reason, sizeof(reason), "the daemon is at its limit of %u clients (--max-clients)",
                 server->max_clients);
    } else if ((error = start_client(server, socket, peer.pid))) {
        snprintf(reason, sizeof(reason), "cannot start a session: %s", system_error_text(error));
    }
    if (error) {
        session_refuse(&server->host, socket, peer.pid, error, reason);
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

static void stop_clients(struct server *server) {
    atomic_store(&server->host.stopping, true);
    for (const struct client *client = server->clients; client; client = client->next) {
        shutdown(client->socket, SHUT_RD);
    }
    while (server->clients) {
        if (!await_session_end(server, STOP_TIMEOUT_MS)) {
            // A read from a dead network mount cannot be called off, and nothing needs saving.
            log_line(LOG_WARNING, "stopped, with %u requests stuck", server->client_count);
            _exit(EXIT_SUCCESS);
        }
    }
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
        .host = {.context = &server, .describe = describe},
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
    resident_stop(server.host.resident);
    stop_clients(&server);
    resident_free(server.host.resident);
    log_line(LOG_INFO, "stopped after %" PRIu64 " requests", (uint64_t)server.host.requests);
out:
    listener_close(&server.listener);
    system_close(&server.signals);
    system_close(&server.session_ends);
    buffer_free(&why);
    return error;
}
