/* The helper for the probes before system calls that may enter a seccomp sandbox or use the GS base. */
#include "slow_path.inc"

#define SITE_KIND 48(%rsp)

        .text

slow_path graft_system_call_path, note_system_call

/* Argument: a SYSTEM_CALL_BY_* value. The registers are those of the system call, or of the call to its wrapper in libc.
 * Preserves all registers and flags.
 *
 * Returns at once if the call's number is known and is not that of prctl, arch_prctl or seccomp. Otherwise it has
 * note_system_call run as a slow path, with a struct call_registers on the stack. */
function graft_before_system_call
        .irp register, %rax, %rcx, %rdx, %rsi
        save \register
        .endr
        mov %eax, %ecx
        lahf
        seto %al
        save %rax
        cmpl $SYSTEM_CALL_BY_SYSCALL, SITE_KIND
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
