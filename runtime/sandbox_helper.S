/* The helper for the probes before system calls that may enter a seccomp sandbox or use the GS base. */
#include "slow_path.inc"

#define SITE_KIND 48(%rsp)

        .text

slow_path graft_system_call_path, note_system_call

/* Takes the slow path with a struct call_registers on the stack, unless the number of the call rules both out. */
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
1:      save %rdi
        call graft_system_call_path
        load %rdi
2:      load %rax
        add $127, %al
        sahf
        .irp register, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        ret
end_function graft_before_system_call

        .section .note.GNU-stack, "", @progbits
