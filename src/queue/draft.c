#include "queue/draft.h"
#include "base/stopwatch.h"

#include <string.h>
#include <sys/param.h>

static uint32_t add_text(struct draft *draft, const char *text, size_t size) {
    uint32_t offset = (uint32_t)draft->texts.size;
    buffer_append(&draft->texts, text, size);
    buffer_append(&draft->texts, "", 1);
    return offset;
}

void draft_add(struct draft *draft, const struct rf_entry *entry, uint32_t segment, size_t offset) {
    uint32_t path_size = entry->path_size ? entry->path_size : (uint32_t)strlen(entry->path);
    uint32_t path = add_text(draft, entry->path, path_size);
    struct ring_record record = {
        .offset = offset,
        .size = entry->size,
        .mtime_ns = entry->mtime_ns,
        .segment = segment,
        .path = path,
        .path_size = path_size,
        .message = entry->message ? add_text(draft, entry->message, strlen(entry->message))
                                  : path + path_size, // The path's NUL: an empty text.
        .kind = entry->kind,
        .mode = entry->mode,
        .error = entry->error,
    };
    buffer_append(&draft->records, &record, sizeof(record));
}

static bool has_failed(const struct draft *draft) {
    return draft->records.failed || draft->texts.failed || draft->contents.failed ||
           draft->source.failed;
}

size_t draft_describe(struct draft *draft, struct describer *describer, bool delivers_content) {
    struct ring_record *records = (struct ring_record *)draft->records.data;
    draft->origin.source = draft->source.data;
    struct stopwatch *watch = stopwatch_of_thread();
    enum stage stage = stopwatch_enter(watch, STAGE_TABLE, 0);
    describer_start(describer);
    for (uint32_t i = 0; i < draft_count(draft) && !has_failed(draft); i++) {
        struct ring_record *record = &records[i];
        const struct draft_content *content =
            (const struct draft_content *)draft->contents.data + i;
        struct rf_entry entry = {
            .path = draft->texts.data + record->path,
            .message = draft->texts.data + record->message,
            .error = record->error,
            .data = content->data,
            .size = record->size,
            .mtime_ns = record->mtime_ns,
            .kind = record->kind,
            .mode = record->mode,
            .path_size = record->path_size,
        };
        describer_add(describer, &draft->origin, &entry, content->key);
        if (entry.kind != record->kind) {
            record->kind = entry.kind;
            record->error = entry.error;
            record->message = add_text(draft, entry.message, strlen(entry.message));
        }
        if (!entry.data || !delivers_content) {
            record->segment = RING_NO_SEGMENT;
        }
    }
    draft->used = delivers_content ? draft->used : 0;
    size_t size = has_failed(draft) ? 0 : describer_finish(describer);
    stopwatch_lap(watch, STAGE_TABLE, draft_count(draft));
    stopwatch_enter(watch, stage, 0);
    return size;
}

static size_t columns_offset(const struct draft *draft) {
    return roundup(draft->texts.size, alignof(struct ring_record));
}

size_t draft_table_size(const struct draft *draft, size_t columns_size) {
    return draft->records.size +
           (columns_size > 0 ? columns_offset(draft) + columns_size + 1 : draft->texts.size);
}

void draft_move_to(struct draft *draft, struct loan *loan) {
    struct ring_record *records = (struct ring_record *)draft->records.data;
    for (uint32_t i = 0; i < draft_count(draft); i++) {
        if (records[i].segment == DRAFT_STAGED) {
            records[i].segment = loan->content.segment;
            records[i].offset += loan->content.offset;
        }
    }
    if (draft->used > 0) {
        memcpy(loan->content.base, draft->base, draft->used);
    }
    draft->loan = loan;
}

bool draft_write(const struct draft *draft, struct queue *queue, const struct describer *describer,
                 size_t columns_size) {
    if (!draft->loan || has_failed(draft) || (describer && columns_size == 0)) {
        return false;
    }
    size_t size = draft_table_size(draft, columns_size);
    uint8_t *table = queue_place_table(queue, draft->loan, draft->used, size);
    if (!table) {
        return false;
    }
    uint8_t *texts = mempcpy(table, draft->records.data, draft->records.size);
    memcpy(texts, draft->texts.data, draft->texts.size);
    if (describer) {
        ((struct ring_record *)table)->columns = (uint32_t)columns_offset(draft);
        struct stopwatch *watch = stopwatch_of_thread();
        enum stage stage = stopwatch_enter(watch, STAGE_TABLE, 0);
        describer_encode(describer, texts + columns_offset(draft));
        stopwatch_enter(watch, stage, 0);
        table[size - 1] = '\0';
    }
    return true;
}

void draft_clear(struct draft *draft) {
    draft->base = NULL;
    draft->loan = NULL;
    draft->used = 0;
    buffer_truncate(&draft->records, 0);
    buffer_truncate(&draft->texts, 0);
    buffer_truncate(&draft->contents, 0);
}

void draft_free(struct draft *draft) {
    buffer_free(&draft->records);
    buffer_free(&draft->texts);
    buffer_free(&draft->contents);
    buffer_free(&draft->source);
}
