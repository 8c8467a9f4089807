/* The slow path that the helpers of every kind call. */
#include "slow_path.inc"

        .text

slow_path graft_slow_path, take_slow_path, try_without_system_calls, do_without_slow_path

/* runtime.h describes it. It changes only rax, rcx, rdx and rsi, and needs no stack. A fork wipes the gate, so a child
 * takes a mark of its own, which its parent cannot clear. */
function own_call_mark
        load_memory %rsi
        mov GATE_CALL_MARK(%rsi), %rax
        test %rax, %rax
        jnz 1f
        lea GATE_UNSEEN_CALL_MARK(%rsi), %rax
        mov RUNTIME_PRIVATE_OFFSET + STATE_TALLY(%rsi), %rcx
        test %rcx, %rcx
        jz 1f
        mov $1, %eax
        lock xadd %rax, TALLY_MARKS_TAKEN(%rcx)
        xor %edx, %edx
        divl .Lmark_count(%rip)
        lea TALLY_FIRST_MARK(%rcx, %rdx, 2), %rdx
        xor %eax, %eax
        lock cmpxchg %rdx, GATE_CALL_MARK(%rsi)
        cmove %rdx, %rax
1:      ret
end_function own_call_mark

        .section .rodata
.Lmark_count:
        .long TALLY_MARK_COUNT

        .section .note.GNU-stack, "", @progbits
