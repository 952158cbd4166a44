pkg_check_modules(LIBURING REQUIRED IMPORTED_TARGET GLOBAL liburing)
target_link_libraries(ringfeed_dependencies INTERFACE PkgConfig::LIBURING)
target_sources(ringfeed_objects PRIVATE
  content.c engine.c file_job.c request.c threads.c uring.c)
