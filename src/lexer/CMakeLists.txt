file(GLOB token_tables CONFIGURE_DEPENDS languages/*/token_tables.c)
target_sources(ringfeed_objects PRIVATE
  bit_places.c kinds.c language.c lexer.c opening.c isa/portable/lexers.c ${token_tables}
  languages/dart/tables.c)

# A project that includes ours may set no build type. These files then get -O3, whatever its flags
# say, since unoptimized intrinsics are very slow.
function(ringfeed_vector_sources flags)
  target_sources(ringfeed_objects PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ringfeed_objects PROPERTIES
                              COMPILE_OPTIONS "${flags};$<$<CONFIG:>:-O3>")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_compile_definitions(ringfeed_objects PRIVATE LEXER_AVX2)
  set(avx2 -mavx2 -mbmi -mbmi2 -mpopcnt -mpclmul)
  set(dart languages/dart/avx2)
  ringfeed_vector_sources("${avx2}" isa/avx2/lexers.c isa/avx2/name.c isa/avx2/planes.c
                          ${dart}/avx2.c ${dart}/list.c ${dart}/mark.c ${dart}/name.c ${dart}/tables.c)
  ringfeed_vector_sources("${avx2};-mavx512f;-mavx512bw;-mavx512vl;-mavx512vbmi;-mavx512vbmi2;-mgfni"
                          isa/avx512/lexers.c isa/avx512/name.c isa/avx512/planes.c)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  target_compile_definitions(ringfeed_objects PRIVATE LEXER_NEON)
  ringfeed_vector_sources("" isa/neon/lexers.c)
  set(asm ${PROJECT_SOURCE_DIR}/asm)
  target_sources(ringfeed_objects PRIVATE
    ${asm}/name.S ${asm}/planes.S ${asm}/skips.S ${asm}/layout.c ${asm}/dart/lexer.S ${asm}/dart/layout.c)
endif()
