/* Undoes one installation: for `uninstall`, and for `install` when a file has left the bundle. */
#pragma once

#include "jobs/deploy/deployment.h"
#include "jobs/deploy/installer.h"

/* The bundle's file that lies at one of the installation's names, or NULL. */
const struct bundle_file *file_of_installation(const struct bundle *bundle, const char *root,
                                               const struct installation *installation);

/* Puts the saved original back under each of the names that has not been upgraded, and reports on the file. */
struct error *restore_original(struct installer *installer, struct installation *installation,
                               const struct bundle *bundle, file_report_vector *reports);
