/* Finds an application's files, and their shares, in profiles that were recorded earlier. */
#pragma once

#include "jobs/application/files.h"

/* Appends the paths of the user's profiles to `paths`. A folder of saved profiles stands for all of those. */
void list_profiles(const text_vector *given, text_vector *paths);

/* Adds the files that the profiles know, and tells each which profiles those are. `paths` must outlive that list. */
struct error *survey_profiles(const text_vector *paths, struct application_files *files);
