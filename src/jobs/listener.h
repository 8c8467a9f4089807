/* How a job speaks while it works. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct listener {
    /* `activity` is NULL while a command has the terminal. */
    void (*progress)(const char *activity, const char *subject, size_t done, size_t total);
    PRINTF_LIKE(1) void (*warn)(const char *format, ...);
};
