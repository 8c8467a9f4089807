/* A new thread inherits its creator's signal mask, so all signals are blocked while it is created. */
#include "base/threads/start.h"

#include <errno.h>
#include <signal.h>

bool thread_start_without_signals(pthread_t *thread, void *(*run)(void *), void *context)
{
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    errno = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return !errno;
}
