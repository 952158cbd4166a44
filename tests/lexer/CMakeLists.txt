ringfeed_test(test_lexer_rules test_rules.c tokens.c)
ringfeed_test(test_lexer_variants test_variants.c tokens.c)
ringfeed_test(test_lexer_limits test_limits.c tokens.c)
ringfeed_fuzzer(fuzz_lexer fuzz_lexer.c tokens.c)

# Under a sanitizer or an emulator the full size would take minutes, and show nothing more.
if(RINGFEED_SANITIZE OR CMAKE_CROSSCOMPILING OR CMAKE_BUILD_TYPE STREQUAL "Debug")
  target_compile_definitions(test_lexer_limits PRIVATE HUGE_MEGABYTES=2)
else()
  target_compile_definitions(test_lexer_limits PRIVATE HUGE_MEGABYTES=100)
endif()
