/* Messages and progress, all on standard error. */
#pragma once

#include "jobs/listener.h"

extern const struct listener terminal_listener;

/* Takes the progress bar away. Must be called before any result is printed. */
void progress_end(void);

/* Prints "graft: " and the message. Control characters are escaped, so that it is always one line. */
PRINTF_LIKE(1) void say(const char *format, ...);

/* Says on standard output where an HTML report was written. */
void announce_html_report(const char *path);
