ringfeed_test(base_test base_test.c)
ringfeed_test(json_test json_test.c)
ringfeed_test(cgroup_test cgroup_test.c)
target_link_libraries(cgroup_test PRIVATE test_support)
