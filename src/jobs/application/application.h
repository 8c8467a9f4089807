/* The job of `graft optimize` with no FILE: finds the files in which an application spends its time, optimizes those
 * where that pays, and writes them as a bundle.
 *
 * files.h lists the files and decides which are left. Their shares and profiles come from runs of the command (runs.h)
 * or from earlier profiles (survey.h). Only one file is analyzed at a time, so the largest one sets the memory used. */
#pragma once

#include "jobs/application/files.h"

/* Writes the bundle at the options' `output`, unless no file is worth optimizing. If there are `names`, exactly those
 * files are optimized. `files` tells what became of each, the largest share first, and needs application_files_deinit
 * even after a failure. */
struct error *optimize_application(const struct optimize_options *options, const text_vector *names,
                                   struct application_files *files);
