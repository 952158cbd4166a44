ringfeed_test(base_test base_test.c)
ringfeed_test(json_test json_test.c)
ringfeed_test(processor_test processor_test.c)
target_link_libraries(processor_test PRIVATE test_support)
