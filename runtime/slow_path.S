/* Defines graft_slow_path, which the helpers of every kind call. slow_path.inc gives its calling convention. */
#include "slow_path.inc"

        .text

slow_path graft_slow_path, take_slow_path, try_without_system_calls, do_without_slow_path

/* uint16_t *own_breadcrumb(void), as runtime.h declares it. It returns its result in rax, changes only rcx, rdx, rsi
 * and the flags beside that, and pushes nothing.
 *
 * The first call after the tally is mapped takes the tally's next breadcrumb, and remembers it in the gate. A fork wipes
 * the gate, so a child takes a breadcrumb of its own, which its parent cannot clear. */
function own_breadcrumb
        load_memory %rsi
        mov GATE_BREADCRUMB(%rsi), %rax
        test %rax, %rax
        jnz 1f
        lea GATE_UNSEEN_BREADCRUMB(%rsi), %rax
        mov RUNTIME_PRIVATE_OFFSET + STATE_TALLY(%rsi), %rcx
        test %rcx, %rcx
        jz 1f
        mov $1, %eax
        lock xadd %rax, TALLY_BREADCRUMBS_TAKEN(%rcx)
        xor %edx, %edx
        divl .Lbreadcrumb_count(%rip)
        lea TALLY_FIRST_BREADCRUMB(%rcx, %rdx, 2), %rdx
        xor %eax, %eax
        lock cmpxchg %rdx, GATE_BREADCRUMB(%rsi)
        cmove %rdx, %rax
1:      ret
end_function own_breadcrumb

        .section .rodata
.Lbreadcrumb_count:
        .long TALLY_BREADCRUMB_COUNT

        .section .note.GNU-stack, "", @progbits
