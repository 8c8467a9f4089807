/* The job of `graft run`: puts a bundle's files at their original paths, for this process and all that it starts. */
#pragma once

#include "jobs/listener.h"

/* Prepares this process to exec `command`. It fails only for a bundle that is damaged or cannot be trusted. A file that
 * is stale, or that cannot be put in force here, is passed over with a warning, and its original runs. */
struct error *enter_bundle(const char *folder, char *const *command, const struct listener *listener);
