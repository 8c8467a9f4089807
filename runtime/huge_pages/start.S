/* Stands before a program's entry point, or a library's initializer. */
#include "../helpers.inc"

        .text

.macro start_with_huge_pages
        endbr64
        call_c use_huge_pages
        lea graft_config(%rip), %r11
        add (%r11), %r11
        jmp *%r11
.endm

function graft_start_program
        .cfi_undefined %rip
        start_with_huge_pages
end_function graft_start_program

function graft_start_library
        start_with_huge_pages
end_function graft_start_library

        .balign 8
        .globl graft_config
        .hidden graft_config
graft_config:
        .skip 24

        .section .note.GNU-stack, "", @progbits
