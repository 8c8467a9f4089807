/* Judges a workload and its outcome. */
#include "process/launch/workload.h"

#include <stddef.h>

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
