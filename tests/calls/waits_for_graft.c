/* Loads the library that the first argument names, and runs the second as a command. Prints the nanoseconds of each. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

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

int main(int count, char **words)
{
    long before = now();
    int failures = count < 3 || load(words[1]);
    long between = now();
    failures += count < 3 || start(words[2]);
    printf("load %ld\nstart %ld\n", between - before, now() - between);
    return failures;
}
