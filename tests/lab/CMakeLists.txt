ringfeed_test(stopwatch_test stopwatch_test.c)
ringfeed_test(profile_analysis_test profile_analysis_test.c
              ${PROJECT_SOURCE_DIR}/src/cli/profile/advice.c
              ${PROJECT_SOURCE_DIR}/src/cli/profile/analysis.c)
