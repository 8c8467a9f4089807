# Registers the tests with ctest. Every script in a folder other than lib/ is a test, and so is every file in unit/.
# A script's `# labels:` line gives its labels: `slow`, `real` and `systems` for the `make test-*` of that name, and
# `long` to keep it out of `make test`.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
add_custom_target(test-programs DEPENDS graft graft-sanitized unwind unwind-static symbolize)

file(GLOB UNIT_TESTS CONFIGURE_DEPENDS unit/*.c)
foreach(source ${UNIT_TESTS})
    get_filename_component(name ${source} NAME_WE)
    add_executable(unit-${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(unit-${name} PRIVATE graft-sanitized-core PkgConfig::CMOCKA)
    add_dependencies(test-programs unit-${name})
    add_test(NAME unit/${name} COMMAND unit-${name})
endforeach()

file(GLOB SCRIPTS CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.sh)
list(FILTER SCRIPTS EXCLUDE REGEX "^lib/")
foreach(script ${SCRIPTS})
    string(REGEX REPLACE "\\.sh$" "" name ${script})
    file(STRINGS ${script} labels REGEX "^# labels: " LIMIT_COUNT 1)
    string(REPLACE "# labels: " "" labels "${labels}")
    string(REPLACE " " ";" labels "${labels}")
    add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script})
    set_tests_properties(${name} PROPERTIES LABELS "${labels}" ENVIRONMENT GRAFT_BUILD=${PROJECT_BINARY_DIR}
                                            TIMEOUT 300 SKIP_RETURN_CODE 77)
    if(long IN_LIST labels)
        set_tests_properties(${name} PROPERTIES TIMEOUT 7200)
    endif()
endforeach()
