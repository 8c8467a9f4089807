#include "../helpers.inc"
#include "calls.h"

#define PROBE 64(%rsp)
#define FRAME_DISTANCE 72(%rsp)

.macro enter_for_event
        .irp register, %rax, %rcx, %rdx, %rsi, %rdi, %r8, %r9
        save \register
        .endr
        lahf
        seto %al
        mov %eax, %edi
.endm

        .text

/* Beside the probe's word, this takes the distance to the frame's return address, doubled; from rbp if it is odd. */
function graft_trace_resume
        enter_for_event
        lea 80 + 128(%rsp), %r8
        mov FRAME_DISTANCE, %rax
        sar %rax
        cmovc %rbp, %r8
        add %rax, %r8
        jmp .Lhas_frame
end_function graft_trace_resume

function graft_trace_event
        enter_for_event
        lea 72 + 128(%rsp), %r8
.Lhas_frame:
        lea graft_config(%rip), %rsi
        add CONFIG_MEMORY(%rsi), %rsi
        mov GATE_THREADS(%rsi), %rcx
        mov PROBE, %r9d
        cmp $PROBE_CHECKS_THREAD, %r9d
        jae .Lslowly
        add GATE_FIRST_FUNCTION(%rsi), %r9d
        test %rcx, %rcx
        jz .Lslowly

        rdfsbase %rdx
        imul $THREAD_HASH_FACTOR, %edx, %eax
        shr $32 - THREAD_BUCKET_BITS, %eax
        mov (%rcx, %rax, 8), %rsi
.Ltry_thread:
        test %rsi, %rsi
        jz .Lslowly
        cmp THREAD_BASE(%rsi), %rdx
        jne .Lnext_thread
        mov THREAD_ID_WORD(%rsi), %rax
        mov (%rax), %eax
        cmp THREAD_EXPECTED_ID(%rsi), %eax
        jne .Lslowly

        /* The cursor is read first: if a handler moves the bases after that, its word is no longer free. */
        mov THREAD_CURSOR(%rsi), %rcx
        cmp THREAD_LIMIT(%rsi), %rcx
        jae .Lslowly
        mov %r8, %rax
        shr $3, %rax
        shl $EVENT_FRAME_BITS, %r9
        mov %ax, %r9w
        shl $EVENT_TIME_BITS, %r9
        sub THREAD_FRAME_BASE(%rsi), %rax
        shr $EVENT_FRAME_BITS, %rax
        jnz .Lslowly
        rdtsc
        shl $32, %rdx
        or %rax, %rdx
        and $(1 << EVENT_TIME_BITS) - 1, %eax
        or %rax, %r9
        sub THREAD_TICKS(%rsi), %rdx
        shr $EVENT_TIME_BITS, %rdx
        jnz .Lslowly
        xor %eax, %eax
        lock cmpxchg %r9, (%rcx)
        jne .Lslowly
        add $8, %rcx
        mov %rcx, THREAD_CURSOR(%rsi)

.Lleave:
        .cfi_remember_state
        mov %edi, %eax
        add $127, %al
        sahf
        .irp register, %r9, %r8, %rdi, %rsi, %rdx, %rcx, %rax
        load \register
        .endr
        ret
        .cfi_restore_state

.Lnext_thread:
        mov THREAD_NEXT(%rsi), %rsi
        jmp .Ltry_thread

.Lslowly:
        mov %edi, %r9d
        call graft_slow_path
        mov %r9d, %edi
        jmp .Lleave
end_function graft_trace_event

        .section .note.GNU-stack, "", @progbits
