// ringfeed status: what the daemon holds and has done.

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/json.h"
#include "base/number.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/socket.h"
#include "protocol/connection.h"

// The daemon sends its own figures, and then for each tree a "path" and that tree's.
struct status_field {
    const char *key;
    const char *label;
    const char *metric; // A counter's ends with _total.
    const char *help;
};

static const struct status_field daemon_fields[] = {
    {"pid", "process", NULL, NULL},
    {"uptime_seconds", "uptime", "uptime_seconds", "Time since the daemon started."},
    {"clients", "clients", "clients", "Clients connected, other than this one."},
    {"max_clients", "client limit", "max_clients", "Clients allowed at once."},
    {"requests", "requests", "requests_total", "Feeds started."},
    {"resident_requests", "from memory", "resident_requests_total",
     "Feeds that used a watched tree."},
    {"refusals", "refused", "refusals_total", "Clients turned away or cut off."},
    {"loading", "still loading", "loading", "1 until the watched trees have been read."},
    {"memory_bytes", "memory", "memory_bytes", "Content held, replaced content included."},
    {"cache_bytes", "cached columns", "cache_bytes", "Columns kept for later requests."},
    {"queue_bytes", "clients' queues", "queue_bytes", "Memory in the queues of all clients."},
    {"memory_limit_bytes", "memory limit", "memory_limit_bytes", "The value of --memory."},
    {"watches", "watches", "watches", "inotify watches in use."},
    {"files_loaded", "files loaded", "files_loaded_total", "Files read into memory."},
    {"rescans", "rescans", "rescans_total", "Times that every watched file had to be checked."},
    {0},
};

static const struct status_field tree_fields[] = {
    {"files", "files", "tree_files", "Regular files in a watched tree."},
    {"bytes", "size", "tree_bytes", "Their size."},
    {"resident_files", "files in memory", "tree_resident_files", "Those that are in memory."},
    {"resident_bytes", "size in memory", "tree_resident_bytes", "The size of those."},
    {"polled", "checked each time", "tree_polled", "Entries that every request has to check."},
    {"pending", "not yet read", "tree_pending", "Directories with changes that are not read yet."},
    {"loading", "still loading", "tree_loading", "1 until the tree has been read."},
    {"directories_only", "directories only", "tree_directories_only",
     "1 if its files have no watches."},
    {0},
};

// The fields of the daemon, or of one tree.
struct status_section {
    const char *path; // NULL for the daemon.
    const char *start, *end;
    const char *limit; // The end of the whole status.
};

static struct status_section section_at(const char *path, const char *start, const char *limit) {
    struct status_section section = {path, start, start, limit};
    const char *name = NULL;
    const char *value = NULL;
    for (const char *at = start;
         message_next_pair(&at, limit, &name, &value) && strcmp(name, "path") != 0;) {
        section.end = at;
    }
    return section;
}

static bool next_tree(struct status_section *section) {
    const char *at = section->end;
    const char *name = NULL;
    const char *path = NULL;
    if (!message_next_pair(&at, section->limit, &name, &path)) {
        return false;
    }
    *section = section_at(path, at, section->limit);
    return true;
}

// Returns "" for a key that the daemon did not send.
static const char *text_of(const struct status_section *section, const char *key) {
    const char *name = NULL;
    const char *value = NULL;
    for (const char *at = section->start; message_next_pair(&at, section->end, &name, &value);) {
        if (strcmp(name, key) == 0) {
            return value;
        }
    }
    return "";
}

static bool number_of(const struct status_section *section, const struct status_field *field,
                      uint64_t *value) {
    return number_parse(text_of(section, field->key), value);
}

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(strchr(text, '\0') - strlen(end), end) == 0;
}

static void print_lines(struct buffer *out, const struct status_section *section,
                        const struct status_field *field) {
    for (uint64_t value = 0; field->key; field++) {
        bool is_switch = strcmp(field->key, "loading") == 0 || ends_with(field->key, "_only");
        if (!number_of(section, field, &value) || (is_switch && !value)) {
            continue;
        }
        buffer_printf(out, "  %-19s", field->label);
        if (is_switch) {
            buffer_append_text(out, "yes\n");
        } else if (ends_with(field->key, "bytes") && value >= 1 << 20) {
            buffer_printf(out, "%.1f MiB\n", (double)value / (1 << 20));
        } else {
            buffer_printf(out, "%" PRIu64 "%s\n", value,
                          ends_with(field->key, "bytes")     ? " bytes"
                          : ends_with(field->key, "seconds") ? " s"
                                                             : "");
        }
    }
}

static void print_text(struct buffer *out, struct status_section section) {
    buffer_append_text(out, "ringfeed ");
    escape_for_terminal(out, text_of(&section, "version"));
    buffer_append_text(out, " on ");
    escape_for_terminal(out, text_of(&section, "socket"));
    buffer_append_text(out, "\n");
    print_lines(out, &section, daemon_fields);
    while (next_tree(&section)) {
        buffer_append_text(out, "watching ");
        escape_for_terminal(out, section.path);
        buffer_append_text(out, "\n");
        print_lines(out, &section, tree_fields);
    }
}

static void print_members(struct buffer *out, const struct status_section *section,
                          const struct status_field *field) {
    for (uint64_t value = 0; field->key; field++) {
        if (number_of(section, field, &value)) {
            json_unsigned(out, field->key, value);
        }
    }
}

static void print_json(struct buffer *out, struct status_section section) {
    json_begin_object(out, NULL);
    json_text(out, "version", text_of(&section, "version"));
    json_text(out, "socket", text_of(&section, "socket"));
    print_members(out, &section, daemon_fields);
    json_begin_array(out, "trees");
    while (next_tree(&section)) {
        json_begin_object(out, NULL);
        json_text(out, "path", section.path);
        print_members(out, &section, tree_fields);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_line(out);
}

// A label is UTF-8, with a backslash before each backslash and quote.
static void print_label(struct buffer *out, const char *name, const char *value) {
    struct buffer text = {0};
    escape_for_terminal(&text, value);
    buffer_printf(out, "{%s=\"", name);
    for (size_t i = 0; i < text.size; i++) {
        buffer_printf(out, strchr("\\\"", text.data[i]) ? "\\%c" : "%c", text.data[i]);
    }
    buffer_append_text(out, "\"}");
    out->failed |= text.failed;
    buffer_free(&text);
}

static void print_heading(struct buffer *out, const char *metric, const char *help) {
    buffer_printf(out, "# HELP ringfeed_%s %s\n# TYPE ringfeed_%s %s\n", metric, help, metric,
                  ends_with(metric, "_total") ? "counter" : "gauge");
}

static void print_prometheus(struct buffer *out, struct status_section daemon) {
    print_heading(out, "build_info", "The daemon's release.");
    buffer_append_text(out, "ringfeed_build_info");
    print_label(out, "version", text_of(&daemon, "version"));
    buffer_append_text(out, " 1\n");

    uint64_t value = 0;
    for (const struct status_field *field = daemon_fields; field->key; field++) {
        if (field->metric && number_of(&daemon, field, &value)) {
            print_heading(out, field->metric, field->help);
            buffer_printf(out, "ringfeed_%s %" PRIu64 "\n", field->metric, value);
        }
    }
    for (const struct status_field *field = tree_fields; field->key; field++) {
        print_heading(out, field->metric, field->help);
        for (struct status_section tree = daemon; next_tree(&tree);) {
            if (number_of(&tree, field, &value)) {
                buffer_printf(out, "ringfeed_%s", field->metric);
                print_label(out, "path", tree.path);
                buffer_printf(out, " %" PRIu64 "\n", value);
            }
        }
    }
}

static int fetch(const char *socket, struct buffer *pairs, struct buffer *why) {
    struct connection connection;
    struct message message = {.header.type = MESSAGE_ASK_STATUS};
    int error = connection_open(&connection, socket, NULL, why);
    if (!error) {
        error =
            connection_check_send(&connection, message_send(connection.socket, &message, 0), why);
    }
    while (!error && !(message.header.flags & MESSAGE_LAST)) {
        if (!(error = connection_expect(&connection, &message, MESSAGE_STATUS, why))) {
            error = buffer_append(pairs, message.text, message.text_size) ? 0 : -ENOMEM;
        }
    }
    connection_close(&connection);
    return error;
}

static int status(const struct invocation *invocation) {
    bool json = invocation_value(invocation, "json");
    bool prometheus = invocation_value(invocation, "prometheus");
    if (invocation->operand_count > 0) {
        return invocation_refuse(invocation, "status takes no operands");
    }
    if (json && prometheus) {
        return invocation_refuse(invocation, "choose one of --json and --prometheus");
    }
    struct buffer pairs = {0};
    struct buffer text = {0};
    int error = fetch(invocation_socket(invocation), &pairs, &text);
    if (error) {
        output_complain("%s", text.size > 0 ? text.data : system_error_text(error));
    } else {
        struct status_section daemon = section_at(NULL, pairs.data, pairs.data + pairs.size);
        (json ? print_json : prometheus ? print_prometheus : print_text)(&text, daemon);
        output_flush(&text);
    }
    buffer_free(&pairs);
    buffer_free(&text);
    return error ? EXIT_TROUBLE : EXIT_OK;
}

static const struct flag flags[] = {
    SOCKET_FLAGS,
    {"json", 0, NULL, "print one JSON object"},
    {"prometheus", 0, NULL, "print metrics in Prometheus's text format"},
    {0},
};

const struct command status_command = {
    .name = "status",
    .operands = "",
    .summary = "Show the daemon's watched trees, memory and clients.",
    .details = "The exit status is 2 if no daemon answers, so it also serves as a health check.\n",
    .examples = "$ ringfeed status --socket rf.sock\n",
    .flags = flags,
    .run = status,
};
