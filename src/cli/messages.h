/* Messages and progress, all on standard error. */
#pragma once

#include "jobs/listener.h"

extern const struct listener terminal_listener;

/* Takes the progress bar away. Comes before any result is printed. */
void progress_end(void);

/* One line, whatever the text holds. */
PRINTF_LIKE(1) void say(const char *format, ...);
