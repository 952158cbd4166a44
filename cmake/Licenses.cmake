# The licences of the libraries whose code the command or a wheel may hold. They are read from the
# Debian packages that the build uses, so that they are those of the very versions linked.

# xxHash is all in its header. The parts of libarchive that call libacl or libxml2 are never linked.
set(RINGFEED_BUNDLED_PACKAGES libarchive-dev libbz2-dev libisal-dev liblz4-dev liblzma-dev
    libsqlite3-dev liburing-dev libxxhash-dev libzstd-dev nettle-dev zlib1g-dev)

# Sets `result` to NAME=VERSION of the package's source, or to nothing if dpkg does not know it.
function(ringfeed_source_package result package)
  execute_process(COMMAND dpkg-query --admindir ${CMAKE_SYSROOT}/var/lib/dpkg --show
                          --showformat [[${source:Package}=${source:Version}\n]] ${package}
                  OUTPUT_VARIABLE lines ERROR_QUIET)
  string(REGEX MATCH "^[^\n]+=[^\n]+" source "${lines}")
  set(${result} "${source}" PARENT_SCOPE)
endfunction()

# ringfeed_write_copyright(OUTPUT [REQUIRED]): writes ringfeed's licence, then each library's.
# Other distributions lack Debian's files, which is an error only with REQUIRED.
function(ringfeed_write_copyright output)
  set(sources "")
  set(terms "")
  foreach(package IN LISTS RINGFEED_BUNDLED_PACKAGES)
    set(path ${CMAKE_SYSROOT}/usr/share/doc/${package}/copyright)
    ringfeed_source_package(source ${package})
    if(source AND EXISTS ${path})
      file(READ ${path} text)
      string(APPEND sources "  ${source}\n")
      string(APPEND terms "\n\n======== ${source} ========\n\n${text}")
    elseif("REQUIRED" IN_LIST ARGN)
      message(FATAL_ERROR "No licence for ${package}: dpkg must know it, and ${path} must exist")
    else()
      string(APPEND sources "  ${package}, or its like: see this system's copy for its terms\n")
    endif()
  endforeach()

  # An updated package's files keep the dates of its own build, which may be older than ours. So a
  # change of version must change the compiler's command, or the old code would stay linked in.
  string(SHA1 versions "${sources}")
  target_compile_definitions(ringfeed_dependencies INTERFACE RINGFEED_BUNDLED_VERSIONS=${versions})

  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  file(READ ${root}/LICENSE license)
  configure_file(${root}/packaging/debian/copyright.in ${output} @ONLY)
endfunction()

# Installs the texts that a copyright file only refers to, for systems that do not have them.
function(ringfeed_install_common_licenses copyright)
  file(READ ${copyright} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" paths "${text}")
  list(APPEND paths /usr/share/common-licenses/GPL-3 /usr/share/common-licenses/LGPL-3)
  list(REMOVE_DUPLICATES paths)
  foreach(path IN LISTS paths)
    if(EXISTS ${path})
      # Some are symbolic links, which a wheel cannot hold.
      file(REAL_PATH ${path} file)
      cmake_path(GET path FILENAME name)
      install(FILES ${file} RENAME ${name} ${ARGN})
    endif()
  endforeach()
endfunction()
