// The consumer's half of the option "language". The selector has left out what a name rules out.
// This settles the rest, which takes a file's first line or the knowledge that the user named it.
// It needs nothing from the loader, so it also serves with a daemon that knows no languages.

#pragma once

#include "feed/link.h"
#include "ringfeed/feed.h"

struct language_choice {
    const struct feed_config *config;
    struct buffer sources; // Pointers to their names, sorted.
};

// `config` outlives the choice, and gets no more sources. Returns 0 or -ENOMEM.
int language_choice_init(struct language_choice *choice, const struct feed_config *config);
void language_choice_destroy(struct language_choice *choice);

// As feed_choose_language().
bool language_choice_apply(const struct language_choice *choice, struct rf_entry *entry,
                           enum rf_language *language);
