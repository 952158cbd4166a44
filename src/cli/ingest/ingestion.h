// What `ingest` and `profile` share: a feed's files become a dataset with a line of JSON for each.

#pragma once

#include "cli/ingest/ingest_output.h"
#include "cli/reading.h"

// The flags that shape the dataset, for a command's own list.
// clang-format off
#define INGESTION_FLAGS \
    {"columns", 0, "LIST", "what to write about each file, such as default,text"}, \
    {"output", 'o', "FILE", "write to a .jsonl, .jsonl.zst or .jsonl.gz file"}, \
    {"split", 0, "SIZE", "write numbered parts, each with at most this much JSON"}, \
    {"level", 0, "N", "compression: 1 to 19 for .zst (default 1), 1 to 3 for .gz (2)"}, \
    {"dropped", 0, "FILE", "list the dropped files in FILE, each with the reason"}
// clang-format on

struct ingest_totals {
    uint64_t inexact_paths;
    uint64_t loaded_bytes; // Of the files that were kept, or dropped for their content.
    uint64_t page_bytes;   // The same, with each file rounded up to whole pages.
    bool tainted;
};

struct ingestion {
    struct reading reading; // Opened by the caller, in a zeroed struct.
    unsigned threads;
    struct ingest_output output;
    struct ingest_totals totals;
    bool write_failed;
};

// Reads the feed to its end, and writes the dataset to --output or else to `usual_path`. Returns
// false, after saying why, if it was not written.
bool ingestion_run(struct ingestion *ingestion, const char *usual_path);

// Closes the reading too, and returns the exit status.
int ingestion_close(struct ingestion *ingestion);
