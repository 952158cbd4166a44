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

static enum selection choose(const struct options *options, struct selector_candidate candidate) {
    struct selector *selector = selector_new(options);
    assert_non_null(selector);
    enum selection selection = selector_choose(selector, &candidate);
    selector_free(selector);
    return selection;
}

static enum selection choose_in_walk(const struct options *options, const char *path,
                                     enum candidate_type type, unsigned depth) {
    return choose(options, (struct selector_candidate){.path = path, .type = type, .depth = depth});
}

// The selector as a filter: each of these asks it one question that has a yes or a no.
static bool filter_wants_member(const struct options *options, const char *path) {
    return choose_in_walk(options, path, CANDIDATE_OTHER, 0) == SELECT_READ;
}

static bool filter_wants_directory(const struct options *options, const char *path,
                                   unsigned depth) {
    return choose_in_walk(options, path, CANDIDATE_DIRECTORY, depth) == SELECT_DESCEND;
}

static bool filter_wants_archive(const struct options *options, const char *path, unsigned depth) {
    return choose_in_walk(options, path, CANDIDATE_FILE, depth) == SELECT_ARCHIVE;
}

static bool filter_in_shard(const struct options *options, const char *path) {
    struct selector *selector = selector_new(options);
    bool in_shard = selector_in_shard(selector, path);
    selector_free(selector);
    assert_int_equal(choose_in_walk(options, path, CANDIDATE_FILE, 1) == SELECT_READ, in_shard);
    return in_shard;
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

static void only_a_file_on_disk_is_opened_as_an_archive(void **state) {
    assert_int_equal(choose_in_walk(*state, "a/b.zip", CANDIDATE_FILE, 2), SELECT_READ);
    set(*state, "archives", "yes");
    assert_int_equal(choose_in_walk(*state, "a/b.ZIP", CANDIDATE_FILE, 2), SELECT_ARCHIVE_OR_READ);
    assert_int_equal(choose_in_walk(*state, "a/b.zip", CANDIDATE_FILE, 0), SELECT_ARCHIVE_OR_READ);
    assert_int_equal(choose_in_walk(*state, "a/b.zip", CANDIDATE_OTHER, 2), SELECT_READ);
    assert_int_equal(choose_in_walk(*state, "a/b.zip", CANDIDATE_DIRECTORY, 2), SELECT_DESCEND);
    assert_int_equal(choose_in_walk(*state, "a/.zip", CANDIDATE_FILE, 2), SELECT_READ);
}

static void an_archive_is_passed_over_only_if_the_flag_would_have_opened_it(void **state) {
    set(*state, "ext", "dart,tgz");
    set(*state, "exclude", "old.*");
    struct selector *selector = selector_new(*state);
    const struct selector_candidate uncounted[] = {
        {.path = "wanted.tgz", .type = CANDIDATE_FILE},
        {.path = "old.zip", .type = CANDIDATE_FILE},
        {.path = "link.zip", .type = CANDIDATE_OTHER},
        {.path = "notes.txt", .type = CANDIDATE_FILE},
    };
    for (size_t i = 0; i < sizeof(uncounted) / sizeof(*uncounted); i++) {
        selector_choose(selector, &uncounted[i]);
        assert_int_equal(selector_archives_passed_over(selector), 0);
    }
    struct selector_candidate counted = {.path = "new.zip", .type = CANDIDATE_FILE};
    assert_int_equal(selector_choose(selector, &counted), SELECT_NOTHING);
    assert_int_equal(selector_archives_passed_over(selector), 1);
    selector_free(selector);
}

static void a_name_of_unknown_type_is_wanted_if_either_type_would_be(void **state) {
    set(*state, "glob", "lib/*.dart");
    assert_int_equal(choose_in_walk(*state, "lib", CANDIDATE_UNKNOWN, 1), SELECT_DESCEND);
    assert_int_equal(choose_in_walk(*state, "lib/a.dart", CANDIDATE_UNKNOWN, 2), SELECT_READ);
    assert_int_equal(choose_in_walk(*state, "docs", CANDIDATE_UNKNOWN, 1), SELECT_NOTHING);
}

static void ignore_rules_apply_to_a_walk_and_not_to_a_list(void **state) {
    set(*state, "gitignore", "yes");
    assert_int_equal(choose_in_walk(*state, "a/.git", CANDIDATE_FILE, 2), SELECT_NOTHING);
    assert_int_equal(choose_in_walk(*state, "a/.git", CANDIDATE_FILE, 0), SELECT_READ);
}

static void a_shard_takes_every_directory_and_what_is_shared_out_otherwise(void **state) {
    set(*state, "shard", "0/1000003");
    struct selector_candidate member = {.path = "a", .type = CANDIDATE_OTHER};
    assert_int_equal(choose(*state, member), SELECT_NOTHING);
    member.any_shard = true;
    assert_int_equal(choose(*state, member), SELECT_READ);
    assert_int_equal(choose_in_walk(*state, "a", CANDIDATE_DIRECTORY, 1), SELECT_DESCEND);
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
        TEST(only_a_file_on_disk_is_opened_as_an_archive),
        TEST(an_archive_is_passed_over_only_if_the_flag_would_have_opened_it),
        TEST(a_name_of_unknown_type_is_wanted_if_either_type_would_be),
        TEST(ignore_rules_apply_to_a_walk_and_not_to_a_list),
        TEST(a_shard_takes_every_directory_and_what_is_shared_out_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
