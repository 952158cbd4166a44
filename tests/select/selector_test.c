#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "select/selector.h"

static int set_up(void **state) {
    *state = malloc(sizeof(struct options));
    options_init(*state);
    return 0;
}

static int tear_down(void **state) {
    options_free(*state);
    free(*state);
    return 0;
}

static void set(struct options *options, const char *name, const char *value) {
    struct buffer why = {0};
    assert_int_equal(options_set(options, name, value, &why), 0);
}

static void an_extension_is_a_whole_ending_after_a_dot(void **state) {
    set(*state, "ext", "dart,tar.gz");
    assert_true(filter_wants_member(*state, "a/b.dart"));
    assert_true(filter_wants_member(*state, ".dart"));
    assert_true(filter_wants_member(*state, "a.tar.gz"));
    assert_false(filter_wants_member(*state, "dart"));
    assert_false(filter_wants_member(*state, "a.xdart"));
    assert_false(filter_wants_member(*state, "a.dart/b"));
}

static void a_walk_enters_only_directories_that_a_glob_can_reach(void **state) {
    set(*state, "glob", "packages/*/lib/**/*.dart");
    assert_true(filter_wants_directory(*state, "packages", 1));
    assert_true(filter_wants_directory(*state, "packages/a/lib/src", 4));
    assert_false(filter_wants_directory(*state, "docs", 1));
    assert_false(filter_wants_directory(*state, "packages/a/test", 3));
}

static void globs_and_extensions_leave_archives_to_be_opened(void **state) {
    set(*state, "archives", "yes");
    set(*state, "glob", "lib/*.dart");
    set(*state, "ext", "dart");
    set(*state, "exclude", "old.*");
    assert_true(filter_wants_directory(*state, "cache", 1));
    assert_true(filter_wants_archive(*state, "cache/new.zip", 2));
    assert_false(filter_wants_archive(*state, "cache/old.zip", 2));
}

static void a_member_is_judged_with_the_directories_above_it(void **state) {
    set(*state, "exclude", "build/");
    set(*state, "exclude", "!keep");
    set(*state, "max-depth", "3");
    assert_true(filter_wants_member(*state, "a/b/build"));
    assert_false(filter_wants_member(*state, "a/build/keep"));
    assert_false(filter_wants_member(*state, "a/b/c/d"));
}

static void the_shard_of_a_path_never_changes(void **state) {
    static const struct {
        const char *path;
        uint32_t shard;
    } known[] = {{"a", 816165}, {"lib/main.dart", 37124}, {"\xff\n", 302430}};
    struct options *options = *state;
    options->shard_count = 1000003;
    for (size_t i = 0; i < sizeof(known) / sizeof(*known); i++) {
        options->shard = known[i].shard;
        assert_true(filter_in_shard(options, known[i].path));
        options->shard++;
        assert_false(filter_in_shard(options, known[i].path));
    }
}

static void similar_names_spread_evenly_over_shards(void **state) {
    struct options *options = *state;
    for (options->shard_count = 2; options->shard_count <= 32; options->shard_count *= 2) {
        for (options->shard = 0; options->shard < options->shard_count; options->shard++) {
            int count = 0;
            for (uint32_t i = 0; i < 400 * options->shard_count; i++) {
                char path[32];
                snprintf(path, sizeof(path), "part-%u", 2 * i);
                count += filter_in_shard(options, path);
            }
            assert_in_range(count, 320, 480);
        }
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(an_extension_is_a_whole_ending_after_a_dot),
        TEST(a_walk_enters_only_directories_that_a_glob_can_reach),
        TEST(globs_and_extensions_leave_archives_to_be_opened),
        TEST(a_member_is_judged_with_the_directories_above_it),
        TEST(the_shard_of_a_path_never_changes),
        TEST(similar_names_spread_evenly_over_shards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
