/* Stacks through nested handlers, on the thread's stack and on an alternate one; and after a call to nowhere. */
#include "libgcc_stack.h"

#include <pthread.h>
#include <signal.h>

enum {
    ALTERNATE_SIZE = 1 << 17
};

static volatile int handled;
static void *volatile return_address;

static void on_signal(int number, siginfo_t *details, void *context)
{
    (void)details;
    struct graft_unwind_result result = compare_stacks(context);
    require(result.end == GRAFT_UNWIND_COMPLETE && !result.used_frame_pointers, "a whole stack");
    if (number == SIGUSR1)
        raise(SIGUSR2);
    handled++;
}

static void *raise_on(void *alternate)
{
    stack_t stack = {.ss_sp = alternate, .ss_size = ALTERNATE_SIZE, .ss_flags = alternate ? 0 : SS_DISABLE};
    require(sigaltstack(&stack, NULL) == 0, "sigaltstack");
    raise(SIGUSR1);
    return NULL;
}

static void on_fault(int number, siginfo_t *details, void *context)
{
    (void)number;
    (void)details;
    void *frames[3];
    bool is_right = graft_unwind_context(context, frames, 3) == 3 && !frames[0] && frames[2] == return_address;
    _Exit(is_right && handled == 8 ? EXIT_SUCCESS : EXIT_FAILURE);
}

SEPARATE static void call(void (*function)(void))
{
    return_address = __builtin_return_address(0);
    function(); /* NOLINT(clang-analyzer-core.CallAndMessage): the fault is the case */
    BARRIER();
}

int main(void)
{
    static char below_all_stacks[ALTERNATE_SIZE];
    char above_the_thread[ALTERNATE_SIZE];
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    raise_on(below_all_stacks);
    raise_on(above_the_thread);
    raise_on(NULL);
    pthread_t thread;
    require(pthread_create(&thread, NULL, raise_on, above_the_thread) == 0 && !pthread_join(thread, NULL), "thread");
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    call(NULL);
    return EXIT_FAILURE;
}
