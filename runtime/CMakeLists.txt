# Both files run inside other programs, so they are built apart from any flags that the user gives to Graft itself.
set(GUEST_FLAGS
    -std=gnu11 -O2 -fPIC -ffreestanding -nostdlib -fno-stack-protector -fcf-protection=none -fvisibility=hidden
    -fasynchronous-unwind-tables -fno-jump-tables -mgeneral-regs-only -I${PROJECT_SOURCE_DIR}/src ${GRAFT_WARNINGS})
file(GLOB GUEST_HEADERS CONFIGURE_DEPENDS *.h)
list(APPEND GUEST_HEADERS
    ${PROJECT_SOURCE_DIR}/src/recording/format.h
    ${PROJECT_SOURCE_DIR}/src/recording/runtime_config.h
    ${PROJECT_SOURCE_DIR}/src/launch/audit_protocol.h)

file(GLOB RUNTIME_SOURCES CONFIGURE_DEPENDS *.c *.S)
add_custom_command(
    OUTPUT runtime.elf
    COMMAND ${CMAKE_C_COMPILER} ${GUEST_FLAGS} -static -no-pie -Wl,-e,graft_start,--build-id=none
            -Wl,-T,${CMAKE_CURRENT_SOURCE_DIR}/runtime.ld,--no-relax ${RUNTIME_SOURCES} -o runtime.elf
    DEPENDS ${RUNTIME_SOURCES} ${GUEST_HEADERS} runtime.ld
    COMMAND_EXPAND_LISTS)

add_custom_command(
    OUTPUT audit.so
    COMMAND ${CMAKE_C_COMPILER} ${GUEST_FLAGS} -shared -s -Wl,--no-undefined
            ${CMAKE_CURRENT_SOURCE_DIR}/audit/audit.c -o audit.so
    DEPENDS audit/audit.c ${GUEST_HEADERS}
    COMMAND_EXPAND_LISTS)

add_custom_target(guests DEPENDS runtime.elf audit.so)
