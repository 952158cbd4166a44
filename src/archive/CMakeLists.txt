option(RINGFEED_SQLITE "Read and write SQLite Archive files" ON)

pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET GLOBAL libisal libzstd liblz4 liblzma)
find_library(BZIP2_LIBRARY bz2 REQUIRED)
target_link_libraries(ringfeed_dependencies INTERFACE PkgConfig::LIBARCHIVE PkgConfig::CODECS
                      ${BZIP2_LIBRARY})
target_sources(ringfeed_objects PRIVATE
  archive.c codec.c cursor.c decoder.c format.c input.c origin.c roster.c spool.c
  tar.c tar_header.c tar_links.c tar_reader.c zip.c zip_directory.c
  pack.c pack_index.c seek_table.c
  pack_writer.c pipeline.c staged_file.c tar_writer.c)

if(RINGFEED_SQLITE)
  pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3 zlib)
  target_link_libraries(ringfeed_dependencies INTERFACE PkgConfig::SQLITE)
  target_sources(ringfeed_objects PRIVATE database.c sqlar.c sqlar_writer.c)
else()
  target_sources(ringfeed_objects PRIVATE sqlar_absent.c)
endif()
