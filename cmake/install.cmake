# Installs the program, the files for find_package(graft), and the manual. The libraries are installed by
# src/libraries.cmake, and the man pages by src/cli/manual.
include(CMakePackageConfigHelpers)
set(PACKAGE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/graft)

# The program is exported apart from the libraries, since Debian's packages let the libraries be installed without it.
install(TARGETS graft EXPORT graft-program)
install(EXPORT graft-program NAMESPACE graft:: DESTINATION ${PACKAGE_FOLDER})
install(EXPORT graft NAMESPACE graft:: FILE graft-targets.cmake DESTINATION ${PACKAGE_FOLDER})
write_basic_package_version_file(graft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/graft-config.cmake cmake/graft-optimize.cmake ${PROJECT_BINARY_DIR}/graft-config-version.cmake
        DESTINATION ${PACKAGE_FOLDER})

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
