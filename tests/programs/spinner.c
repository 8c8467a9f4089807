/* Spends its CPU time in known places, in the way that its argument names. */
#include "subject.h"

#include <pthread.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long cpu_milliseconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

SEPARATE static void spin(long milliseconds)
{
    for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

#ifndef HEAVY
#define HEAVY heavy
#endif

SEPARATE static void HEAVY(void)
{
    spin(150);
    BARRIER();
}

SEPARATE static void light(void)
{
    spin(50);
    BARRIER();
}

SEPARATE static void descend(int depth)
{
    volatile char room[1000];
    room[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        HEAVY();
    room[1] = room[0];
}

static void *worker(void *goes_on)
{
    pthread_setname_np(pthread_self(), "worker");
    do
        descend(goes_on ? 300 : 0);
    while (goes_on && access("stop", F_OK) != 0);
    return NULL;
}

int main(int count, char **words)
{
    pthread_t thread;
    if (has_argument(count, words, "threads")) {
        pthread_create(&thread, NULL, worker, NULL);
        light();
        pthread_join(thread, NULL);
    } else if (has_argument(count, words, "fork")) {
        if (fork())
            light();
        else
            HEAVY();
        wait(NULL);
    } else if (has_argument(count, words, "exec")) {
        light();
        execv(words[2], words + 2);
    } else if (has_argument(count, words, "deep")) {
        descend(300);
    } else if (has_argument(count, words, "until-stopped")) {
        pthread_create(&thread, NULL, worker, words);
        if (count > 2)
            pthread_exit(NULL);
        pthread_join(thread, NULL);
    } else {
        HEAVY();
        light();
    }
    return 0;
}
