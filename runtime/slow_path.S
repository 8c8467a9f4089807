/* Defines graft_slow_path, which the helpers of every kind call. slow_path.inc gives its calling convention. */
#include "slow_path.inc"

        .text

slow_path graft_slow_path, take_slow_path, try_without_system_calls, do_without_slow_path

/* uint16_t *own_call_mark(void), as runtime.h declares it. It returns its result in rax, changes only rcx, rdx, rsi
 * and the flags beside that, and pushes nothing.
 *
 * The first call after the tally is mapped takes the tally's next mark, and remembers it in the gate. A fork wipes
 * the gate, so a child takes a mark of its own, which its parent cannot clear. */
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
