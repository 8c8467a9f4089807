/* Lets a bundle, or a folder of saved profiles, stand for the saved profiles in it. */
#pragma once

#include "base/vector.h"
#include "binary/elf/image.h"

/* Appends the paths of the user's profiles to `paths`, with all the saved profiles of each such folder. */
void list_profiles(const text_vector *given, text_vector *paths);

/* The same for one file. From a folder it takes the profiles of that build, or else those of a file with that name. It
 * is an error if there are none. */
struct error *list_profiles_of(const struct image *image, const text_vector *given, text_vector *paths);
