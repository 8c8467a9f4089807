/* Threads that do a known amount of work when told, and others that check their own results all the time. */
#include "commanded.h"

#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

enum {
    STEPS = 1000,
    OLD_THREADS = 2,
    NEW_THREADS = 2,
};

unsigned library_step(unsigned value);

static pthread_barrier_t barrier;
static unsigned expected;
static atomic_long rounds, generations, spins;
static atomic_bool is_spinning;
static volatile unsigned sink;

SEPARATE static unsigned work_step(unsigned value)
{
    return library_step(value) + 1;
}

SEPARATE static void work(void)
{
    unsigned value = 1;
    for (unsigned i = 0; i < STEPS; i++)
        value = work_step(value + i);
    require(!expected || value == expected, "the work's result");
    if (!expected)
        expected = value;
}

SEPARATE static void jump_from(jmp_buf place, int depth)
{
    if (depth == 0)
        longjmp(place, 1);
    if (depth > 0)
        jump_from(place, depth - 1);
    BARRIER();
}

/* Goes through a jump table. */
SEPARATE static unsigned choose(unsigned value)
{
    switch (value % 6) {
    case 0:
        return library_step(value) * 3;
    case 1:
        return value + 7;
    case 2:
        return library_step(value + 2) ^ 5;
    case 3:
        return value * 11;
    case 4:
        return value >> 1;
    default:
        return ~value;
    }
}

SEPARATE static unsigned other_work(void)
{
    jmp_buf place;
    if (!setjmp(place))
        jump_from(place, 3);
    unsigned sum = 0;
    for (unsigned i = 0; i < 300; i++)
        sum += choose(i);
    return sum;
}

static void *work_when_told(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&barrier);
        work();
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void *work_once(void *unused)
{
    work();
    return unused;
}

static void *keep_busy(void *unused)
{
    for (unsigned first = other_work();; rounds++) {
        for (int i = 0; i < 20; i++)
            require(other_work() == first, "the other work's result");
        usleep(500);
    }
    return unused;
}

/* Each starts the next and ends, so that no list of threads is right for long. */
static void *pass_on(void *unused)
{
    sink = other_work();
    if (++generations % 8 == 0)
        usleep(2000);
    pthread_detach(start_thread(pass_on, NULL));
    return unused;
}

SEPARATE static void *spin(void *unused)
{
    for (unsigned value = 0; is_spinning; spins++)
        sink = value = value & 1 ? value * 3 + 1 : value / 2 + 7;
    return unused;
}

static void on_timer(int number)
{
    sink = choose((unsigned)number);
}

static void start_commotion(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{.tv_usec = 1000}, {.tv_usec = 1000}}, NULL);
    start_thread(keep_busy, NULL);
    start_thread(keep_busy, NULL);
    pthread_detach(start_thread(pass_on, NULL));
}

static void work_in_all_threads(void)
{
    pthread_t threads[NEW_THREADS];
    for (int i = 0; i < NEW_THREADS; i++)
        threads[i] = start_thread(work_once, NULL);
    pthread_barrier_wait(&barrier);
    work();
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < NEW_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void await_progress(const atomic_long *counter)
{
    for (long before = *counter; *counter < before + 3;)
        usleep(200);
}

int main(void)
{
    work();
    pthread_barrier_init(&barrier, NULL, OLD_THREADS + 1);
    for (int i = 0; i < OLD_THREADS; i++)
        start_thread(work_when_told, NULL);
    for (introduce(); next_command(); say_whether(true)) {
        if (command_is("work")) {
            work_in_all_threads();
        } else if (command_is("commotion")) {
            start_commotion();
        } else if (command_is("progress")) {
            await_progress(&rounds);
            await_progress(&generations);
        } else if (command_is("spin")) {
            if (!atomic_exchange(&is_spinning, true))
                start_thread(spin, NULL);
            await_progress(&spins);
        } else {
            require(false, command);
        }
    }
    return 0;
}
