# The linker marks its output for BTI only if every input is marked, and that includes the start
# files and the members that it takes from static libraries. So each linked file has a probe: a
# trivial one that takes the same members. If the probe loses the mark, the toolchain is the cause.

set(check ${CMAKE_CURRENT_LIST_DIR}/check-bti ${CMAKE_READELF})
set(library_objects $<TARGET_OBJECTS:ringfeed_objects>)
set(command_objects ${library_objects} $<TARGET_OBJECTS:ringfeed_command>)

add_test(NAME arm64_every_object_declares_bti COMMAND ${check} ${command_objects}
         COMMAND_EXPAND_LISTS)

add_executable(bti_command_probe bti_probe.c)
add_library(bti_library_probe SHARED bti_probe.c)

foreach(kind IN ITEMS command library)
  set(target ringfeed_${kind})
  set(probe bti_${kind}_probe)
  set(imports ${CMAKE_CURRENT_BINARY_DIR}/${kind}_imports.txt)
  set(list_imports ${CMAKE_CURRENT_LIST_DIR}/list-imports)

  add_custom_command(OUTPUT ${imports}
                     COMMAND ${list_imports} ${CMAKE_NM} ${imports} ${${kind}_objects}
                     DEPENDS ${list_imports} ${target} COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${probe} PRIVATE ${imports})
  target_link_options(${probe} PRIVATE LINKER:@${imports})
  set_target_properties(${probe} PROPERTIES LINK_DEPENDS ${imports})

  get_target_property(libraries ${target} LINK_LIBRARIES)
  list(REMOVE_ITEM libraries ringfeed_internal ringfeed_objects)
  target_link_libraries(${probe} PRIVATE ${libraries} ringfeed_dependencies)
  # Or losing the project's flag would make the test skip, and not fail.
  target_compile_options(${probe} PRIVATE -mbranch-protection=standard)

  add_test(NAME arm64_linked_${kind}_keeps_bti
           COMMAND ${check} --probe $<TARGET_FILE:${probe}> $<TARGET_FILE:${target}>)
  set_tests_properties(arm64_linked_${kind}_keeps_bti PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
