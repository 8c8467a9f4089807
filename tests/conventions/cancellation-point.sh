#!/usr/bin/env bash
# musl's handler cancels a thread only if its program counter lies between two labels around the system call.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >sleeper.c <<'END'
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
static sem_t started;
static void *sleep_long(void *rounds)
{
    sem_post(&started);
    return (void *)(long)nanosleep(&(struct timespec){rounds ? 1000 : 0, 1}, NULL);
}
int main(int count, char **words)
{
    pthread_t thread;
    void *result;
    sem_init(&started, 0, 0);
    pthread_create(&thread, NULL, sleep_long, words[1][0] == 'r' ? words : NULL);
    sem_wait(&started);
    nanosleep(&(struct timespec){0, 100000000}, NULL);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    printf("%d\n", result == PTHREAD_CANCELED);
}
END
musl-gcc -O2 -static sleeper.c -o named
expect_left_in_place named __syscall_cp_asm 'inside it|range'
strip -o subject named
expect_rewrites_alike ./subject
has '^1$' expected
