# Links the command with static libraries where they exist. Debian's shared libarchive brings in
# libxml2, ICU and libstdc++, and loading those takes longer than lexing a small package.

include(CheckCSourceCompiles)
include(CheckLinkerFlag)

# Sets `result` to the static libraries of these names, or to nothing unless all of them exist.
function(ringfeed_find_static result)
  set(${result} "" PARENT_SCOPE)
  set(paths "")
  foreach(name IN LISTS ARGN)
    find_library(RINGFEED_STATIC_${name} lib${name}.a)
    mark_as_advanced(RINGFEED_STATIC_${name})
    if(NOT RINGFEED_STATIC_${name})
      return()
    endif()
    list(APPEND paths ${RINGFEED_STATIC_${name}})
  endforeach()
  set(${result} ${paths} PARENT_SCOPE)
endfunction()

# These precede the shared libraries on the link line, where --as-needed then drops the latter.
function(ringfeed_link_statically target)
  # What libarchive calls depends on how it was built, so try before relying on Debian's list.
  ringfeed_find_static(CMAKE_REQUIRED_LIBRARIES archive nettle lzma bz2 lz4 zstd z)
  check_c_source_compiles("
    #include <archive.h>
    int main(void) {
      struct archive *a = archive_read_new();
      return archive_read_support_format_zip(a) + archive_read_support_format_rar5(a);
    }"
    RINGFEED_STATIC_LIBARCHIVE_LINKS)
  if(RINGFEED_STATIC_LIBARCHIVE_LINKS)
    target_link_libraries(${target} PRIVATE ${CMAKE_REQUIRED_LIBRARIES})
  endif()

  foreach(name IN ITEMS uring isal sqlite3 zstd z)
    ringfeed_find_static(library ${name})
    target_link_libraries(${target} PRIVATE ${library})
  endforeach()
  target_link_libraries(${target} PRIVATE m)

  set(CMAKE_REQUIRED_LIBRARIES "")
  check_linker_flag(C LINKER:--fatal-warnings,-z,pack-relative-relocs RINGFEED_PACKED_RELOCATIONS)
  # Only glibc 2.36 and later can load these, and the wheel is for older systems too.
  if(RINGFEED_PACKED_RELOCATIONS AND NOT RINGFEED_PORTABLE_WHEEL)
    target_link_options(${target} PRIVATE LINKER:-z,pack-relative-relocs)
  endif()
endfunction()

if(RINGFEED_STATIC_DEPENDENCIES AND NOT RINGFEED_SANITIZE)
  ringfeed_link_statically(ringfeed_command)
endif()
