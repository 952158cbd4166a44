# As arm64.cmake, but with Clang and the ARM64 builds of its runtime libraries, for libFuzzer.

include(${CMAKE_CURRENT_LIST_DIR}/arm64.cmake)

set(CMAKE_C_COMPILER clang-19)
set(CMAKE_C_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_ASM_COMPILER_TARGET aarch64-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT -resource-dir=${CMAKE_SYSROOT}/usr/lib/llvm-19/lib/clang/19)
