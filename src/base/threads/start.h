/* Starts a thread that takes no signals, so that those stay with the main thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

/* Returns whether the thread has started; if not, errno says why. */
bool thread_start_without_signals(pthread_t *thread, void *(*run)(void *), void *context);
