/* Finds an application's files, and their shares, in profiles that were recorded earlier. */
#pragma once

#include "jobs/application/files.h"

/* Adds the files that the profiles know, and tells each which profiles those are. `paths` must outlive that list. */
struct error *survey_profiles(const text_vector *paths, struct application_files *files);
