/* The listener for work whose messages would only repeat others. */
#include "jobs/listener.h"

static void ignore_progress(const char *activity, const char *subject, size_t done, size_t total)
{
    (void)activity, (void)subject, (void)done, (void)total;
}

static void ignore_message(const char *format, ...)
{
    (void)format;
}

const struct listener quiet_listener = {ignore_progress, ignore_message, ignore_message};
