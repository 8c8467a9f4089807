/* The helpers that probes for calls use: the fast path of every event. helpers.inc gives the convention that they
 * share, and calls.h tells what happens when the fast path does not suffice. */
#include "../helpers.inc"
#include "calls.h"

/* Where the arguments lie after enter_for_event. */
#define PROBE 64(%rsp)
#define FRAME_DISTANCE 72(%rsp)

/* Saves the registers of struct pushed_event, and keeps the flags in di. */
.macro enter_for_event
        .irp register, %rax, %rcx, %rdx, %rsi, %rdi, %r8, %r9
        save \register
        .endr
        lahf
        seto %al
        mov %eax, %edi
.endm

        .text

/* Records an event in the middle of a function, where its return address is not at the top of the stack. Arguments:
 * twice the distance to that return address, from rsp or, with one added, from rbp; then the probe's word. Preserves
 * all registers and flags. It goes on in graft_trace_event. */
function graft_trace_resume
        enter_for_event
        lea 80 + 128(%rsp), %r8
        mov FRAME_DISTANCE, %rax
        sar %rax
        cmovc %rbp, %r8
        add %rax, %r8
        jmp .Lhas_frame
end_function graft_trace_resume

/* Records an entry or exit, where the function's return address is at the top of the program's stack. Argument: the
 * probe's word, as in struct pushed_event. Preserves all registers and flags.
 *
 * From .Lhas_frame on, r8 is the address of that return address, which identifies the stack frame; the slow path
 * reads it too. The event is built in r9. */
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

        /* Find the thread's entry, in rsi. */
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

        /* The cursor is read before the bases. If a signal handler moves those after that, it also takes the word at
         * the cursor, and the compare-and-swap fails. */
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
        /* The slow path changes rdi, but preserves r9. */
        mov %edi, %r9d
        call graft_slow_path
        mov %r9d, %edi
        jmp .Lleave
end_function graft_trace_event

        .section .note.GNU-stack, "", @progbits
