// A zip as a source: one job for each run of members that fills about a batch.

#pragma once

#include "archive/context.h"

enum zip_likelihood {
    ZIP_SURE,     // The file starts like a zip.
    ZIP_PROMISED, // Its name says that it is an archive.
    ZIP_POSSIBLE, // It may be a program with a zip after it.
};

// Returns 1 with a source, 0 if the file does not end as a zip of that likelihood must, or -ENOMEM.
int zip_open(struct source **source, struct archive_context *context,
             enum zip_likelihood likelihood);
