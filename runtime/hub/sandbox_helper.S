/* The helper for the probes before system calls that may enter a seccomp sandbox or use the GS base. */
#include "../helpers.inc"

#include <asm/unistd.h>

#define SITE_KIND 48(%rsp)

        .text

/* Leaves a struct call_registers on the stack for C, unless the number of the call rules both out. */
function graft_before_system_call
        .irp register, %rax, %rcx, %rdx, %rsi
        save \register
        .endr
        mov %eax, %ecx
        lahf
        seto %al
        save %rax
        cmpl $SITE_CALLS_SYSCALL, SITE_KIND
        cmove %edi, %ecx
        ja 1f
        cmp $__NR_prctl, %ecx
        je 1f
        cmp $__NR_arch_prctl, %ecx
        je 1f
        cmp $__NR_seccomp, %ecx
        jne 2f
1:      lea 8(%rsp), %rcx
        mov %rdi, %rdx
        call_c_keeping note_system_call, %rcx, %rdx, %rdi, %r8, %r9, %r10, %r11
2:      load %rax
        add $127, %al
        sahf
        load_in_reverse %rax, %rcx, %rdx, %rsi
        ret
end_function graft_before_system_call

        .section .note.GNU-stack, "", @progbits
