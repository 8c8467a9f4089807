/* Reads a workload from the command line. */
#include "cli/workload.h"

#include "base/clock.h"

static struct error *read_duration(const struct arguments *arguments, uint64_t *duration)
{
    const char *text = option_text(arguments, OPTION_DURATION, "0");
    char *end;
    double seconds = strtod(text, &end);
    if (option_given(arguments, OPTION_DURATION) && (*end || !(seconds >= 1e-6 && seconds < 1e9)))
        return error_usage("--duration needs a number of seconds, such as 2.5, not '%s'", text);
    *duration = (uint64_t)(seconds * NANOSECONDS);
    return NULL;
}

static struct error *read_shell_command(const struct arguments *arguments, enum option_id id, const char **text)
{
    TRY(option_only_if(arguments, id, arguments->command, "a command after --"));
    return option_given(arguments, id) ? option_word(arguments, id, NULL, text) : NULL;
}

struct error *read_workload(const struct arguments *arguments, struct workload *workload)
{
    *workload = (struct workload){arguments->command};
    TRY(read_shell_command(arguments, OPTION_READY, &workload->ready));
    TRY(read_shell_command(arguments, OPTION_LOAD, &workload->load));
    TRY(read_duration(arguments, &workload->duration));
    TRY(option_only_if(arguments, OPTION_DURATION, arguments->command || option_given(arguments, OPTION_PID),
                       "a command after --"));
    return option_only_if(arguments, OPTION_READY, workload_is_server(workload), "--load or --duration");
}
