/* The command line of `graft uninstall`: its options, its help, and the job that it runs. */
#include "cli/deployment.h"

static struct error *run(struct arguments *arguments, int *status)
{
    return run_deployment_job(arguments, bundle_uninstall, EXIT_DONE, status);
}

const struct command uninstall_command = {
    .name = "uninstall",
    .summary = "put back the originals that a bundle replaced",
    .usage = "graft uninstall DIR [--root ROOT]",
    .description = "Puts back each saved original, byte for byte. A file that was upgraded since is left alone.",
    .example = "graft uninstall fast",
    .options = {DEPLOYMENT_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
