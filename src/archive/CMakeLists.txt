option(RINGFEED_SQLITE "Read and write SQLite Archive files" ON)

pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)
pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET GLOBAL libisal libzstd liblz4 liblzma)
find_library(BZIP2_LIBRARY bz2 REQUIRED)
target_link_libraries(ringfeed_dependencies INTERFACE PkgConfig::LIBARCHIVE PkgConfig::CODECS
                      ${BZIP2_LIBRARY})
target_sources(ringfeed_objects PRIVATE
  archive.c context.c format.c member_list.c
  stream/buffered_reader.c stream/codec.c stream/decoder.c stream/decoding_thread.c
  stream/filter.c stream/input.c stream/parser.c stream/spool.c stream/zstd_frame.c
  tar/header.c tar/links.c tar/ordinary.c tar/reader.c tar/slices.c tar/tar.c tar/writer.c
  zip/directory.c zip/entry.c zip/zip.c other/links.c other/other.c other/reader.c
  pack/index.c pack/pack.c pack/page_store.c pack/seek_table.c pack/writer.c)

if(RINGFEED_SQLITE)
  pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3 zlib)
  target_link_libraries(ringfeed_dependencies INTERFACE PkgConfig::SQLITE)
  target_sources(ringfeed_objects PRIVATE sqlar/database.c sqlar/sqlar.c sqlar/writer.c)
else()
  target_sources(ringfeed_objects PRIVATE sqlar/absent.c)
endif()
