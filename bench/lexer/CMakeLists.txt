find_package(benchmark REQUIRED)
find_program(RE2C re2c REQUIRED)
find_program(PEER_COMPILER gcc REQUIRED)
set(RINGFEED_BENCH_TRAINING ${PROJECT_SOURCE_DIR}/examples/dart CACHE PATH
    "The Dart sources whose profile optimizes the re2c lexer")

add_library(lexer_peers STATIC automaton.c automaton_build.c corpus.c peer.c)
target_link_libraries(lexer_peers PUBLIC ringfeed_internal)

add_executable(re2c_rules re2c_rules.c)
target_link_libraries(re2c_rules PRIVATE lexer_peers)
add_custom_command(OUTPUT rules.re COMMAND re2c_rules > rules.re.new
  COMMAND ${CMAKE_COMMAND} -E copy_if_different rules.re.new rules.re DEPENDS re2c_rules)
add_custom_command(OUTPUT dart.c
  COMMAND ${RE2C} --bit-vectors -Wundefined-control-flow -Werror -I . -o dart.c
          ${CMAKE_CURRENT_SOURCE_DIR}/dart.re
  DEPENDS dart.re rules.re)

# Compiled twice to the same name, which is how GCC finds the profile of the first for the second.
set(compile ${PEER_COMPILER} -O3 -march=native -fPIE -I${CMAKE_CURRENT_SOURCE_DIR}
    -I${PROJECT_SOURCE_DIR}/include -c dart.c -o dart.o)
add_library(re2c_train STATIC re2c_train.c)
target_link_libraries(re2c_train PRIVATE lexer_peers)
add_custom_command(OUTPUT dart.o
  COMMAND ${CMAKE_COMMAND} -E rm -f dart.gcda
  COMMAND ${compile} -fprofile-generate
  COMMAND ${PEER_COMPILER} -fprofile-generate -o train dart.o $<TARGET_FILE:re2c_train>
          $<TARGET_FILE:lexer_peers> $<TARGET_FILE:ringfeed_internal>
  COMMAND ./train ${RINGFEED_BENCH_TRAINING}
  COMMAND ${compile} -fprofile-use -Werror=missing-profile
  DEPENDS dart.c re2c_train lexer_peers
  COMMENT "Optimizing the re2c lexer with a profile of ${RINGFEED_BENCH_TRAINING}"
  VERBATIM)

add_executable(lexer_bench lexer_bench.cc dart.o)
target_link_libraries(lexer_bench PRIVATE lexer_peers benchmark::benchmark)
