# Builds the runtimes, which Graft embeds.
# These files run inside other programs, so they are built apart from any flags that the user gives to Graft itself.
set(SOURCE ${PROJECT_SOURCE_DIR}/src)
set(GUEST_FLAGS
    -std=gnu11 -O2 -fPIC -ffreestanding -nostdlib -fno-stack-protector -fcf-protection=none -fvisibility=hidden
    -fasynchronous-unwind-tables -fno-jump-tables -mgeneral-regs-only -ffunction-sections -Wl,--gc-sections
    -I${SOURCE} -I${PROJECT_SOURCE_DIR} ${GRAFT_WARNINGS})
file(GLOB_RECURSE GUEST_HEADERS CONFIGURE_DEPENDS *.h *.inc ${SOURCE}/binary/cfi/*.h ${SOURCE}/unwind/*.h)
file(GLOB_RECURSE FORMAT_HEADERS CONFIGURE_DEPENDS ${SOURCE}/*format.h)
list(APPEND GUEST_HEADERS ${FORMAT_HEADERS} ${SOURCE}/recording/memory/sieve.h
     ${SOURCE}/recording/memory/regions.h ${SOURCE}/recording/memory/window.h)

# Builds NAME.elf, code that Graft copies into a file, from the sources that match the further arguments. They are
# linked in the order of their paths, so renaming one can change the bytes of rewritten files.
function(add_guest name)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    add_custom_command(
        OUTPUT ${name}.elf
        COMMAND ${CMAKE_C_COMPILER} ${GUEST_FLAGS} -static -no-pie -Wl,-e,graft_config,--build-id=none
                -Wl,-T,${CMAKE_CURRENT_SOURCE_DIR}/runtime.ld,--no-relax ${sources} -o ${name}.elf
        DEPENDS ${sources} ${GUEST_HEADERS} runtime.ld
        COMMAND_EXPAND_LISTS)
endfunction()

set(DRAIN_SOURCES nesting.c checkpoint.c sieve.c summary_table.c)
list(TRANSFORM DRAIN_SOURCES PREPEND ${SOURCE}/recording/calls/)
file(GLOB CALLS_HEADERS ${SOURCE}/recording/calls/*.h)
list(APPEND GUEST_HEADERS ${CALLS_HEADERS})

add_guest(counts *.[cS] counts/*.[cS])
add_guest(calls *.[cS] calls/*.[cS] hub/*.[cS] ${SOURCE}/unwind/*.c ${SOURCE}/binary/cfi/record.c ${SOURCE}/binary/cfi/rows.c
          ${SOURCE}/binary/cfi/search.c ${DRAIN_SOURCES})
add_guest(memory *.[cS] memory/*.[cS] hub/*.[cS])
add_guest(huge_pages bytes.c huge_pages/*.[cS])

# Builds NAME.so, an LD_AUDIT library, from the sources that both share and the further arguments.
function(add_auditor name)
    set(sources audit/audit.c bytes.c ${ARGN})
    list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    add_custom_command(
        OUTPUT ${name}.so
        COMMAND ${CMAKE_C_COMPILER} ${GUEST_FLAGS} -shared -s -Wl,--no-undefined ${sources} -o ${name}.so
        DEPENDS ${sources} ${GUEST_HEADERS}
        COMMAND_EXPAND_LISTS)
endfunction()

add_auditor(audit audit/mirrored.c)
add_auditor(run audit/listed.c audit/reload.c)

add_custom_target(guests DEPENDS counts.elf calls.elf memory.elf huge_pages.elf audit.so run.so)
