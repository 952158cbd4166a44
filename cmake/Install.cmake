# What `cmake --install` and the Debian package hold.

include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/Licenses.cmake)

set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(cmake_directory ${CMAKE_INSTALL_LIBDIR}/cmake/ringfeed)

install(TARGETS ringfeed_command)
install(TARGETS ringfeed_library EXPORT ringfeed)
install(DIRECTORY include/ringfeed TYPE INCLUDE)

install(EXPORT ringfeed NAMESPACE ringfeed:: FILE ringfeedConfig.cmake
        DESTINATION ${cmake_directory})
write_basic_package_version_file(ringfeedConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ringfeedConfigVersion.cmake DESTINATION ${cmake_directory})

# Paths from the file's own directory stay right under `cmake --install --prefix`.
file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${packaging}/ringfeed.pc.in ringfeed.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ringfeed.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY ${packaging}/systemd DESTINATION lib)
install(FILES ${packaging}/image/seccomp.json DESTINATION ${CMAKE_INSTALL_DATADIR}/ringfeed)
ringfeed_write_copyright(${PROJECT_BINARY_DIR}/copyright)
install(FILES ${PROJECT_BINARY_DIR}/copyright TYPE DOC)
install(DIRECTORY docs/ TYPE DOC)

# The manual pages and completions are made from the command's own --help, as it is installed.
set(generated ${PROJECT_BINARY_DIR}/share)
list(JOIN CMAKE_CROSSCOMPILING_EMULATOR "\" \"" emulator)
if(emulator)
  set(emulator "\"${emulator}\"")
endif()
install(CODE "execute_process(COMMAND python3 -B \"${packaging}/help/generate.py\" \"${generated}\"
                ${emulator} \"$<TARGET_FILE:ringfeed_command>\" COMMAND_ERROR_IS_FATAL ANY)")
install(DIRECTORY ${generated}/man/ TYPE MAN)
install(DIRECTORY ${generated}/bash-completion TYPE DATA)
# Debian's zsh looks in one directory under /usr, and in another under /usr/local.
if(CMAKE_INSTALL_PREFIX STREQUAL "/usr")
  install(FILES ${generated}/_ringfeed DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
else()
  install(FILES ${generated}/_ringfeed DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
