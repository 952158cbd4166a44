if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  return()
endif()

# For scripts/arm64-count.
add_executable(lex_files ${PROJECT_SOURCE_DIR}/bench/arm64/lex_files.c)
target_link_libraries(lex_files PRIVATE ringfeed_internal)

# For guest-test.
add_executable(cache_first_page cache_first_page.c)

ringfeed_test(arm64_abi_test abi_test.c checked_call.S)
target_include_directories(arm64_abi_test PRIVATE ${PROJECT_SOURCE_DIR}/asm)
# Lazy binding would branch indirectly into the pages on which the test enforces BTI.
target_link_options(arm64_abi_test PRIVATE LINKER:-z,now)

set(object "$<FILTER:$<TARGET_OBJECTS:ringfeed_objects>,INCLUDE,asm/dart/lexer\\.S>")
add_test(NAME arm64_object_declares_bti_and_pac COMMAND ${CMAKE_READELF} --notes ${object})
set_tests_properties(arm64_object_declares_bti_and_pac PROPERTIES
                     PASS_REGULAR_EXPRESSION "AArch64 feature: BTI, PAC")
add_test(NAME arm64_object_needs_no_executable_stack
         COMMAND ${CMAKE_READELF} --wide --section-headers ${object})
set_tests_properties(arm64_object_needs_no_executable_stack PROPERTIES
                     PASS_REGULAR_EXPRESSION "\\.note\\.GNU-stack +PROGBITS[ 0-9a-f]+\n")

include(bti.cmake)
