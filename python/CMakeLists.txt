# The Python extension. scikit-build-core starts here: see pyproject.toml.
cmake_minimum_required(VERSION 3.22)
project(ringfeed_python LANGUAGES C ASM)

add_subdirectory(.. ringfeed EXCLUDE_FROM_ALL)
include(../cmake/Toolset.cmake)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.SABIModule)

Python_add_library(_native MODULE USE_SABI 3.10 WITH_SOABI
  native/arrow.c native/chunk.c native/daemon.c native/feed.c native/judge.c native/lexer.c
  native/module.c native/output.c native/stream.c native/tokens.c)

# The library is linked in and stays hidden.
target_include_directories(_native PRIVATE ../include ../src)
target_link_libraries(_native PRIVATE $<LINK_ONLY:ringfeed_internal>)
target_link_options(_native PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/native/exports.map)

install(TARGETS _native LIBRARY DESTINATION ringfeed COMPONENT python)
