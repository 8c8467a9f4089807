# The man pages and the completions, written by a tool that is linked with the commands' own tables.
file(GLOB SOURCES CONFIGURE_DEPENDS *.c)
add_executable(graft-manual ${SOURCES} $<FILTER:$<TARGET_OBJECTS:graft>,EXCLUDE,/cli/main[.]>)
add_dependencies(graft-manual graft)
target_compile_definitions(graft-manual PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
target_compile_options(graft-manual PRIVATE -O0 ${GRAFT_WARNINGS})
target_link_libraries(graft-manual PRIVATE graft-core)

set(SHARE ${PROJECT_BINARY_DIR}/share)
file(GLOB HEADERS CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/graft/*.h)
add_custom_command(
    OUTPUT ${SHARE}/man/man1/graft.1
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${SHARE}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${SHARE}/man/man1 ${SHARE}/man/man3
                                               ${SHARE}/bash-completion/completions ${SHARE}/zsh/site-functions
    COMMAND graft-manual ${PROJECT_SOURCE_DIR} ${SHARE}
    DEPENDS graft-manual completion.bash completion.zsh overview.man ${HEADERS}
    COMMENT "Writing the man pages and the completions"
    VERBATIM)
add_custom_target(manual ALL DEPENDS ${SHARE}/man/man1/graft.1)

install(DIRECTORY ${SHARE}/man/ TYPE MAN)
install(DIRECTORY ${SHARE}/bash-completion ${SHARE}/zsh TYPE DATA)
