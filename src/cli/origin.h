/* Prints what `graft inspect` shows of the files that Graft itself wrote. */
#pragma once

#include "binary/elf/image.h"

/* Prints where a rewritten file came from. */
struct error *print_origin(const struct image *image, bool as_json);

/* Prints which build a saved profile is of, and the hash by which outputs name it. */
struct error *print_saved_profile(const char *path, struct span file, bool as_json);
