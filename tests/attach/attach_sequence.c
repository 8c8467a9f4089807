/* Waits inside a restartable sequence. Whatever takes the thread off its processor must abort that sequence. */
#include "../programs/commanded.h"
#include "../programs/sequence.h"

/* The kernel clears the descriptor whenever it looks at it, so to be inside without one is to have been overlooked. */
SEPARATE static bool is_aborted(void)
{
    __asm__ goto(SEQUENCE("cmpq $0, %[descriptor]; jne 1b") : : SEQUENCE_OPERANDS : "rax", "cc", "memory" : aborted);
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
