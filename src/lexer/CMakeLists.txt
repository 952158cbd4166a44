target_sources(ringfeed_objects PRIVATE lexer.c languages/dart/portable.c languages/dart/tables.c)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(avx2 languages/dart/avx2/avx2.c languages/dart/avx2/list.c languages/dart/avx2/mark.c languages/dart/avx2/name.c languages/dart/avx2/tables.c)
  target_sources(ringfeed_objects PRIVATE ${avx2})
  target_compile_definitions(ringfeed_objects PRIVATE LEXER_AVX2)
  # A project that includes ours may set no build type. These files then get -O3, whatever its
  # flags say, since unoptimized intrinsics are very slow.
  set_source_files_properties(${avx2} TARGET_DIRECTORY ringfeed_objects PROPERTIES
                              COMPILE_OPTIONS "-mavx2;-mbmi;-mbmi2;-mpopcnt;$<$<CONFIG:>:-O3>")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  target_sources(ringfeed_objects PRIVATE ${PROJECT_SOURCE_DIR}/asm/dart/lexer.S
                                          ${PROJECT_SOURCE_DIR}/asm/dart/layout.c)
  target_compile_definitions(ringfeed_objects PRIVATE LEXER_NEON)
endif()
