pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# ringfeed_test(NAME SOURCE...): a cmocka program. It exits 77 when it cannot run here.
function(ringfeed_test name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE ringfeed_internal PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

add_custom_target(ringfeed_fuzzers)

# ringfeed_fuzzer(NAME SOURCE...): a libFuzzer program, built as fuzz/NAME under RINGFEED_FUZZ.
function(ringfeed_fuzzer name)
  if(RINGFEED_FUZZ)
    add_executable(${name} ${ARGN})
    target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(${name} PRIVATE ringfeed_internal)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzz)
    add_dependencies(ringfeed_fuzzers ${name})
  endif()
endfunction()
