cmake_minimum_required(VERSION 3.22)
project(ringfeed VERSION 0.1.0 LANGUAGES C ASM
        DESCRIPTION "Turns trees of source code into datasets, counts and tokens")

option(RINGFEED_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(RINGFEED_BENCH "Build the benchmarks" OFF)
option(RINGFEED_LAB "Build what scripts/experiment runs, as the tests and benchmarks do" OFF)
option(RINGFEED_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
option(RINGFEED_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(RINGFEED_STATIC_DEPENDENCIES "Link the command with static libraries, to start faster" ON)
option(RINGFEED_WERROR "Treat warnings as errors" OFF)
set(RINGFEED_SANITIZE "" CACHE STRING "A value for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Toolset.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Each directory of src/ adds its sources to ringfeed_objects and its libraries to
# ringfeed_dependencies.
add_library(ringfeed_dependencies INTERFACE)
target_link_libraries(ringfeed_dependencies INTERFACE Threads::Threads)

add_library(ringfeed_objects OBJECT)
set_target_properties(ringfeed_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
# The shared library exports only rf_*, so no call inside it can be redirected.
target_compile_options(ringfeed_objects PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
target_include_directories(ringfeed_objects PUBLIC include src)
target_compile_definitions(ringfeed_objects PRIVATE RINGFEED_VERSION="${PROJECT_VERSION}")
target_link_libraries(ringfeed_objects PUBLIC ringfeed_dependencies)

# The whole library with its internals, for the command, the tests and the benchmarks.
add_library(ringfeed_internal STATIC)
target_link_libraries(ringfeed_internal PUBLIC ringfeed_objects)

ringfeed_add_subdirectories(src)
include(cmake/Library.cmake)
include(cmake/Startup.cmake)

if(RINGFEED_INSTALL)
  include(cmake/Install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Package.cmake)
endif()
if(RINGFEED_TESTS)
  enable_testing()
  include(cmake/Testing.cmake)
  ringfeed_add_subdirectories(tests)
endif()
if(RINGFEED_BENCH)
  enable_language(CXX)
  ringfeed_add_subdirectories(bench)
elseif(RINGFEED_LAB OR (RINGFEED_TESTS AND NOT CMAKE_CROSSCOMPILING))
  add_subdirectory(bench/lab)
endif()
