/* Keeps root from using a bundle that another user could have changed, and so from running that user's code. */
#pragma once

#include "jobs/bundle/bundle.h"

/* Succeeds at once unless this process is root's. The user who started it through sudo or pkexec is trusted too. */
struct error *bundle_check_trusted(const struct bundle *bundle, const char *root);

/* The same for one folder, in which root is about to keep files. */
struct error *check_folder_trusted(const char *path);
