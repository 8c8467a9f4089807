/* What many of the test programs share. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A function that stays one function, so that a test can find it and count its calls. */
#ifdef __clang__
#define SEPARATE __attribute__((noinline))
#else
#define SEPARATE __attribute__((noipa))
#endif

/* Keeps a call from being dropped, merged with another or turned into a jump. */
#define BARRIER() __asm__ volatile("" ::: "memory")

static inline bool has_argument(int count, char **words, const char *wanted)
{
    return count > 1 && strcmp(words[1], wanted) == 0;
}

static inline void require(bool holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}
