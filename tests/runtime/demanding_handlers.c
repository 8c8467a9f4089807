/* demanding_handlers: threads work while a timer's handler uses much stack, checks that both it and the code that it
 * interrupted are on the thread's own stack, and now and then leaves by siglongjmp. Prints how often it left. */
#include "../programs/subject.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    THREADS = 24, /* more than the runtime has private stacks */
    STACK_SIZE = 1 << 20,
    HANDLER_BYTES = 100000,
    ESCAPES = 300,
};

static __thread uintptr_t stack_top;
static __thread sigjmp_buf escape;
static _Atomic uint32_t signals;
static _Atomic uint32_t escapes;
static volatile uint64_t total;

SEPARATE static void work(void)
{
    total += (uint64_t)getppid();
}

static bool is_on_own_stack(uintptr_t address)
{
    return stack_top - address < STACK_SIZE;
}

static void on_timer(int number, siginfo_t *details, void *context)
{
    (void)details;
    volatile char bytes[HANDLER_BYTES];
    for (size_t i = 0; i < sizeof bytes; i += 512)
        bytes[i] = (char)number;
    if (!is_on_own_stack((uintptr_t)bytes) ||
        !is_on_own_stack((uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP]))
        _exit(3);
    work();
    if (++signals % 2) {
        escapes++;
        siglongjmp(escape, 1);
    }
}

static void set_blocked(int how)
{
    sigset_t timer;
    sigemptyset(&timer);
    sigaddset(&timer, SIGALRM);
    pthread_sigmask(how, &timer, NULL);
}

static void *run(void *unused)
{
    stack_top = (uintptr_t)__builtin_frame_address(0);
    sigsetjmp(escape, 1);
    set_blocked(SIG_UNBLOCK);
    while (escapes < ESCAPES)
        work();
    set_blocked(SIG_BLOCK);
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    set_blocked(SIG_BLOCK);
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO}, NULL);
    for (size_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, run, NULL) == 0, "pthread_create");
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%u\n", (unsigned)escapes);
}
