/* The kernel aborts a restartable sequence when a signal finds the PC between the addresses in its descriptor. This
 * one waits for signals, so it ends in the abort handler unless it runs somewhere else. */
#include "sequence.h"
#include "subject.h"

#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

SEPARATE static bool is_aborted(void)
{
    signals = 0;
    __asm__ goto(SEQUENCE("cmpl $200, %[signals]; jl 1b")
                 :
                 : SEQUENCE_OPERANDS, [signals] "m"(signals)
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
