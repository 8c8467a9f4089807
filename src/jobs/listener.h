/* How a job tells the user of its progress and of problems that do not stop it. Jobs print no message themselves. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct listener {
    /* Shows that step `done` of `total` is under way. A NULL `activity` clears the display, for a command that is about
     * to use the terminal. */
    void (*progress)(const char *activity, const char *subject, size_t done, size_t total);
    PRINTF_LIKE(1) void (*warn)(const char *format, ...);
    /* Announces a long step in a line of its own, which a log keeps too. */
    PRINTF_LIKE(1) void (*note)(const char *format, ...);
};

/* A listener that tells nobody. */
extern const struct listener quiet_listener;
