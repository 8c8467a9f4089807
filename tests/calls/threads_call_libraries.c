/* Each of several threads makes library calls of its own, which are the same in every run. Some of them fail. With
 * an argument, the threads take turns. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    THREADS = 3,
    ROUNDS = 10
};

static char names[THREADS][8] = {"first", "second", "third"};
static atomic_int started, finished; /* counts of threads */

/* This makes no library call, since their number would vary. */
static void wait_until(const atomic_int *count, long least)
{
    static const struct timespec nap = {.tv_nsec = 1000000};
    while (*count < least) {
        long number = SYS_nanosleep;
        __asm__ volatile("syscall" : "+a"(number) : "D"(&nap), "S"(NULL) : "rcx", "r11", "memory");
    }
}

/* This makes no tail call, whose return into the C library no probe would see. */
static int compare(const void *first, const void *second)
{
    return strcmp(*(char *const *)first, *(char *const *)second) < 0 ? -1 : 1;
}

static void *work(void *name)
{
    wait_until(&started, ((char *)name - names[0]) / (long)sizeof names[0] + 1);
    for (int round = 0; round < ROUNDS; round++) {
        char path[64];
        snprintf(path, sizeof path, "/no/such/%s/%d", (const char *)name, round);
        const char *words[] = {strrchr(path, '/'), path, name};
        qsort(words, 3, sizeof *words, compare);
        if (access(path, R_OK) == 0 || fopen(path, "r") || strtol(words[0] + 1, NULL, 10) != round)
            abort();
        free(strdup(words[1]));
    }
    finished++;
    wait_until(&finished, THREADS + 1); /* that is, until the process ends */
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
        pthread_create(&thread, NULL, work, names[i]);
    for (int i = 1; i <= THREADS; i++) {
        started = i;
        if (argc > 1 && *argv[1])
            wait_until(&finished, i);
    }
    wait_until(&finished, THREADS);
    return puts("done") < 0;
}
