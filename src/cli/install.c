/* The command line of `graft install`: its options, its help, and the job that it runs. */
#include "cli/deployment.h"

static struct error *run(struct arguments *arguments, int *status)
{
    return run_deployment_job(arguments, bundle_install, EXIT_DONE, status);
}

const struct command install_command = {
    .name = "install",
    .summary = "put a bundle's files in place of the originals",
    .usage = "graft install DIR [--root ROOT]",
    .description =
        "Saves the originals in /var/lib/graft, then replaces each current file in one step. The file keeps its\n"
        "owner, mode, capabilities and hard links. An upgrade overwrites it as usual; then use `graft refresh`.",
    .example = "graft install fast",
    .options = {DEPLOYMENT_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
