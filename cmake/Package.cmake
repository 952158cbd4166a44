# The Debian package. scripts/make-deb builds it.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The ringfeed authors")
set(CPACK_PACKAGE_DESCRIPTION
    "A command, a daemon and a C library that turn trees and archives of source code\n"
    "into deduplicated datasets, line counts and tokens, and keep them fresh as\n"
    "files change.")
list(JOIN CPACK_PACKAGE_DESCRIPTION "" CPACK_PACKAGE_DESCRIPTION)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS git)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

if(CMAKE_CROSSCOMPILING)
  # dpkg-shlibdeps knows only installed packages. tests/packaging holds this list to its answer.
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS libarchive13 libbz2-1.0 "libc6 (>= 2.36)" libisal2
         liblz4-1 liblzma5 libnettle8 libsqlite3-0 "liburing2 (>= 2.3)" "libzstd1 (>= 1.5.2)" zlib1g)
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()

include(CPack)
