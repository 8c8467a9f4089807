/* The command line of `graft refresh`: its options, its help, and the job that it runs. */
#include "cli/deployment.h"

static struct error *refresh(const struct deployment *deployment, file_report_vector *reports)
{
    return bundle_refresh(deployment, false, reports);
}

static struct error *refresh_and_install(const struct deployment *deployment, file_report_vector *reports)
{
    return bundle_refresh(deployment, true, reports);
}

static struct error *run(struct arguments *arguments, int *status)
{
    return run_deployment_job(arguments, option_given(arguments, OPTION_INSTALL) ? refresh_and_install : refresh,
                              EXIT_DONE, status);
}

const struct command refresh_command = {
    .name = "refresh",
    .summary = "optimize a bundle's files again after an upgrade",
    .usage = "graft refresh DIR [--install]",
    .description =
        "Optimizes each stale file anew, from the profile and options that the bundle keeps; nothing is trained.\n"
        "A library that has a new versioned name is found by its soname.",
    .example = "graft refresh fast --install",
    .options = {{OPTION_INSTALL, "then install the bundle, as `graft install` does"}, DEPLOYMENT_OPTIONS},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
