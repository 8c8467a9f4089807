/* The way into the start-up code, which runs before a program's entry point or a library's initializer. */
#include "../helpers.inc"
#include "huge_pages.h"

        .text

/* Does the start-up work, and jumps to the configuration's `next`. The stack and all registers but r11 reach that
 * unchanged; the status flags do not. */
.macro start_with_huge_pages
        endbr64
        call_c move_code_to_huge_pages
        call_c install_heap_hooks
        lea graft_config(%rip), %r11
        add HUGE_CONFIG_NEXT(%r11), %r11
        jmp *%r11
.endm

/* Takes the place of the ELF entry point, and so has no return address. */
function graft_start_program
        .cfi_undefined %rip
        start_with_huge_pages
end_function graft_start_program

/* Takes the place of a library's initializer, and is called as that is. */
function graft_start_library
        start_with_huge_pages
end_function graft_start_library

/* The early resolver (src/binary/elf/early_resolver.h), which the loader calls as a C function. */
function graft_prefault
        endbr64
        jmp prefault_relro
end_function graft_prefault

        /* A struct huge_pages_config, which Graft fills in. */
        .balign 8
        .globl graft_config
        .hidden graft_config
graft_config:
        .skip HUGE_CONFIG_SIZE

        .section .note.GNU-stack, "", @progbits
