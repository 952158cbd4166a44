pkg_check_modules(NETTLE REQUIRED IMPORTED_TARGET GLOBAL nettle)
target_link_libraries(ringfeed_dependencies INTERFACE PkgConfig::NETTLE)
target_sources(ringfeed_objects PRIVATE
  authorship.c cache.c cached_row.c describer.c digests.c field.c identifiers.c languages.c lexed.c plan.c table.c view.c
  kernels/kernels.c)

# The kernels are plain loops in places, which only -O3 makes into vector code.
function(ringfeed_kernels file)
  target_sources(ringfeed_objects PRIVATE kernels/${file})
  set_source_files_properties(kernels/${file} TARGET_DIRECTORY ringfeed_objects PROPERTIES
                              COMPILE_OPTIONS "${ARGN};$<$<NOT:$<CONFIG:Debug>>:-O3>")
endfunction()

ringfeed_kernels(portable.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  ringfeed_kernels(avx2.c -mavx2 -mbmi -mbmi2 -mpopcnt)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  ringfeed_kernels(neon.c)
endif()
