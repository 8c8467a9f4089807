/* Writes a rewritten file, with the owner, mode and privileges of its original. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/image.h"
#include "jobs/listener.h"

/* Fails early if `path` cannot be written, or is the input or its debug file. */
struct error *check_output(const struct image *input, const char *path);

/* Gives the output the access rules and privileges of the input, which must be from open_input. Warns of those that it
 * cannot give. */
struct error *write_output(const struct image *input, const char *path, const byte_buffer *contents,
                           const struct listener *listener);

/* Warns if an output that is to be used at `path` may depend on lying where its original does. */
void warn_of_place(const struct image *input, const char *path, const struct listener *listener);
