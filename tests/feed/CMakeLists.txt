ringfeed_test(batch_pool_test batch_pool_test.c)
ringfeed_test(feed_test feed_test.c)
target_link_libraries(feed_test PRIVATE test_support)
ringfeed_test(feed_event_loop_test event_loop_test.c)
target_link_libraries(feed_event_loop_test PRIVATE test_support)
ringfeed_test(feed_columns_test feed_columns_test.c)
target_link_libraries(feed_columns_test PRIVATE test_support)

# tests/cli runs it, embedded and through a daemon.
add_executable(count_lines ${PROJECT_SOURCE_DIR}/examples/count_lines.c)
target_link_libraries(count_lines PRIVATE ringfeed_internal)
set_target_properties(count_lines PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
