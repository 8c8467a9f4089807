/* For programs that a test attaches to: they say their process ID, then answer each line of input with one line. */
#pragma once

#include "subject.h"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

static char command[256];

static inline void say_number(long number)
{
    dprintf(STDOUT_FILENO, "%ld\n", number);
}

static inline void say_whether(bool is_right)
{
    dprintf(STDOUT_FILENO, "%s\n", is_right ? "ok" : "wrong");
}

/* Where Yama is on, only an ancestor could attach otherwise. */
static inline void introduce(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    say_number(getpid());
}

static inline bool command_is(const char *name)
{
    size_t length = strcspn(command, " \n");
    return length == strlen(name) && strncmp(command, name, length) == 0;
}

static inline long command_number(void)
{
    return strtol(command + strcspn(command, " "), NULL, 0);
}

/* A read that fails, as with a spurious EINTR, ends the program. */
static inline bool next_command(void)
{
    require(fgets(command, sizeof command, stdin), "reading a command");
    return !command_is("exit");
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, run, argument) == 0, "pthread_create");
    return thread;
}
