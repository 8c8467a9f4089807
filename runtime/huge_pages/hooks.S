/* The hooks of --huge-heap. Each is called in the place of an import, by the C calling convention. On its fast path it
 * changes only r10, r11 and the flags, and jumps to the real function, which so returns straight to the caller. */
#include "../helpers.inc"
#include "huge_pages.h"

        .text

/* Loads the address of the struct heap_state into r11. */
.macro load_state
        lea graft_config(%rip), %r11
        add HUGE_CONFIG_MEMORY(%r11), %r11
.endm

/* Takes the slow path if the request is large, or if the heap's end has moved since a hook last looked. The request's
 * size is the register `size`, times the register `count` if there is one. */
.macro allocating_hook number, size, count
function graft_hook_\number
        endbr64
        mov \size, %r10
        .ifnb \count
        imul \count, %r10
        .endif
        cmp $LARGE_ALLOCATION, %r10
        jae 1f
        load_state
        mov HEAP_BREAK_VARIABLE(%r11), %r10
        mov (%r10), %r10
        cmp HEAP_SEEN_BREAK(%r11), %r10
        jne 1f
        jmp *8 * \number(%r11)
1:      mov $\number, %edx
        jmp allocate_slowly
end_function graft_hook_\number
.endm

/* Shows the call to watch_call first. All arguments reach the real function, also those on the stack. */
.macro watching_hook number
function graft_hook_\number
        endbr64
        .irp register, %rax, %r9, %r8, %rcx, %rdx, %rsi, %rdi
        save \register
        .endr
        mov $\number, %edi
        mov %rsp, %rsi
        call watch_call
        .irp register, %rdi, %rsi, %rdx, %rcx, %r8, %r9, %rax
        load \register
        .endr
        load_state
        jmp *8 * \number(%r11)
end_function graft_hook_\number
.endm

        allocating_hook HOOK_MALLOC, %rdi
        allocating_hook HOOK_CALLOC, %rdi, %rsi
        allocating_hook HOOK_REALLOC, %rsi
        allocating_hook HOOK_NEW, %rdi
        allocating_hook HOOK_NEW_ARRAY, %rdi

function graft_hook_mmap
        endbr64
        jmp hook_mmap
end_function graft_hook_mmap

        .irp number, HOOK_PRCTL, HOOK_SYSCALL, HOOK_SECCOMP_LOAD, HOOK_MLOCKALL, HOOK_SETRLIMIT, HOOK_SETRLIMIT64, \
             HOOK_PRLIMIT, HOOK_PRLIMIT64
        watching_hook \number
        .endr

        /* The distance of each hook from this table, by the hook's number. */
        .balign 4
        .globl hook_distances
        .hidden hook_distances
hook_distances:
        .irp hook, HOOK_MALLOC, HOOK_CALLOC, HOOK_REALLOC, HOOK_NEW, HOOK_NEW_ARRAY, mmap, mmap, HOOK_PRCTL, \
             HOOK_SYSCALL, HOOK_SECCOMP_LOAD, HOOK_MLOCKALL, HOOK_SETRLIMIT, HOOK_SETRLIMIT64, HOOK_PRLIMIT, HOOK_PRLIMIT64
        .long graft_hook_\hook - hook_distances
        .endr

        .section .note.GNU-stack, "", @progbits
