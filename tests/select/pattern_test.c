#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/buffer.h"
#include "select/pattern.h"

static bool matches(const char *text, const char *path) {
    struct pattern pattern = pattern_parse(text, strlen(text));
    return pattern_matches(&pattern, path, strlen(path), false);
}

static void a_pattern_without_a_slash_matches_the_last_name(void **state) {
    (void)state;
    assert_true(matches("*.c", "a/b/.c"));
    assert_true(matches("b?", "a/bc"));
    assert_false(matches("a*", "a/b"));
    assert_false(matches("/b", "a/b"));
    assert_false(matches("b/c", "a/b/c"));
    assert_false(matches("b/", "a/b"));
}

static void two_stars_cross_directories_only_as_a_whole_name(void **state) {
    (void)state;
    assert_true(matches("a/**/b", "a/b"));
    assert_true(matches("a/***/b", "a/x/y/b"));
    assert_true(matches("a/**", "a/x/y"));
    assert_false(matches("a/**", "a"));
    assert_false(matches("a/**b", "a/x/b"));
    assert_false(matches("a/x**/b", "a/x/y/b"));
    assert_true(matches("a/**\\/b", "a/x/y/b"));
    assert_false(matches("a/**\\/b", "a/b"));
}

static void sets_follow_git(void **state) {
    (void)state;
    assert_true(matches("[]]", "]"));
    assert_true(matches("[!]]", "a"));
    assert_true(matches("[^a-c]", "d"));
    assert_true(matches("[a-]", "-"));
    assert_true(matches("[a-c-e]", "-"));
    assert_false(matches("[a-c-e]", "d"));
    assert_true(matches("[\\]-a]", "^"));
    assert_true(matches("[[:digit:][:upper:]]", "Q"));
    assert_true(matches("[[:x]", ":"));
    assert_false(matches("/a[!x]b", "a/b"));
}

static void a_malformed_pattern_matches_nothing(void **state) {
    (void)state;
    assert_false(matches("[a", "[a"));
    assert_false(matches("[!", "a"));
    assert_false(matches("[a[:nothing:]]", "a"));
    assert_false(matches("a\\", "a\\"));
    assert_false(matches("!", "a"));
    assert_false(matches("/", "a"));
}

static void repeat(struct buffer *out, const char *text, int count, const char *end) {
    for (int i = 0; i < count; i++) {
        buffer_append_text(out, text);
    }
    buffer_append_text(out, end);
}

// A matcher that tries every split would not finish these.
static void many_stars_do_not_take_exponential_time(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"*a", "a"}, {"**/a/", "a/"}, {"**/*a*a*/", "aaaa/"}};
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
        struct buffer glob = {0};
        struct buffer path = {0};
        repeat(&glob, cases[i][0], 100, "b*");
        repeat(&path, cases[i][1], 1000, "c");
        assert_false(matches(glob.data, path.data));
        path.data[path.size - 1] = 'b';
        assert_true(matches(glob.data, path.data));
        buffer_free(&glob);
        buffer_free(&path);
    }
}

enum {
    MAX_NAMES = 5,
};

struct names {
    const char *items[MAX_NAMES];
    int count;
    struct buffer joined;
};

static void pick_names(struct names *names, const char *const *choices, int count, unsigned *seed) {
    *names = (struct names){.count = 1 + rand_r(seed) % MAX_NAMES};
    for (int i = 0; i < names->count; i++) {
        names->items[i] = choices[rand_r(seed) % count];
        buffer_printf(&names->joined, "/%s", names->items[i]);
    }
}

// The definition, name by name, trying every split.
static bool defined_match(const struct names *glob, int g, const struct names *path, int p) {
    if (g == glob->count || p == path->count) {
        return g == glob->count && p == path->count;
    }
    if (strcmp(glob->items[g], "**") == 0) {
        return g + 1 == glob->count || defined_match(glob, g + 1, path, p) ||
               defined_match(glob, g, path, p + 1);
    }
    return fnmatch(glob->items[g], path->items[p], 0) == 0 &&
           defined_match(glob, g + 1, path, p + 1);
}

static void random_patterns_match_as_defined_and_prune_no_match(void **state) {
    (void)state;
    static const char *const globs[] = {"**", "**",   "*", "a",     "a*",
                                        "*b", "*a*b", "?", "[!a]*", "a**"};
    static const char *const files[] = {"a", "b", "ab", "aab", "abab", "ba"};
    unsigned seed = 1;
    int found = 0;
    for (int round = 0; round < 100000; round++) {
        struct names glob;
        struct names names;
        pick_names(&glob, globs, sizeof(globs) / sizeof(*globs), &seed);
        pick_names(&names, files, sizeof(files) / sizeof(*files), &seed);
        const char *path = names.joined.data + 1;
        bool expected = defined_match(&glob, 0, &names, 0);
        if (matches(glob.joined.data, path) != expected) {
            fail_msg("%s against %s should give %d", glob.joined.data, path, expected);
        }
        struct pattern pattern = pattern_parse(glob.joined.data, glob.joined.size);
        for (const char *at = path; expected && (at = strchr(at, '/')); at++) {
            assert_true(pattern_may_match_below(&pattern, path, at - path));
        }
        found += expected;
        buffer_free(&glob.joined);
        buffer_free(&names.joined);
    }
    assert_in_range(found, 5000, 95000);
}

static void all_parents_at_once_match_as_each_does_alone(void **state) {
    (void)state;
    static const char *const globs[] = {"**", "**", "*",     "a",   "a*",
                                        "*b", "?",  "[!a]*", "a**", "**\\"};
    static const char *const files[] = {"a", "b", "ab", "aab", "ba", ""};
    unsigned seed = 1;
    int found = 0;
    for (int round = 0; round < 100000; round++) {
        struct names glob;
        struct names names;
        pick_names(&glob, globs, sizeof(globs) / sizeof(*globs), &seed);
        pick_names(&names, files, sizeof(files) / sizeof(*files), &seed);
        // Without its first slash, a glob of one name is not anchored.
        struct pattern pattern =
            pattern_parse(glob.joined.data + round % 2, glob.joined.size - round % 2);
        const char *path = names.joined.data + 1;
        size_t size = names.joined.size - 1;
        uint8_t marks[16] = {0};
        bool any = pattern_match_parents(&pattern, path, size, marks);
        bool expected_any = false;
        for (size_t at = 0; at < size; at++) {
            bool expected = path[at] == '/' && pattern_matches(&pattern, path, at, true);
            if ((marks[at / 8] >> at % 8 & 1) != expected) {
                fail_msg("%s against %.*s should give %d", pattern.glob, (int)at, path, expected);
            }
            expected_any |= expected;
        }
        assert_true(any == expected_any &&
                    any == pattern_match_parents(&pattern, path, size, NULL));
        found += any;
        buffer_free(&glob.joined);
        buffer_free(&names.joined);
    }
    assert_in_range(found, 5000, 95000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pattern_without_a_slash_matches_the_last_name),
        cmocka_unit_test(two_stars_cross_directories_only_as_a_whole_name),
        cmocka_unit_test(sets_follow_git),
        cmocka_unit_test(a_malformed_pattern_matches_nothing),
        cmocka_unit_test(many_stars_do_not_take_exponential_time),
        cmocka_unit_test(random_patterns_match_as_defined_and_prune_no_match),
        cmocka_unit_test(all_parents_at_once_match_as_each_does_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
