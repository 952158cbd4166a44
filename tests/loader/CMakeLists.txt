ringfeed_test(loader_test loader_test.c)
target_link_libraries(loader_test PRIVATE test_support)
