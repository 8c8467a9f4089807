/* The helper that probes for memory call. Entries are logged inline, so this only decides whether the slow path is
 * needed. helpers.inc gives the convention that all helpers share. */
#include "../helpers.inc"
#include "memory.h"

#define REASON 48(%rsp)
/* At a signal handler's entry, this is the context, to which the kernel also points rdx. */
#define BEHIND_RETURN_ADDRESS 56 + 128 + 8(%rsp)

        .text

/* Argument: a SLOW_PATH_* reason. Preserves all registers and flags, but the slow path may set the GS base.
 *
 * At an entry or after an import, it returns at once if the GS base is this thread's, the thread's stream has
 * announced this module, and no signal led here. In every other case it takes the slow path, with a struct
 * saved_registers on the stack. */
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
