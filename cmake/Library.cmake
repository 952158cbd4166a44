# libringfeed.so, which other projects know as ringfeed::ringfeed. There is no static library:
# it would put the internal names, which have no prefix, among its user's.

set(version_map ${PROJECT_SOURCE_DIR}/packaging/abi/libringfeed.map)

add_library(ringfeed_library SHARED)
add_library(ringfeed::ringfeed ALIAS ringfeed_library)
target_link_libraries(ringfeed_library PRIVATE ringfeed_objects)
target_include_directories(ringfeed_library INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(ringfeed_library PRIVATE LINKER:--version-script=${version_map})
if(NOT RINGFEED_SANITIZE)
  target_link_options(ringfeed_library PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(ringfeed_library PROPERTIES
  OUTPUT_NAME ringfeed
  EXPORT_NAME ringfeed
  VERSION ${PROJECT_VERSION}
  SOVERSION 0
  LINK_DEPENDS ${version_map})
