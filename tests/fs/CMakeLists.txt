ringfeed_test(fs_test fs_test.c)
target_link_libraries(fs_test PRIVATE test_support)
