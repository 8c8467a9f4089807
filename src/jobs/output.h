/* Writing a result, and never over what it was made from. */
#pragma once

#include "base/buffer.h"
#include "elf/image.h"
#include "jobs/listener.h"

struct error *check_not_input(const char *input, const char *path);

/* Fails early if `path` cannot be written, or is the input itself. */
struct error *check_output(const struct image *input, const char *path);

/* Gives the output the input's mode, and warns if its place may matter. */
struct error *write_output(const struct image *input, const char *path, const byte_buffer *contents,
                           const struct listener *listener);

/* Fails if an export would overwrite this recorded file. */
struct error *check_not_recorded(const char *module, const char *output);
