ringfeed_test(walk_test walk_test.c)
target_link_libraries(walk_test PRIVATE test_support)
