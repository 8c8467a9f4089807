# A project of its own, which scripts/fuzz configures: all of Graft needs Clang's coverage hooks here.
cmake_minimum_required(VERSION 3.20)
project(graft-fuzz LANGUAGES C)

include(../../cmake/dependencies.cmake)

# The code that runs inside other programs is the usual build's, which the script links in as runtime/.
add_custom_target(guests)
add_compile_options(-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_subdirectory(../../src src EXCLUDE_FROM_ALL)

file(GLOB TARGETS CONFIGURE_DEPENDS *.c)
foreach(source ${TARGETS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz-${name} ${source})
    target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer,address,undefined)
    target_link_libraries(fuzz-${name} PRIVATE graft-core)
endforeach()
