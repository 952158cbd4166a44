// The files of a git revision, read from the repository's objects with no checkout.

#pragma once

#include "queue/source.h"
#include "walk/walk.h"

// Gives what the revision in the option "git" holds under `directory`, which is anywhere in a
// work tree, or is a bare repository. Paths start with `name`. Takes ownership of `directory`, and
// borrows `walk`. Returns 0 or -ENOMEM: any other failure is an entry.
int git_source_open(struct source **source, int directory, const char *name,
                    const struct walk *walk);
