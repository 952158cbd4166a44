add_executable(read_all read_all.c)
target_link_libraries(read_all PRIVATE ringfeed_internal)
