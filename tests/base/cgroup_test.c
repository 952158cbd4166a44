// Limits, from files laid out as the kernel's are.

#include <string.h>

#include "base/machine/cgroup.h"
#include "support/support.h"

static void put(const char *path, const char *text) {
    scratch_write(path, text, strlen(text));
}

static uint64_t quota(const char *membership) {
    put("membership", membership);
    return cgroup_processor_limit("membership", "root");
}

static void the_least_quota_on_the_way_up_counts_rounded_up(void **state) {
    (void)state;
    put("root/a/cpu.max", "250000 100000\n");
    put("root/a/b/cpu.max", "800000 100000\n");
    put("root/a/b/c/cpu.max", "max 100000\n");
    put("root/small/cpu.max", "1000 100000\n");
    put("cpu.max", "100000 100000\n");
    assert_int_equal(quota("0::/a/b/c\n"), 3);
    assert_int_equal(quota("0::/small\n"), 1);
    assert_int_equal(quota("0::/\n"), UINT64_MAX);
}

static void a_container_whose_group_is_the_root_has_that_quota(void **state) {
    (void)state;
    put("root/cpu.max", "400000 100000\n");
    assert_int_equal(quota("0::/\n"), 4);
    assert_int_equal(quota("0::/not/mounted/here\n"), 4);
}

static void version_1_goes_by_the_cpu_controller_alone(void **state) {
    (void)state;
    put("root/cpu/cpu.cfs_quota_us", "-1\n");
    put("root/cpu/cpu.cfs_period_us", "100000\n");
    put("root/cpu/job/cpu.cfs_quota_us", "300000\n");
    put("root/cpu/job/cpu.cfs_period_us", "50000\n");
    assert_int_equal(quota("3:cpuset:/\n2:cpu,cpuacct:/job\n0::/\n"), 6);
    assert_int_equal(quota("3:cpuset:/job\n2:cpuacct,cpu:/\n"), UINT64_MAX);
}

static void files_that_are_missing_or_odd_set_no_limit(void **state) {
    (void)state;
    assert_int_equal(cgroup_processor_limit("absent", "root"), UINT64_MAX);
    put("root/cpu.max", "100000 0\n");
    assert_int_equal(quota("odd\n\n0::/\n"), UINT64_MAX);
}

static void the_least_memory_on_the_way_up_counts_in_either_version(void **state) {
    (void)state;
    put("root/a/memory.max", "1000\n");
    put("root/a/b/memory.max", "max\n");
    put("root/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("root/memory/job/memory.limit_in_bytes", "2000\n");
    put("membership", "0::/a/b\n");
    assert_int_equal(cgroup_memory_limit("membership", "root"), 1000);
    put("membership", "4:cpu:/\n3:memory:/job/step\n0::/a\n");
    assert_int_equal(cgroup_memory_limit("membership", "root"), 2000);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_least_quota_on_the_way_up_counts_rounded_up),
        TEST(a_container_whose_group_is_the_root_has_that_quota),
        TEST(version_1_goes_by_the_cpu_controller_alone),
        TEST(files_that_are_missing_or_odd_set_no_limit),
        TEST(the_least_memory_on_the_way_up_counts_in_either_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
