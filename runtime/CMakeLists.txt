# These files run inside other programs, so they are built apart from any flags that the user gives to Graft itself.
set(SOURCE ${PROJECT_SOURCE_DIR}/src)
set(GUEST_FLAGS
    -std=gnu11 -O2 -fPIC -ffreestanding -nostdlib -fno-stack-protector -fcf-protection=none -fvisibility=hidden
    -fasynchronous-unwind-tables -fno-jump-tables -mgeneral-regs-only -ffunction-sections -Wl,--gc-sections
    -I${SOURCE} ${GRAFT_WARNINGS})
file(GLOB_RECURSE GUEST_HEADERS CONFIGURE_DEPENDS *.h *.inc ${SOURCE}/cfi/*.h ${SOURCE}/unwind/*.h)
file(GLOB FORMAT_HEADERS CONFIGURE_DEPENDS ${SOURCE}/recording/*format.h)
list(APPEND GUEST_HEADERS ${FORMAT_HEADERS} ${SOURCE}/recording/runtime_config.h ${SOURCE}/launch/audit_protocol.h)

# The runtime of one kind of recording: the common files, its own folder, and any further arguments.
function(add_runtime kind)
    file(GLOB sources CONFIGURE_DEPENDS *.c *.S ${kind}/*.c ${kind}/*.S ${ARGN})
    add_custom_command(
        OUTPUT ${kind}.elf
        COMMAND ${CMAKE_C_COMPILER} ${GUEST_FLAGS} -static -no-pie -Wl,-e,graft_translate_target,--build-id=none
                -Wl,-T,${CMAKE_CURRENT_SOURCE_DIR}/runtime.ld,--no-relax ${sources} -o ${kind}.elf
        DEPENDS ${sources} ${GUEST_HEADERS} runtime.ld
        COMMAND_EXPAND_LISTS)
endfunction()

add_runtime(counts)
add_runtime(calls hub/*.c hub/*.S ${SOURCE}/unwind/*.c ${SOURCE}/cfi/record.c ${SOURCE}/cfi/rows.c ${SOURCE}/cfi/search.c)
add_runtime(memory hub/*.c hub/*.S)

add_custom_command(
    OUTPUT audit.so
    COMMAND ${CMAKE_C_COMPILER} ${GUEST_FLAGS} -shared -s -Wl,--no-undefined
            ${CMAKE_CURRENT_SOURCE_DIR}/audit/audit.c ${CMAKE_CURRENT_SOURCE_DIR}/bytes.c -o audit.so
    DEPENDS audit/audit.c bytes.c ${GUEST_HEADERS}
    COMMAND_EXPAND_LISTS)

add_custom_target(guests DEPENDS counts.elf calls.elf memory.elf audit.so)
