#include "daemon/inbox.h"

#include <errno.h>
#include <string.h>

enum {
    REFILL = PROTOCOL_ROOT_WINDOW / 2,
};

void inbox_init(struct inbox *inbox) {
    *inbox = (struct inbox){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

void inbox_free(struct inbox *inbox) {
    while (inbox->taken != inbox->put) {
        root_close(&inbox->roots[inbox->taken++ % PROTOCOL_ROOT_WINDOW]);
    }
    pthread_cond_destroy(&inbox->changed);
    pthread_mutex_destroy(&inbox->lock);
}

int inbox_put(struct inbox *inbox, struct message *message) {
    const struct message_header *header = &message->header;
    struct root root = {.last = true};
    if (header->type == MESSAGE_ROOT) {
        root = (struct root){
            .name = strndup(message->text, message->text_size),
            .name_size = header->number,
            .fd = header->error ? header->error : message->fds[0],
            .is_list = header->flags & MESSAGE_IS_LIST,
            .last = header->flags & MESSAGE_LAST,
        };
        if (!root.name) {
            return -ENOMEM;
        }
        message->fds[0] = -1;
    }
    pthread_mutex_lock(&inbox->lock);
    if (root.name) {
        inbox->roots[inbox->put++ % PROTOCOL_ROOT_WINDOW] = root;
    }
    inbox->complete = root.last;
    pthread_cond_signal(&inbox->changed);
    pthread_mutex_unlock(&inbox->lock);
    return 0;
}

int inbox_take(struct inbox *inbox, struct root *root, unsigned *wanted) {
    *wanted = 0;
    pthread_mutex_lock(&inbox->lock);
    while (inbox->taken == inbox->put && !inbox->complete && !inbox->cancelled) {
        pthread_cond_wait(&inbox->changed, &inbox->lock);
    }
    int result = inbox->cancelled ? -ECANCELED : inbox->taken != inbox->put;
    if (result == 1) {
        *root = inbox->roots[inbox->taken++ % PROTOCOL_ROOT_WINDOW];
        *wanted = !inbox->complete && inbox->taken % REFILL == 0 ? REFILL : 0;
    }
    pthread_mutex_unlock(&inbox->lock);
    return result;
}

void inbox_cancel(struct inbox *inbox) {
    pthread_mutex_lock(&inbox->lock);
    inbox->cancelled = true;
    pthread_cond_broadcast(&inbox->changed);
    pthread_mutex_unlock(&inbox->lock);
}
