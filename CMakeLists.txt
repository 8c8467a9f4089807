# Builds the program, the runtime that it embeds, the two libraries and, with GRAFT_TESTS, the tests.
# A new version also needs an entry in debian/changelog.
cmake_minimum_required(VERSION 3.20)
project(graft VERSION 0.2.0 LANGUAGES C ASM)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

option(GRAFT_STRICT "Treat warnings in the source as errors" OFF)
option(GRAFT_TESTS "Add the tests, which need cmocka" OFF)

set(GRAFT_WARNINGS
    -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
    -Wold-style-definition -Wwrite-strings -Wformat=2 -Wundef -Wvla -Wpointer-arith -Wno-missing-field-initializers
    $<$<BOOL:${GRAFT_STRICT}>:-Werror>)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

add_subdirectory(runtime)
add_subdirectory(src)
include(cmake/install.cmake)

if(GRAFT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
