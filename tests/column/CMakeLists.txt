foreach(name IN ITEMS kernels_test view_test)
  ringfeed_test(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE test_support)
endforeach()

ringfeed_test(column_cache_test cache_test.c)
target_link_libraries(column_cache_test PRIVATE test_support)
