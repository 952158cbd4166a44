ringfeed_test(base_test base_test.c)
ringfeed_test(json_test json_test.c)
ringfeed_test(cpu_count_test cpu_count_test.c)
target_link_libraries(cpu_count_test PRIVATE test_support)
