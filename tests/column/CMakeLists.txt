foreach(name IN ITEMS kernels_test view_test)
  ringfeed_test(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE test_support)
endforeach()
