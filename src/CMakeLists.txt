file(GLOB CLI_SOURCES CONFIGURE_DEPENDS cli/*.c)
file(GLOB_RECURSE CORE_SOURCES CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(FILTER CORE_SOURCES EXCLUDE REGEX "^(cli|unwind/library)/")

set(GUEST_FOLDER ${PROJECT_BINARY_DIR}/runtime)
set_source_files_properties(rewrite/emit/runtime.c PROPERTIES OBJECT_DEPENDS
                            "${GUEST_FOLDER}/counts.elf;${GUEST_FOLDER}/calls.elf;${GUEST_FOLDER}/memory.elf")
set_source_files_properties(rewrite/emit/huge_pages.c PROPERTIES OBJECT_DEPENDS ${GUEST_FOLDER}/huge_pages.elf)
set_source_files_properties(process/launch/stand_in.c PROPERTIES OBJECT_DEPENDS ${GUEST_FOLDER}/audit.so)
set_source_files_properties(process/launch/in_place.c PROPERTIES OBJECT_DEPENDS ${GUEST_FOLDER}/run.so)
set_source_files_properties(base/release.c PROPERTIES COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")
file(GLOB PAGE_FILES CONFIGURE_DEPENDS report/page/assets/*)
set_source_files_properties(report/page/html_report.c PROPERTIES OBJECT_DEPENDS "${PAGE_FILES}")

# Makes the program `name` and the library `name`-core. Further arguments are flags for compiling and linking.
function(add_graft name)
    add_library(${name}-core STATIC EXCLUDE_FROM_ALL ${CORE_SOURCES})
    target_include_directories(${name}-core PUBLIC . .. ../include)
    target_compile_definitions(${name}-core PUBLIC _GNU_SOURCE PRIVATE GUEST_FOLDER="${GUEST_FOLDER}")
    target_compile_options(${name}-core PUBLIC ${ARGN} PRIVATE ${GRAFT_WARNINGS})
    target_link_options(${name}-core PUBLIC ${ARGN})
    target_link_libraries(${name}-core PUBLIC ${ZYDIS_LIBRARY} ${IBERTY_LIBRARY} PkgConfig::PACKAGES Threads::Threads m)
    add_dependencies(${name}-core guests)

    add_executable(${name} ${CLI_SOURCES})
    target_compile_definitions(${name} PRIVATE GRAFT_VERSION="${PROJECT_VERSION}")
    target_compile_options(${name} PRIVATE ${GRAFT_WARNINGS})
    target_link_libraries(${name} PRIVATE ${name}-core)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

add_graft(graft)
set_target_properties(graft-core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(graft-core PRIVATE -fno-semantic-interposition -ffunction-sections)

if(GRAFT_TESTS)
    # The tests start it thousands of times, so it is linked to start quickly.
    add_graft(graft-sanitized -O1 -g1 -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_link_options(graft-sanitized PRIVATE -no-pie "$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>")
    target_sources(graft-sanitized PRIVATE ../tests/lib/fork_safe_allocator.c)
    set_target_properties(graft-sanitized PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(PROJECT_NAME STREQUAL graft)
    include(libraries.cmake)
    add_subdirectory(cli/manual)
endif()
