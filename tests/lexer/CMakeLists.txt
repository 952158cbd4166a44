ringfeed_test(test_lexer_rules test_rules.c tokens.c)
ringfeed_test(test_lexer_variants test_variants.c tokens.c)
ringfeed_test(test_lexer_limits test_limits.c tokens.c)
ringfeed_test(test_lexer_language_rules test_language_rules.c examples.c tokens.c)
ringfeed_test(test_lexer_bad_input test_bad_input.c examples.c tokens.c)
ringfeed_test(test_lexer_spellings test_spellings.c tokens.c)
ringfeed_test(test_lexer_languages test_languages.c tokens.c)
ringfeed_fuzzer(fuzz_lexer fuzz_lexer.c tokens.c)
if(RINGFEED_FUZZ)
  # The comparison's own branches would guide the fuzzer nowhere, and tracing them is slow.
  set_source_files_properties(tokens.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()

if(RINGFEED_SANITIZE)
  target_compile_definitions(test_lexer_limits PRIVATE SANITIZED)
endif()
# Sanitized or unoptimized, the full size would take minutes. The optimized builds test it.
if(RINGFEED_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL "Debug")
  target_compile_definitions(test_lexer_limits PRIVATE HUGE_MEGABYTES=2)
else()
  target_compile_definitions(test_lexer_limits PRIVATE HUGE_MEGABYTES=100)
endif()

# Slow builds take one in THINNING of the sweeps over the languages other than Dart, and shorter
# huge inputs. It is a prime, so that a sweep does not fall in step with a list.
if(RINGFEED_SANITIZE OR CMAKE_BUILD_TYPE STREQUAL "Debug" OR CMAKE_CROSSCOMPILING)
  set(thinning 23)
else()
  set(thinning 1)
endif()
foreach(test IN ITEMS test_lexer_variants test_lexer_limits)
  target_compile_definitions(${test} PRIVATE THINNING=${thinning})
endforeach()
