/* signal_storm same|alternate: a timer interrupts traced code again and again, and the handler's own calls fill the
 * buffer. Prints how often `leaf` was called outside the handler, and how often the handler ran. */
#include "../programs/subject.h"

#include <signal.h>
#include <sys/time.h>

enum {
    SIGNALS = 3000,
    CALLS_IN_HANDLER = 200,
};

static volatile sig_atomic_t signals;

SEPARATE static void leaf(void)
{
    BARRIER();
}

SEPARATE static void in_handler(void)
{
    BARRIER();
}

SEPARATE static void on_timer(int number)
{
    (void)number;
    for (int i = 0; i < CALLS_IN_HANDLER; i++)
        in_handler();
    if (++signals < SIGNALS)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 10}, NULL);
}

SEPARATE static void branch(void)
{
    leaf();
    BARRIER();
}

int main(int count, char **words)
{
    static char stack[1 << 16];
    if (has_argument(count, words, "alternate"))
        require(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0, "sigaltstack");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGALRM);
    long calls = 0;
    for (; signals < SIGNALS; calls++)
        branch();
    printf("%ld %d\n", calls, signals);
    return 0;
}
