/* Loads the library that the first argument names, and runs the second as a command. Then it waits in two ways for
 * threads that load the third and the fourth. Prints the nanoseconds of each step. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static sem_t loaded;

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

__attribute__((noipa)) int load(const char *path)
{
    return !dlopen(path, RTLD_NOW);
}

__attribute__((noipa)) int start(const char *command)
{
    return system(command) != 0;
}

static void *load_in_thread(void *path)
{
    if (!dlopen(path, RTLD_NOW))
        exit(1);
    sem_post(&loaded);
    return NULL;
}

static void *stay(void *unused)
{
    pause();
    return unused;
}

__attribute__((noipa)) int await(const char *path)
{
    pthread_t loader;
    return pthread_create(&loader, NULL, load_in_thread, (void *)path) || sem_wait(&loaded);
}

/* Here another thread waits for something else. */
__attribute__((noipa)) int join(const char *path)
{
    pthread_t bystander, loader;
    return pthread_create(&bystander, NULL, stay, NULL) ||
           pthread_create(&loader, NULL, load_in_thread, (void *)path) || pthread_join(loader, NULL);
}

static int measure(const char *name, int (*step)(const char *), const char *argument)
{
    long before = now();
    int failures = step(argument);
    printf("%s %ld\n", name, now() - before);
    return failures;
}

int main(int count, char **words)
{
    return count < 5 || sem_init(&loaded, 0, 0) || measure("load", load, words[1]) ||
           measure("start", start, words[2]) || measure("await", await, words[3]) || measure("join", join, words[4]);
}
