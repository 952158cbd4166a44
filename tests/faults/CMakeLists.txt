# Preloaded into the command by test_fault_sweeps.py.
add_library(faults MODULE allocations.c calls.c faults.c)
target_link_libraries(faults PRIVATE Threads::Threads)
target_compile_options(faults PRIVATE -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)

add_executable(exit_while_spawning exit_while_spawning.c)
target_link_libraries(exit_while_spawning PRIVATE Threads::Threads)
