// Sorts lines into code, comment and blank by their tokens.
//
// There are four tokens to a line, so the loop is over lines. One vector comparison finds the first
// token that reaches a line, and unless that is a comment, it settles the line.

#pragma once

#include "column/kernels/block.h"
#include "column/kernels/kernels.h"

// The file's end comes last, and again whenever more are asked for.
static void list_line_ends(struct line_counter *counter) {
    const uint8_t *text = counter->text;
    size_t size = counter->size;
    size_t at = counter->listed_bytes;
    uint32_t *end = counter->line_ends;
    for (; at < size && end < counter->line_ends + KERNEL_LINES; at += BLOCK_BYTES) {
        uint64_t line_feeds = block_mask(block_equal(block_at(text, size, at), '\n'));
        end = list_bits(end, (uint32_t)at + 1, line_feeds, 5);
    }
    if (at >= size) {
        *end++ = (uint32_t)size;
        at = size;
    }
    counter->listed_bytes = (uint32_t)at;
    counter->count = (size_t)(end - counter->line_ends);
}

static void end_run(struct lexed_run *run, uint32_t *restrict token_ends) {
    for (size_t i = 0; i < run->count; i++) {
        token_ends[i] = run->start[i] + run->length[i];
    }
    for (size_t i = run->count; i < run->count + KERNEL_SLACK; i++) {
        token_ends[i] = run->start[i] = UINT32_MAX;
        run->kind[i] = 0;
    }
}

static void count_lines(struct line_counter *counter, struct lexed_run *run) {
    end_run(run, counter->token_ends);
    const uint8_t *marks = counter->marks;
    unsigned line = counter->open_marks;
    uint32_t code = 0;
    uint32_t comment = 0;
    size_t next = counter->next;
    for (size_t token = 0;; next++, line = 0) {
        if (next == counter->count) {
            list_line_ends(counter);
            next = 0;
        }
        uint32_t end = counter->line_ends[next];
        line |= marks[run->kind[token]] & -(unsigned)(run->start[token] < end);
        // Either half of this test is hard to predict, so they are made one.
        if (__builtin_expect(run->start[token + 1] < (end & -(uint32_t)(line == LINE_COMMENT)),
                             0)) {
            for (size_t later = token + 1; run->start[later] < end; later++) {
                line |= marks[run->kind[later]];
            }
        }
        unsigned ended = 0;
        do {
            token += ended = count_at_most(counter->token_ends + token, end);
        } while (ended == KERNEL_SLACK);
        if (token >= run->count) { // The next run may have more of this line.
            break;
        }
        code += line >= LINE_CODE;
        comment += line == LINE_COMMENT;
    }
    counter->next = next;
    counter->open_marks = line;
    counter->code += code;
    counter->comment += comment;
}
