ringfeed_test(engine_test engine_test.c)
target_link_libraries(engine_test PRIVATE test_support)
