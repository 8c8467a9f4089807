/* Reads a workload from the command line. */
#include "cli/workload.h"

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
    if (option_given(arguments, OPTION_DURATION))
        TRY(parse_seconds("--duration", option_text(arguments, OPTION_DURATION, ""), &workload->duration));
    TRY(option_only_if(arguments, OPTION_DURATION, arguments->command || option_given(arguments, OPTION_PID),
                       "a command after --"));
    return option_only_if(arguments, OPTION_READY, workload_is_server(workload), "--load or --duration");
}
