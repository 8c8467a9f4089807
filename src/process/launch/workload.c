/* Parses a workload's times, and judges its outcome. */
#include "process/launch/workload.h"

#include "base/clock.h"

#include <stdlib.h>

struct error *parse_seconds(const char *source, const char *text, uint64_t *nanoseconds)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 1e-6 && seconds < 1e9))
        return error_usage("%s needs a number of seconds, such as 2.5, not '%s'", source, text);
    *nanoseconds = (uint64_t)(seconds * NANOSECONDS);
    return NULL;
}

bool workload_is_server(const struct workload *workload)
{
    return workload->load || workload->duration;
}

/* A server that fails takes its load with it, so the server is named first. */
struct error *workload_failure(const struct workload *workload, const struct outcome *outcome)
{
    if (outcome->was_interrupted)
        return NULL;
    if (outcome->status)
        return error_create("%s: the %s failed with status %d", workload->command[0],
                            workload_is_server(workload) ? "server" : "command", outcome->status);
    if (outcome->load_status)
        return error_create("the load `%s` failed with status %d%s", workload->load, outcome->load_status,
                            workload->ready ? "" : " (without --ready, it does not wait for the server)");
    return NULL;
}
