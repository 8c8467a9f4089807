/* Waits inside a restartable sequence. Whatever takes the thread off its processor must abort that sequence. */
#include "commanded.h"

#include <sys/rseq.h>

/* The kernel clears the descriptor whenever it looks at it, so to be inside without one is to have been overlooked. */
SEPARATE static bool is_aborted(void)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    __asm__ goto(".pushsection __rseq_cs, \"aw\"\n"
                 ".balign 32\n"
                 "3: .long 0, 0\n"
                 ".quad 1f, 2f - 1f, 4f\n"
                 ".popsection\n"
                 "lea 3b(%%rip), %%rax\n"
                 "mov %%rax, %[descriptor]\n"
                 "1: cmpq $0, %[descriptor]\n"
                 "jne 1b\n"
                 "2: .pushsection __rseq_failure, \"ax\"\n"
                 ".byte 0x0f, 0xb9, 0x3d\n"
                 ".long %c[signature]\n"
                 "4: jmp %l[aborted]\n"
                 ".popsection"
                 :
                 : [descriptor] "m"(area->rseq_cs), [signature] "i"(RSEQ_SIG)
                 : "rax", "cc", "memory"
                 : aborted);
    return false;
aborted:
    return true;
}

static void *answer(void *unused)
{
    for (introduce(); next_command();)
        say_whether(true);
    exit(0);
    return unused;
}

int main(int count, char **words)
{
    if (has_argument(count, words, "is-supported"))
        return __rseq_size == 0;
    start_thread(answer, NULL);
    for (;;)
        require(is_aborted(), "a sequence ran on after a stop");
}
