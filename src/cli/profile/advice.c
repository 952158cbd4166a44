// A remedy must work for the source that was profiled: a daemon holds only plain trees, and a pack
// is no advice to someone who has one.

#include <string.h>

#include "cli/profile/report.h"

// Below this fraction in the page cache, the disk is taken to be what reading waits for.
#define MOSTLY_CACHED 0.8

#define GIT_ADVICE \
    "Getting the files from git costs most: `ringfeed pack --git` pays for that only once."

static bool can_be_watched(const struct profile *profile) {
    return profile->source == SOURCE_TREES && !profile->threads.unpacked_forms;
}

static const char *advise_on_loading(const struct profile *profile) {
    unsigned forms = profile->threads.unpacked_forms;
    bool is_listing =
        profile->stages[STAGE_LIST].share > profile_share(profile, STAGE_LIST, STAGE_STAT) / 2;
    bool only_archives = forms && profile->stages[STAGE_OPEN].time.files == 0;
    if (profile->source == SOURCE_REVISION) {
        return GIT_ADVICE;
    }
    if (profile->source == SOURCE_PIPE) {
        return "Reading the pipe costs most: speed up the program that writes it, or name a file.";
    }
    if (profile->cached >= 0 && profile->cached < MOSTLY_CACHED) {
        return only_archives && forms != UNPACKED_TAR
                   ? "The disk costs most, and these bytes are "
                     "already compressed: use a faster disk."
                   : "The disk costs most: `ringfeed pack` turns "
                     "this into fewer bytes, read in order.";
    }
    if (is_listing && profile->source <= SOURCE_LINKED_TREES) {
        return "Listing costs most: leave directories out with --exclude, or use --files-from.";
    }
    if (only_archives) {
        return "Reading the archive costs most: there is no call for each file left to save.";
    }
    return can_be_watched(profile)
               ? "Loading costs most: `ringfeed serve --watch` pays for each file only once."
               : "Loading costs most: `ringfeed pack` makes one file of these, to read in order.";
}

static const char *advise_on_decoding(const struct profile *profile) {
    unsigned forms = profile->threads.unpacked_forms;
    if (profile->source == SOURCE_REVISION) {
        return GIT_ADVICE;
    }
    if (forms & UNPACKED_STREAM) {
        return "Decoding costs most, on one core for each archive: a file from `ringfeed pack`, "
               "given by name, decodes on all.";
    }
    if (forms & UNPACKED_MEMBERS) {
        return "Decoding costs most: a file from `ringfeed pack` decodes faster, and a plain tar "
               "needs none.";
    }
    if (forms & UNPACKED_PACK) {
        return "Decoding costs most: add cores, or use a plain tar, which needs none.";
    }
    return forms ? "Finding the members of the tar costs most: nothing in it is compressed."
                 : advise_on_loading(profile);
}

static const char *advise_on_lexing(const struct profile *profile) {
    if (strcmp(profile->lexer, "c") == 0) {
        return "Lexing costs most, on the portable lexer: AVX2 or NEON would be faster.";
    }
    return can_be_watched(profile)
               ? "Lexing costs most: add cores, or lex only what changed, with `ringfeed serve "
                 "--watch` and `lex --since`."
               : "Lexing costs most: add cores, or share the files among machines with --shard.";
}

static const char *advise_on_columns(const struct profile *profile) {
    return can_be_watched(profile)
               ? "Columns cost most: ask for fewer with --columns, or have `ringfeed serve "
                 "--watch` cache them."
               : "Columns cost most: ask for fewer with --columns, or add cores.";
}

static const char *advise_on_duplicates(const struct profile *profile) {
    return profile->stages[STAGE_MINHASH].time.wall_ns > 0
               ? "Sketches and duplicates cost most: only `--dedup near` and the column minhash "
                 "need sketches."
               : "Finding duplicates costs most, and one core does it at a time.";
}

static const char *advise_on_output(const struct profile *profile) {
    return profile->stages[STAGE_COMPRESS].share >
                   profile_share(profile, STAGE_JSON, STAGE_WRITE) / 2
               ? "Compressing costs most: add cores, or ask for fewer bytes with --columns."
               : "Writing the rows costs most: ask for fewer bytes with --columns.";
}

const char *profile_advice(const struct profile *profile) {
    if (profile->files == 0) {
        return profile->only_dart && profile->failed == 0
                   ? "No file was read. Without --language, --all or --ext, only *.dart files are."
                   : "No file was read.";
    }
    if (profile->files == 1) {
        return "Only one file was read, which takes one core. Profile more, to get advice.";
    }
    const struct {
        double share;
        const char *(*advise)(const struct profile *profile);
    } costs[] = {
        {profile_share(profile, STAGE_LEX, STAGE_ALPHANUMERIC) + profile->stages[STAGE_TABLE].share,
         profile->is_ingest ? advise_on_columns : advise_on_lexing},
        {profile->stages[STAGE_DECODE].share, advise_on_decoding},
        {profile_share(profile, STAGE_LIST, STAGE_STAT), advise_on_loading},
        {profile->stages[STAGE_MINHASH].share + profile->stages[STAGE_DEDUP].share,
         advise_on_duplicates},
        {profile_share(profile, STAGE_JSON, STAGE_WRITE), advise_on_output},
    };
    size_t most = 0;
    for (size_t i = 1; i < sizeof(costs) / sizeof(*costs); i++) {
        most = costs[i].share > costs[most].share ? i : most;
    }
    return costs[most].advise(profile);
}
