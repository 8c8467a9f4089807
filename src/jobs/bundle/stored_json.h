/* What the two JSON files that Graft stores have in common: a bundle's manifest, and the list of installed files.
 * Each is an object with a "format" and a "version". Keys that a reader does not know are ignored. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/sha256.h"

#include <jansson.h>

/* Reads all of an open regular file. The buffer needs vector_deinit even after a failure. */
struct error *stored_read(int descriptor, byte_buffer *bytes);

/* Parses the text, however an editor saved it, and checks its format and that its version is at most `version`. Only
 * on success is there an object to release. `remedy` ends the message about damage. */
struct error *stored_parse(struct span bytes, const char *format, int version, const char *remedy, json_t **object);

/* Replaces the file in one step, and makes it readable by all. It is on disk when this returns. Releases `object`. */
struct error *stored_write(const char *path, json_t *object);

/* Texts and hashes as JSON values. A text that is not UTF-8, as a path may be, becomes an array of its bytes. */
json_t *stored_from_text(const char *text);
json_t *stored_from_texts(const text_vector *texts);
json_t *stored_from_hash(const struct sha256 *hash);

/* The reverse. Each returns false if the value is absent or of another form. The caller frees the texts either way. */
bool stored_to_text(const json_t *value, char **text);
bool stored_to_texts(const json_t *value, text_vector *texts);
bool stored_to_hash(const json_t *value, struct sha256 *hash);

/* Writes a file's or folder's changes to disk. */
struct error *sync_path(const char *path);
