target_sources(ringfeed_objects PRIVATE lexer.c portable.c tables.c)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  file(GLOB assembly CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/asm/*.S ${PROJECT_SOURCE_DIR}/asm/*.c)
  if(assembly)
    target_sources(ringfeed_objects PRIVATE ${assembly})
    target_compile_definitions(ringfeed_objects PRIVATE LEXER_NEON)
  endif()
endif()
