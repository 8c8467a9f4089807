/* Follows a library whose versioned name has changed in an upgrade, as from libz.so.1.2.13 to libz.so.1.3.1. */
#pragma once

#include "jobs/bundle/bundle.h"

/* Finds the file in the same folder that has the soname of the missing `file`. Returns its real path on this machine,
 * for the caller to free, or NULL. */
char *find_successor(const struct bundle_file *file, const char *root);
