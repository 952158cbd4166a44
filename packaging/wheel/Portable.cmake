# Links the extension and the command so that auditwheel can make a wheel that needs only glibc.
# The command is all static but for glibc. The extension keeps most of its libraries shared, for
# auditwheel to copy in, since not all of Debian's static ones can be part of a shared object.

ringfeed_find_static(libraries archive bz2 isal lz4 lzma nettle sqlite3 uring z zstd)
if(NOT libraries OR NOT RINGFEED_STATIC_LIBARCHIVE_LINKS)
  message(FATAL_ERROR "A portable wheel needs every library as a static one: use scripts/make-wheel")
endif()

# The shared libarchive would bring in libxml2, ICU and libstdc++. auditwheel would take zlib for
# granted. Debian's shared ISA-L for ARM64 has text relocations, which SELinux refuses.
ringfeed_find_static(libraries archive z isal)
target_link_libraries(_native PRIVATE ${libraries})
