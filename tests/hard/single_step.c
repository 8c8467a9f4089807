/* With the trap flag set, a handler runs after every instruction, so also between any two of a probe. It runs the
 * very code that it interrupted, and the number of its runs goes to the file `steps`. */
#include "../programs/subject.h"

#include <signal.h>
#include <ucontext.h>

enum {
    TRAP_FLAG = 0x100
};

static volatile sig_atomic_t is_stepping;
static volatile long steps;

SEPARATE static long leaf(long value)
{
    BARRIER();
    return value * 3;
}

static long (*volatile through_pointer)(long) = leaf;

SEPARATE static long compute(long value)
{
    long sum = 0;
    for (long i = 0; i < 3; i++)
        sum += (value + i) & 1 ? through_pointer(value) : through_pointer(i) + 1;
    return sum;
}

SEPARATE static void on_step(int number, siginfo_t *details, void *context)
{
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    if (details->si_code == SI_KERNEL) /* int3 */
        *flags |= TRAP_FLAG;
    if (!is_stepping)
        *flags &= ~TRAP_FLAG;
    steps += compute(number) > 0;
}

int main(int count, char **words)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    long value = has_argument(count, words, "train") ? 2 : 7;
    is_stepping = true;
    __asm__ volatile("int3");
    long sum = compute(value);
    sum += compute(sum);
    is_stepping = false;
    FILE *file = fopen("steps", "w");
    require(file, "steps");
    fprintf(file, "%ld\n", steps);
    printf("%ld, %s\n", sum, steps > 20 ? "stepped" : "not stepped");
    return fclose(file);
}
