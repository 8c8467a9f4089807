# Builds and installs the two public libraries: libgraft (the unwinder) and libgraft-symbolize.

# Adds a shared library that exports only what the version script `map` lists. Further arguments are its sources.
# An export must also be listed in the library's symbols file in debian/.
function(add_public_library target name map)
    add_library(${target} SHARED ${ARGN})
    target_include_directories(${target} PRIVATE . PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_compile_options(${target} PRIVATE ${GRAFT_WARNINGS})
    target_link_options(${target} PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map}
                                          -Wl,--gc-sections,--no-undefined,--as-needed,--build-id,-z,now)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION} SOVERSION 0
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                               LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${map})
endfunction()

# The unwinder is always optimized. It calls libc without the PLT, since lazy binding is not safe in a signal handler.
file(GLOB UNWIND_SOURCES CONFIGURE_DEPENDS unwind/*.c unwind/library/*.c unwind/library/*.S)
add_library(unwind-objects OBJECT ${UNWIND_SOURCES} binary/cfi/record.c binary/cfi/rows.c binary/cfi/search.c)
target_include_directories(unwind-objects PRIVATE . ../include)
target_compile_definitions(unwind-objects PRIVATE _GNU_SOURCE)
target_compile_options(unwind-objects PRIVATE -O2 -fPIC -fno-plt -fvisibility=hidden -fasynchronous-unwind-tables
                                              ${GRAFT_WARNINGS})
add_public_library(unwind graft unwind/library/exports.map $<TARGET_OBJECTS:unwind-objects>)

# The static library is one object whose internal symbols are local, so that they cannot clash with a program's.
set(STATIC_LIBRARY ${PROJECT_BINARY_DIR}/libgraft.a)
add_custom_command(
    OUTPUT ${STATIC_LIBRARY}
    COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:unwind-objects> -o graft-unwind.o
    COMMAND ${CMAKE_OBJCOPY} --localize-hidden graft-unwind.o
    COMMAND ${CMAKE_AR} rcs ${STATIC_LIBRARY} graft-unwind.o
    DEPENDS unwind-objects $<TARGET_OBJECTS:unwind-objects>
    COMMAND_EXPAND_LISTS)
add_custom_target(unwind-static ALL DEPENDS ${STATIC_LIBRARY})

add_public_library(symbolize graft-symbolize symbolize/exports.map symbolize/library.c)
target_link_libraries(symbolize PRIVATE graft-core)

install(TARGETS unwind symbolize EXPORT graft)
install(FILES ${STATIC_LIBRARY} TYPE LIB)
install(DIRECTORY ../include/graft TYPE INCLUDE)

# The paths in pkg-config's files are relative to those files, since the prefix is known only when installing.
file(RELATIVE_PATH PC_PREFIX /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
foreach(PC_NAME graft graft-symbolize)
    configure_file(graft.pc.in ${PC_NAME}.pc @ONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${PC_NAME}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
