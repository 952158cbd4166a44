#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "cli/profile/report.h"

// A run of 100 ns on two cores, over 1,000 cached bytes.
static struct profile run_of(struct stopwatch *threads) {
    return (struct profile){.host.cores = 2,
                            .threads = {threads},
                            .lexer = "avx2",
                            .files = 10,
                            .wall_ns = 100,
                            .stored_bytes = 1000};
}

static void on_busy_cores_a_share_is_processor_time(void **state) {
    (void)state;
    struct stopwatch lexer = {.stages[STAGE_LEX].wall_ns = 100};
    struct stopwatch loader = {.next = &lexer,
                               .stages = {[STAGE_OPEN].wall_ns = 50, [STAGE_LEX].wall_ns = 50}};
    struct profile profile = run_of(&loader);
    profile_analyse(&profile);
    assert_float_equal(profile.stages[STAGE_OPEN].share, 0.25, 1e-6);
    assert_float_equal(profile_best_speedup(profile.stages[STAGE_LEX].share), 4, 1e-6);
    assert_float_equal(profile.cached, 1, 1e-6);
    assert_non_null(strstr(profile_advice(&profile), "Lexing"));
}

static void unused_cores_are_blamed_on_the_work_and_not_on_the_waiting(void **state) {
    (void)state;
    struct stopwatch lexer = {
        .stages = {
            [STAGE_LEX].wall_ns = 25, [STAGE_QUEUE_WAIT] = {.wall_ns = 75, .off_cpu_ns = 75}}};
    struct stopwatch loader = {.next = &lexer,
                               .stages[STAGE_READ] = {.wall_ns = 100, .off_cpu_ns = 75}};
    struct profile profile = run_of(&loader);
    profile.disk_bytes = 1200;
    profile_analyse(&profile);
    assert_float_equal(profile.stages[STAGE_READ].share, (25 + 120) / 200.0, 1e-6);
    assert_float_equal(profile.stages[STAGE_QUEUE_WAIT].share, 0, 1e-6);
    assert_float_equal(profile.cached, 0, 1e-6);
    assert_non_null(strstr(profile_advice(&profile), "disk"));
}

static void the_advice_names_the_largest_stage(void **state) {
    (void)state;
    const char *const words[STAGE_COUNT] = {
        [STAGE_LIST] = "Listing", [STAGE_OPEN] = "--watch", [STAGE_DECODE] = "Decoding"};
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct stopwatch thread = {.stages[STAGE_LEX].wall_ns = 10};
        thread.stages[stage].wall_ns += 90;
        struct profile profile = run_of(&thread);
        profile.threads.unpacked_forms = stage == STAGE_DECODE ? UNPACKED_PACK : 0;
        profile_analyse(&profile);
        assert_true(!words[stage] || strstr(profile_advice(&profile), words[stage]));
    }
}

static const char *advice_for(enum profile_source source, unsigned forms, enum stage largest,
                              bool is_cold) {
    struct stopwatch thread = {0};
    thread.stages[largest].wall_ns = 100;
    thread.stages[STAGE_OPEN].files = source == SOURCE_TREES; // Beside any archives.
    struct profile profile = run_of(&thread);
    profile.source = source;
    profile.threads.unpacked_forms = forms;
    profile.is_ingest = largest > STAGE_LEX;
    profile.disk_bytes = is_cold ? profile.stored_bytes : 0;
    profile_analyse(&profile);
    return profile_advice(&profile);
}

static void the_advice_fits_each_kind_of_source_whatever_costs_most(void **state) {
    (void)state;
    static const struct {
        enum profile_source source;
        unsigned forms;
        const char *if_reading, *if_decoding;
        const char *never[3];
    } kinds[] = {
        {SOURCE_TREES, 0, "--watch", "--watch", {"git", "Decoding", "pipe"}},
        {SOURCE_TREES, UNPACKED_STREAM, "pack", "one core", {"--watch", "--since", "git"}},
        {SOURCE_LINKED_TREES, 0, "pack", "pack", {"--watch", "--since", "Decoding"}},
        {SOURCE_LIST, 0, "pack", "pack", {"--watch", "--since", "--files-from"}},
        {SOURCE_REVISION, 0, "pack --git", "pack --git", {"--watch", "--since", "--files-from"}},
        {SOURCE_PIPE, UNPACKED_STREAM, "pipe", "by name", {"--watch", "--since", "--exclude"}},
        {SOURCE_FILES, 0, "pack", "pack", {"--watch", "--since", "--exclude"}},
        {SOURCE_FILES, UNPACKED_TAR, "archive", "members", {"--watch", "--exclude", "plain tar"}},
        {SOURCE_FILES, UNPACKED_PACK, "archive", "plain tar", {"--watch", "--exclude", "pack"}},
        {SOURCE_FILES, UNPACKED_MEMBERS, "archive", "faster", {"--watch", "--exclude", "git"}},
        {SOURCE_FILES, UNPACKED_STREAM, "archive", "one core", {"--watch", "--exclude", "git"}},
    };
    for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
        enum profile_source source = kinds[i].source;
        unsigned forms = kinds[i].forms;
        assert_non_null(strstr(advice_for(source, forms, STAGE_READ, false), kinds[i].if_reading));
        assert_non_null(
            strstr(advice_for(source, forms, STAGE_DECODE, false), kinds[i].if_decoding));
        for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
            for (size_t word = 0; word < 3; word++) {
                assert_null(strstr(advice_for(source, forms, stage, false), kinds[i].never[word]));
                assert_null(strstr(advice_for(source, forms, stage, true), kinds[i].never[word]));
            }
        }
    }
}

static void the_advice_covers_the_stages_of_ingest(void **state) {
    (void)state;
    assert_non_null(strstr(advice_for(SOURCE_TREES, 0, STAGE_SHA256, false), "--columns"));
    assert_non_null(strstr(advice_for(SOURCE_TREES, 0, STAGE_MINHASH, false), "--dedup near"));
    assert_non_null(strstr(advice_for(SOURCE_TREES, 0, STAGE_DEDUP, false), "duplicates"));
    assert_non_null(strstr(advice_for(SOURCE_TREES, 0, STAGE_COMPRESS, false), "Compressing"));
    assert_non_null(strstr(advice_for(SOURCE_TREES, 0, STAGE_WRITE, false), "Writing"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_busy_cores_a_share_is_processor_time),
        cmocka_unit_test(unused_cores_are_blamed_on_the_work_and_not_on_the_waiting),
        cmocka_unit_test(the_advice_names_the_largest_stage),
        cmocka_unit_test(the_advice_fits_each_kind_of_source_whatever_costs_most),
        cmocka_unit_test(the_advice_covers_the_stages_of_ingest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
