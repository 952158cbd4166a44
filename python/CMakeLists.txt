# What a wheel holds: the Python extension, the command and their licences.
# scikit-build-core starts here: see pyproject.toml.
cmake_minimum_required(VERSION 3.22)
project(ringfeed_python LANGUAGES C ASM)

option(RINGFEED_PORTABLE_WHEEL "Link for auditwheel, as scripts/make-wheel does" OFF)

add_subdirectory(.. ringfeed EXCLUDE_FROM_ALL)
include(../cmake/Licenses.cmake)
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

# Installers put the binary itself on the PATH, so no interpreter delays it or takes its signals.
set_target_properties(ringfeed_command PROPERTIES EXCLUDE_FROM_ALL OFF)
install(TARGETS ringfeed_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)

set(copyright ${PROJECT_BINARY_DIR}/copyright)
if(RINGFEED_PORTABLE_WHEEL)
  include(../packaging/wheel/Portable.cmake)
  ringfeed_write_copyright(${copyright} REQUIRED)
else()
  ringfeed_write_copyright(${copyright})
endif()
set(licenses ${SKBUILD_METADATA_DIR}/licenses)
install(FILES ${copyright} DESTINATION ${licenses} COMPONENT python)
ringfeed_install_common_licenses(${copyright} DESTINATION ${licenses}/common-licenses COMPONENT python)
