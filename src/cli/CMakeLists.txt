file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(ringfeed_command ${sources})
target_link_libraries(ringfeed_command PRIVATE ringfeed_internal)
set_target_properties(ringfeed_command PROPERTIES
  OUTPUT_NAME ringfeed RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
