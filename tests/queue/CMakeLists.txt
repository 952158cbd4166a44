ringfeed_test(queue_test queue_test.c)
target_link_libraries(queue_test PRIVATE test_support)
