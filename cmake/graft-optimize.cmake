# graft_optimize(<target> OUTPUT <file> COMMAND <program> [<argument>...]
#                [DEPENDS <file or target>...] [OPTIONS <option of graft optimize>...] [WORKING_DIRECTORY <folder>])
#
# Once <target> is linked, trains it on COMMAND and writes the optimized copy to OUTPUT, as the target
# <target>-optimized. The linker's own file is never changed, so every rebuild starts from an original.
function(graft_optimize target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT;WORKING_DIRECTORY" "COMMAND;DEPENDS;OPTIONS")
    if(NOT DEFINED arg_OUTPUT OR NOT DEFINED arg_COMMAND OR DEFINED arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: graft_optimize(<target> OUTPUT <file> COMMAND <program> [<argument>...])")
    endif()
    get_target_property(type ${target} TYPE)
    if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
        message(FATAL_ERROR "graft_optimize: ${target} is no program or shared library; optimize what links it")
    endif()

    list(GET arg_COMMAND 0 program)
    if(TARGET "${program}")
        # list() would split the arguments that hold a semicolon.
        string(LENGTH "${program}" length)
        string(SUBSTRING "${arg_COMMAND}" ${length} -1 rest)
        set(arg_COMMAND "$<TARGET_FILE:${program}>${rest}")
        list(APPEND arg_DEPENDS ${program})
    endif()
    get_filename_component(output "${arg_OUTPUT}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
    get_filename_component(folder "${output}" DIRECTORY)

    add_custom_command(
        OUTPUT "${output}"
        COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
        COMMAND graft::graft optimize "$<TARGET_FILE:${target}>" -o "${output}" ${arg_OPTIONS} -- ${arg_COMMAND}
        DEPENDS ${target} "$<TARGET_FILE:graft::graft>" ${arg_DEPENDS}
        WORKING_DIRECTORY "${arg_WORKING_DIRECTORY}"
        COMMENT "Optimizing ${target} with Graft"
        VERBATIM)
    add_custom_target(${target}-optimized ALL DEPENDS "${output}")
endfunction()
