#include "../helpers.inc"
#include "memory.h"

#define REASON 48(%rsp)
#define BEHIND_RETURN_ADDRESS 56 + 128 + 8(%rsp)

        .text

/* Returns at once if the GS base is this thread's, the module is known to its stream, and no signal brought it here. */
function graft_trace_event
        .irp register, %rax, %rcx, %rdx, %rsi
        save \register
        .endr
        lahf
        seto %al
        save %rax
        cmpl $SLOW_PATH_WHEN_FULL, REASON
        jae 1f
        lea BEHIND_RETURN_ADDRESS, %rax
        cmp %rax, %rdx
        je 1f
        lea graft_config(%rip), %rsi
        add CONFIG_MEMORY(%rsi), %rsi
        cmpq $0, GATE_THREADS(%rsi)
        je 1f
        rdgsbase %rcx
        mov %rcx, %rax
        sub GATE_THREADS(%rsi), %rax
        cmp $CALLS_HUB_SIZE, %rax
        jae 1f
        rdfsbase %rax
        cmp THREAD_BASE(%rcx), %rax
        jne 1f
        mov GATE_MODULE_COUNT(%rsi), %eax
        cmp THREAD_MODULES(%rcx), %eax
        ja 1f
        mov THREAD_ID_WORD(%rcx), %rax
        mov (%rax), %eax
        cmp THREAD_EXPECTED_ID(%rcx), %eax
        jne 1f
2:      .cfi_remember_state
        load %rax
        add $127, %al
        sahf
        .irp register, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        ret
        .cfi_restore_state
1:      save %rdi
        call graft_slow_path
        load %rdi
        jmp 2b
end_function graft_trace_event

        .section .note.GNU-stack, "", @progbits
