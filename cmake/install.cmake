# The program, the files for find_package(graft), and the manual. The libraries and the man pages install themselves.
include(CMakePackageConfigHelpers)
set(PACKAGE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/graft)

install(TARGETS graft EXPORT graft)
install(EXPORT graft NAMESPACE graft:: FILE graft-targets.cmake DESTINATION ${PACKAGE_FOLDER})
write_basic_package_version_file(graft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/graft-config.cmake cmake/graft-optimize.cmake ${PROJECT_BINARY_DIR}/graft-config-version.cmake
        DESTINATION ${PACKAGE_FOLDER})

install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
