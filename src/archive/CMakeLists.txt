pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
target_link_libraries(ringfeed_dependencies INTERFACE PkgConfig::LIBARCHIVE)
target_sources(ringfeed_objects PRIVATE archive.c tar_header.c)
