/* For LD_PRELOAD: interrupts each thread again and again, and ends the program if the two unwinders disagree.
 * The totals go to descriptor 3. */
#include "libgcc_stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

static __thread timer_t timer __attribute__((tls_model("initial-exec")));
static _Atomic size_t stacks, frames, guesses;

/* One shot at a time, so that the program gets on however long a comparison takes. */
static void arm(void)
{
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000}, NULL);
}

static void on_timer(int number, siginfo_t *details, void *context)
{
    (void)number;
    (void)details;
    int saved = errno;
    struct graft_unwind_result result = compare_stacks(context);
    stacks++;
    frames += result.count;
    guesses += result.used_frame_pointers;
    arm();
    errno = saved;
}

__attribute__((constructor)) static void start_timer(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF, ._sigev_un._tid = gettid()};
    compare_stacks(NULL); /* libgcc sets itself up at its first call */
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
    require(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "timer_create");
    arm();
}

__attribute__((destructor)) static void report(void)
{
    dprintf(3, "%zu stacks %zu frames %zu guesses\n", (size_t)stacks, (size_t)frames, (size_t)guesses);
}

struct start {
    void *(*function)(void *);
    void *argument;
};

static void *run_thread(void *argument)
{
    struct start start = *(struct start *)argument;
    free(argument);
    start_timer();
    return start.function(start.argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    struct start *start = malloc(sizeof *start);
    *start = (struct start){function, argument};
    return create(thread, attributes, run_thread, start);
}
