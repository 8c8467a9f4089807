/* What the commands `status`, `install`, `uninstall` and `refresh` share: their arguments, and their table of files. */
#pragma once

#include "cli/command.h"
#include "jobs/deploy/deployment.h"

#define DEPLOYMENT_OPTIONS                                                                                             \
    {OPTION_ROOT, "work on the system in this folder, as if it were /"},                                               \
    {                                                                                                                  \
        OPTION_JSON, "print the files as JSON"                                                                         \
    }

typedef struct error *deployment_job(const struct deployment *deployment, file_report_vector *reports);

/* Runs the job on the bundle that the arguments name, and prints each file. If the job fails, the files are printed
 * only if it changed some. Sets `status` to `status_if_behind` if one is stale or missing. */
struct error *run_deployment_job(const struct arguments *arguments, deployment_job *job, int status_if_behind,
                                 int *status);
