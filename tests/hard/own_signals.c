/* Handles its own traps and faults, blocks every signal, and shows that nothing else touched either. */
#include "../programs/subject.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static volatile char *page;
static volatile sig_atomic_t traps;
static volatile sig_atomic_t faults;

SEPARATE static void on_trap(int number)
{
    traps += number == SIGTRAP;
}

SEPARATE static void on_fault(int number)
{
    faults += number == SIGSEGV;
    mprotect((void *)page, PAGE, PROT_READ | PROT_WRITE);
}

SEPARATE static void trap_and_fault(void)
{
    __asm__ volatile("int3");
    mprotect((void *)page, PAGE, PROT_NONE);
    page[0]++;
}

SEPARATE static void show_signals(void)
{
    sigset_t mask;
    sigset_t pending;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigpending(&pending);
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf("%d",
               (action.sa_handler != SIG_DFL) + 2 * sigismember(&mask, number) + 4 * sigismember(&pending, number));
    }
    printf(" traps %d faults %d\n", traps, faults);
    fflush(stdout);
}

int main(int count, char **words)
{
    static char stack[1 << 15];
    show_signals();
    page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGTRAP, &(struct sigaction){.sa_handler = on_trap}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, NULL);
    for (int left = has_argument(count, words, "train") ? 1 : 3; left > 0; left--)
        trap_and_fault();

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pid_t child = fork();
    if (child > 0)
        waitpid(child, NULL, 0);
    show_signals();
    return 0;
}
