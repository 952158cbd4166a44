# Language level, warnings, hardening and sanitizers, for every target of the project.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra)
add_link_options(LINKER:--as-needed LINKER:-z,relro,-z,now)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # BTI landing pads and signed return addresses, as the assembly has. Older cores see NOPs.
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-mbranch-protection=standard>)
endif()
if(RINGFEED_WERROR)
  add_compile_options(-Werror)
endif()
if(RINGFEED_SANITIZE)
  add_compile_options(-fsanitize=${RINGFEED_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${RINGFEED_SANITIZE})
endif()
if(RINGFEED_FUZZ)
  add_compile_options($<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

# Adds each directory of `parent` that has a CMakeLists.txt.
function(ringfeed_add_subdirectories parent)
  file(GLOB lists CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH directory)
    add_subdirectory(${directory})
  endforeach()
endfunction()
