ringfeed_test(stopwatch_test stopwatch_test.c)
ringfeed_test(profile_analysis_test profile_analysis_test.c
              ${PROJECT_SOURCE_DIR}/src/cli/profile/analysis.c)

# test_lab.py runs the strategies, which need none of what the other benchmarks do.
if(NOT RINGFEED_BENCH AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(${PROJECT_SOURCE_DIR}/bench/lab strategies)
endif()
