/* What `graft optimize` prints when it is done, for one file and for a bundle. */
#pragma once

#include "jobs/application/files.h"

void print_file_summary(const struct optimize_options *options, const struct optimize_result *result,
                        const struct tuning *tuning);
void print_file_json(const struct optimize_options *options, const struct optimize_result *result,
                     const struct tuning *tuning);

void print_bundle_summary(const struct application_files *files);
void print_bundle_json(const struct application_files *files);
