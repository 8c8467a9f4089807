/* Computes for 200 ms and waits for 400, or waits in the ways that its argument names. It fails if a wait is cut short.
 * At the end it prints what the scheduler counted for its main thread, in nanoseconds: running, waiting and runnable.
 */
#include "subject.h"

#include <alloca.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#define MILLISECOND 1000000L

static long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static long runnable_time(void)
{
    char text[100] = "";
    char *rest;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    require(file && fgets(text, sizeof text, file), "schedstat");
    fclose(file);
    strtol(text, &rest, 10);
    return strtol(rest, NULL, 10);
}

SEPARATE static void compute(long milliseconds)
{
    for (long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * MILLISECOND; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 20000; i++)
            continue;
}

SEPARATE static void rest(long milliseconds)
{
    require(usleep((useconds_t)milliseconds * 1000) == 0, "usleep");
    BARRIER();
}

/* The child's end sends a signal that is ignored. */
SEPARATE static void in_epoll(void)
{
    struct epoll_event event;
    if (fork() == 0)
        _exit(usleep(20000));
    require(epoll_wait(epoll_create1(0), &event, 1, 150) == 0, "epoll_wait");
}

SEPARATE static void in_sigtimedwait(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    require(sigtimedwait(&signals, NULL, &(struct timespec){0, 150 * MILLISECOND}) < 0 && errno == EAGAIN,
            "sigtimedwait");
}

/* Only the frame pointer leads out of this function. */
SEPARATE static void below_alloca(size_t size)
{
    volatile char *room = alloca(size);
    room[0] = 0;
    require(poll(NULL, 0, 150) == 0, "poll");
    room[1] = room[0];
}

/* Leaves its return address deep in the stack, and then waits with that inside its own stack frame. */
SEPARATE static void above_leftovers(size_t size, int milliseconds)
{
    volatile char *room = alloca(size);
    room[0] = 0;
    require(poll(NULL, 0, milliseconds) == 0, "poll");
    room[1] = room[0];
}

SEPARATE static void leave_leftovers(void)
{
    volatile char room[8000] = "";
    above_leftovers(8, room[0]);
    BARRIER();
}

SEPARATE static void *replace_program(void *unused)
{
    execlp("sleep", "sleep", "0.5", NULL);
    return unused;
}

static long count_of_waits(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

SEPARATE static void *idle(void *unused)
{
    struct epoll_event event;
    require(epoll_wait(epoll_create1(0), &event, 1, -1) >= 0, "epoll_wait");
    return unused;
}

int main(int count, char **words)
{
    long runnable = -runnable_time();
    long running = -now(CLOCK_THREAD_CPUTIME_ID);
    long elapsed = -now(CLOCK_MONOTONIC);
    pthread_t thread;
    if (has_argument(count, words, "calls")) {
        in_epoll();
        in_sigtimedwait();
        below_alloca((size_t)count * 100);
        leave_leftovers();
        above_leftovers(20000, 100);
    } else if (has_argument(count, words, "unwoken")) {
        below_alloca(100); /* which may have to read pages from the disk */
        long waits = count_of_waits();
        below_alloca(200);
        require(count_of_waits() == waits + 1, "one wait");
    } else if (has_argument(count, words, "exec")) {
        require(pthread_create(&thread, NULL, replace_program, NULL) == 0, "pthread_create");
        pause();
    } else if (has_argument(count, words, "timeout")) {
        require(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, 1000000) == 0, "epoll_wait");
    } else if (has_argument(count, words, "idle")) {
        for (int i = 0; i < 200; i++)
            require(pthread_create(&thread, NULL, idle, NULL) == 0, "pthread_create");
        fclose(fopen("started", "w"));
        while (access("stop", F_OK) != 0)
            rest(20);
    } else {
        compute(200);
        rest(400);
    }
    runnable += runnable_time();
    running += now(CLOCK_THREAD_CPUTIME_ID);
    elapsed += now(CLOCK_MONOTONIC);
    printf("%ld %ld %ld\n", running, elapsed - running - runnable, runnable);
    return 0;
}
