// Why ordered delivery from parallel jobs cannot deadlock here.
//
// Jobs hold turns, in order. Only the first turn's batches go out; later jobs work ahead, and their
// batches wait. The danger is that those take all of something that the first job needs. So:
//
//   - a batch gets its ticket only when it goes out, and any number may wait without one;
//   - later jobs may borrow only up to `most_ahead`, which is short of the whole arena;
//   - the first job waits only while the consumer has batches to read. Once the consumer has none,
//     or asks for more while it holds them, the first job gets memory whatever happens: from the
//     arena if that has room, and otherwise a segment of its own.
//
// So the first job always moves when the consumer wants it to, and every job becomes the first.
//
// Everyone also waits while a window of batches lies unread, which keeps a fast loader's working
// set in the cache, and sleeps until most of them are back, which keeps wake-ups few. Whoever
// changes the queue lends memory to the jobs that wait, and wakes only those that got some.
//
// The consumer may be hostile. Nothing read from the ring is used before it is checked against the
// queue's own record, and a lie costs only the liar's feed.

#include "queue/loan.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/activity.h"
#include "base/system.h"
#include "queue/state.h"

struct turn {
    struct turn *earlier, *later;
    uint64_t number;
    struct loan_list waiting;   // Submitted, and not yet due.
    struct loan_list following; // Those of the closed turns between this one and the next.
};

struct loan_request {
    struct loan *loan;
    struct loan_part *part;
    size_t size;
    sem_t answered;
    struct loan_request *next;
};

// What is put off until the mutex has been unlocked.
struct aftermath {
    struct loan_list returned;
    struct loan_request *answered;
    bool wakes_consumer;
};

static void append_loans(struct loan_list *list, struct loan_list more) {
    if (more.first) {
        *(list->first ? &list->last->next : &list->first) = more.first;
        list->last = more.last;
    }
}

static void append_loan(struct loan_list *list, struct loan *loan) {
    loan->next = NULL;
    append_loans(list, (struct loan_list){loan, loan});
}

static void free_loan(struct loan *loan) {
    segment_destroy(&loan->content.own);
    segment_destroy(&loan->table.own);
    free(loan);
}

static void free_loans(struct loan_list list) {
    for (struct loan *loan; (loan = list.first); free_loan(loan)) {
        list.first = loan->next;
    }
}

void queue_free_loans(struct queue *queue) {
    free_loans(queue->due);
    for (size_t ticket = 0; ticket < RING_TICKETS; ticket++) {
        if (queue->sent[ticket]) {
            free_loan(queue->sent[ticket]);
        }
    }
}

static size_t loan_size(const struct loan *loan) {
    return loan->content.size + loan->table.size;
}

// Returns by how much the part shrank.
static size_t shrink(struct queue *queue, struct loan_part *part, size_t size) {
    size_t excess = part->size - size;
    if (part->segment == RING_ARENA) {
        arena_give_back(&queue->arena, part->offset + size, excess);
    }
    part->size = size;
    return excess;
}

static size_t take_back(struct queue *queue, struct loan *loan, struct aftermath *after) {
    if (loan->has_ticket) {
        queue->free_tickets[queue->free_ticket_count++] = (uint8_t)loan->descriptor.ticket;
    }
    append_loan(&after->returned, loan);
    return shrink(queue, &loan->content, 0) + shrink(queue, &loan->table, 0);
}

// Takes back what the consumer has released.
static void reap(struct queue *queue, struct aftermath *after) {
    uint32_t count = atomic_load(&queue->ring->released_count);
    for (; queue->reaped != count; queue->reaped++) {
        uint32_t ticket = atomic_load_explicit(&queue->ring->released[queue->reaped % RING_TICKETS],
                                               memory_order_relaxed);
        if (ticket >= RING_TICKETS || !queue->sent[ticket]) {
            queue_write_end(queue, -EPROTO, "the consumer released a batch that it did not hold");
            return;
        }
        queue->out_bytes -= take_back(queue, queue->sent[ticket], after);
        queue->out_batches--;
        queue->sent[ticket] = NULL;
    }
}

static bool give_ticket(struct queue *queue, struct loan *loan) {
    if (!loan->has_ticket && queue->free_ticket_count > 0) {
        loan->descriptor.ticket = queue->free_tickets[--queue->free_ticket_count];
        loan->has_ticket = true;
    }
    return loan->has_ticket;
}

static void make_due(struct queue *queue, struct loan_list *loans) {
    for (const struct loan *loan = loans->first; loan; loan = loan->next) {
        queue->ahead_bytes -= loan_size(loan);
        queue->out_bytes += loan_size(loan);
        queue->out_batches++;
    }
    append_loans(&queue->due, *loans);
    *loans = (struct loan_list){0};
}

// Returns whether there is news for the consumer.
static bool send_due(struct queue *queue) {
    uint64_t before = queue->batches;
    for (struct loan *loan;
         (loan = queue->due.first) && !queue_stopped(queue) && give_ticket(queue, loan);) {
        queue->due.first = loan->next;
        queue->sent[loan->descriptor.ticket] = loan;
        loan->descriptor.segments_sent = atomic_load(&queue->segments_sent);
        queue->ring->ready[queue->batches++ % RING_TICKETS] = loan->descriptor;
        queue->entries += loan->descriptor.count;
    }
    if (queue->batches != before) {
        atomic_store(&queue->ring->ready_count, (uint32_t)queue->batches);
    }
    if (queue->is_ending && !queue->due.first) {
        queue_write_end(queue, 0, NULL);
    }
    return queue->batches != before || queue_stopped(queue);
}

// The rules at the top of this file. Returns false if the job has to wait.
static bool try_to_lend(struct queue *queue, const struct loan_request *request, bool starving) {
    struct loan *loan = request->loan;
    struct loan_part *part = request->part;
    bool is_table = part == &loan->table;
    bool is_first = loan->turn == queue->first_turn;
    bool window_is_open = starving || (queue->out_bytes < queue->window_bytes &&
                                       queue->out_batches < queue->window_batches);
    if (!(window_is_open || is_table) ||
        !(is_first || queue->ahead_bytes + request->size <= queue->most_ahead)) {
        return false;
    }
    if (arena_take(&queue->arena, request->size, &part->offset)) {
        part->base = queue->arena_memory.base + part->offset;
    } else if (is_first && (starving || queue->out_batches == 0) && give_ticket(queue, loan)) {
        part->segment = ring_own_segment(loan->descriptor.ticket, is_table);
    } else {
        return false;
    }
    part->size = request->size;
    queue->ahead_bytes += part->size;
    return true;
}

static void answer_requests(struct queue *queue, bool starving, struct aftermath *after) {
    struct loan_request **last = &after->answered;
    while (*last) {
        last = &(*last)->next;
    }
    for (struct loan_request **link = &queue->requests, *request; (request = *link);) {
        if (queue_stopped(queue) || try_to_lend(queue, request, starving)) {
            *link = request->next;
            request->next = NULL;
            *last = request;
            last = &request->next;
        } else {
            link = &request->next;
        }
    }
}

// Has the consumer ring if anything waits for it. Returns false if it has moved in the meantime.
static bool ask_to_be_woken(struct queue *queue, bool starving) {
    struct ring *ring = queue->ring;
    if ((!queue->requests && !queue->due.first) || queue_stopped(queue)) {
        return true;
    }
    uint32_t unreleased = (uint32_t)queue->batches - queue->reaped;
    atomic_store(&ring->wake_at, queue->reaped + MAX(1, unreleased * 2 / 3));
    atomic_store(&ring->producer_asleep, 1);
    return atomic_load(&ring->released_count) == queue->reaped &&
           (starving || !atomic_load(&ring->starving));
}

static void unlock(struct queue *queue, const struct aftermath *after) {
    pthread_mutex_unlock(&queue->mutex);
    if (after->wakes_consumer) {
        queue->link.wake(queue->link.context);
    }
    for (struct loan_request *request = after->answered, *next; request; request = next) {
        next = request->next; // It is gone once its job has woken.
        sem_post(&request->answered);
    }
    free_loans(after->returned);
}

static void settle(struct queue *queue, struct aftermath *after) {
    for (bool settled = false; !settled;) {
        // In this order: what the consumer released before it starved is then seen.
        bool starving = atomic_load(&queue->ring->starving);
        reap(queue, after);
        if (send_due(queue)) {
            after->wakes_consumer |= atomic_exchange(&queue->ring->starving, 0);
            starving = false;
        }
        answer_requests(queue, starving, after);
        settled = ask_to_be_woken(queue, starving);
    }
    unlock(queue, after);
}

void queue_settle(struct queue *queue) {
    settle(queue, &(struct aftermath){0});
}

static bool borrow_part(struct queue *queue, struct loan *loan, struct loan_part *part, size_t size,
                        struct stopwatch *watch) {
    struct loan_request request = {.loan = loan, .part = part, .size = roundup(size, ARENA_PAGE)};
    sem_init(&request.answered, 0, 0);
    pthread_mutex_lock(&queue->mutex);
    struct loan_request **link = &queue->requests;
    while (*link && (*link)->loan->turn->number <= loan->turn->number) {
        link = &(*link)->next;
    }
    request.next = *link;
    *link = &request;
    queue_settle(queue);
    activity_await(&request.answered, watch, STAGE_QUEUE_WAIT);
    sem_destroy(&request.answered);

    if (part->segment != RING_ARENA &&
        segment_create(&part->own, part->size, queue->sharing) == 0) {
        part->base = part->own.base;
    }
    return part->base;
}

struct loan *queue_borrow(struct queue *queue, struct turn *turn, size_t size,
                          struct stopwatch *watch) {
    struct loan *loan = turn ? calloc(1, sizeof(*loan)) : NULL;
    if (!loan) {
        return NULL;
    }
    loan->turn = turn;
    if (!borrow_part(queue, loan, &loan->content, MAX(size, 1), watch)) {
        queue_submit(queue, loan, 0);
        return NULL;
    }
    return loan;
}

uint8_t *queue_place_table(struct queue *queue, struct loan *loan, size_t used, size_t size) {
    struct loan_part *part = &loan->content;
    size_t start = roundup(used, alignof(struct ring_record));
    bool fits = start + size <= part->size;
    size_t kept = roundup(fits ? start + size : used, ARENA_PAGE);
    if (kept < part->size) {
        pthread_mutex_lock(&queue->mutex);
        queue->ahead_bytes -= shrink(queue, part, kept);
        pthread_mutex_unlock(&queue->mutex);
    }
    if (!fits) {
        part = &loan->table;
        start = 0;
        if (!borrow_part(queue, loan, part, size, stopwatch_of_thread())) {
            return NULL;
        }
    }
    loan->descriptor.segment = part->segment;
    loan->descriptor.offset = part->offset + start;
    loan->descriptor.size = size;
    return part->base + start;
}

static void send_own_segment(struct queue *queue, struct loan_part *part) {
    if (part->own.base) {
        queue_send_segment(queue, part->segment, &part->own);
        system_close(&part->own.fd);
    }
}

void queue_submit(struct queue *queue, struct loan *loan, uint32_t count) {
    struct aftermath after = {0};
    struct turn *turn = loan->turn;
    if (count > 0) {
        send_own_segment(queue, &loan->content);
        send_own_segment(queue, &loan->table);
    }
    loan->descriptor.count = count;
    pthread_mutex_lock(&queue->mutex);
    if (count == 0) {
        queue->ahead_bytes -= take_back(queue, loan, &after);
    } else {
        append_loan(&turn->waiting, loan);
    }
    if (turn == queue->first_turn || queue->unordered) {
        make_due(queue, &turn->waiting);
    }
    settle(queue, &after);
}

struct turn *queue_open_turn(struct queue *queue) {
    struct turn *turn = calloc(1, sizeof(*turn));
    if (turn) {
        pthread_mutex_lock(&queue->mutex);
        turn->number = queue->turns++;
        turn->earlier = queue->last_turn;
        *(turn->earlier ? &turn->earlier->later : &queue->first_turn) = turn;
        queue->last_turn = turn;
        pthread_mutex_unlock(&queue->mutex);
    }
    return turn;
}

bool queue_is_first(struct queue *queue, const struct turn *turn) {
    pthread_mutex_lock(&queue->mutex);
    bool is_first = turn == queue->first_turn;
    pthread_mutex_unlock(&queue->mutex);
    return is_first;
}

void queue_close_turn(struct queue *queue, struct turn *turn) {
    pthread_mutex_lock(&queue->mutex);
    *(turn->earlier ? &turn->earlier->later : &queue->first_turn) = turn->later;
    *(turn->later ? &turn->later->earlier : &queue->last_turn) = turn->earlier;
    if (turn->earlier) {
        append_loans(&turn->waiting, turn->following);
        append_loans(&turn->earlier->following, turn->waiting);
        pthread_mutex_unlock(&queue->mutex);
    } else {
        make_due(queue, &turn->following);
        if (turn->later) {
            make_due(queue, &turn->later->waiting);
        }
        queue_settle(queue);
    }
    free(turn);
}
