pkg_check_modules(LAB REQUIRED IMPORTED_TARGET liburing libarchive sqlite3 zlib)

add_executable(ringfeed-lab
  containers.c feed.c main.c paths.c probe.c syscalls.c tally.c tree.c uring.c)
target_link_libraries(ringfeed-lab PRIVATE ringfeed_internal PkgConfig::LAB)
set_target_properties(ringfeed-lab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(serial-time MODULE serial_time.c)
target_include_directories(serial-time PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(serial-time PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(ringfeed-lab serial-time)

pkg_check_modules(FUSE IMPORTED_TARGET fuse3>=3.12)
if(FUSE_FOUND)
  add_executable(slowfs slowfs.c)
  target_include_directories(slowfs PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(slowfs PRIVATE PkgConfig::FUSE Threads::Threads)
  set_target_properties(slowfs PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(ringfeed-lab slowfs)
endif()
