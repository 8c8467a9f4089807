/* The command line of `graft status`: its options, its help, and the job that it runs. */
#include "cli/deployment.h"

static struct error *run(struct arguments *arguments, int *status)
{
    return run_deployment_job(arguments, bundle_status, EXIT_DIFFERENT, status);
}

const struct command status_command = {
    .name = "status",
    .summary = "say whether a bundle's files are up to date",
    .usage = "graft status DIR",
    .description = "A file is current, stale if its original has changed since it was optimized, or missing.\n"
                   "The exit status is 3 if a file is stale or missing.",
    .example = "graft status fast",
    .options = {DEPLOYMENT_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
