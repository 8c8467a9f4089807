/* The kernel aborts a restartable sequence when a signal finds the PC between the addresses in its descriptor. This
 * one waits for signals, so it ends in the abort handler unless it runs somewhere else. */
#include "subject.h"

#include <signal.h>
#include <sys/rseq.h>
#include <sys/time.h>

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

SEPARATE static bool is_aborted(void)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    signals = 0;
    __asm__ goto(".pushsection __rseq_cs, \"aw\"\n"
                 ".balign 32\n"
                 "3: .long 0, 0\n"
                 ".quad 1f, 2f - 1f, 4f\n"
                 ".popsection\n"
                 "lea 3b(%%rip), %%rax\n"
                 "mov %%rax, %[descriptor]\n"
                 "1: cmpl $200, %[signals]\n"
                 "jl 1b\n"
                 "2: .pushsection __rseq_failure, \"ax\"\n"
                 ".byte 0x0f, 0xb9, 0x3d\n"
                 ".long %c[signature]\n"
                 "4: jmp %l[aborted]\n"
                 ".popsection"
                 :
                 : [descriptor] "m"(area->rseq_cs), [signals] "m"(signals), [signature] "i"(RSEQ_SIG)
                 : "rax", "cc", "memory"
                 : aborted);
    return false;
aborted:
    return true;
}

SEPARATE static void attempt(void)
{
    puts(is_aborted() ? "aborted" : "ran to its end");
}

int main(int count, char **words)
{
    if (has_argument(count, words, "is-supported"))
        return __rseq_size == 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 1000}, {.tv_usec = 1000}}, NULL);
    for (int left = has_argument(count, words, "train") ? 1 : 3; left > 0; left--)
        attempt();
    return 0;
}
