/* A rewritten file's provenance: which Graft wrote it, with which options, and from which original and profile.
 *
 * It lies in a loaded section of ELF notes, which `strip` keeps. Each note is of the standard type NT_VERSION, which
 * has a name and no contents, so readelf prints it as text and elflint accepts it. The names have the form
 * "Graft KEY=VALUE", and a reader passes over keys that it does not know. Nothing in them may depend on the place or
 * time of the rewrite, since the same input must give the same bytes. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/image.h"

#define PROVENANCE_SECTION_NAME ".note.graft"

/* It owns its texts. A zeroed one is empty, and any text may be NULL. */
struct provenance {
    char *version;         /* of Graft */
    char *command;         /* such as "optimize" or "instrument calls" */
    text_vector options;   /* those that shaped the file, each as one word: "--huge-pages", "--shuffle=7" */
    char *original_sha256; /* in hexadecimal */
    char *profile_sha256;  /* of the profile's canonical form (rewrite/profile/digest.h) */
};

/* Starts the provenance of a file that this Graft's `command` makes from `original`. */
void provenance_init(const char *command, const struct image *original, struct provenance *provenance);
void provenance_deinit(struct provenance *provenance);

PRINTF_LIKE(2) void provenance_add_option(struct provenance *provenance, const char *format, ...);

/* Appends the notes to a buffer whose size is a multiple of four. */
void provenance_encode(const struct provenance *provenance, byte_buffer *notes);

/* Reads a segment of notes. If none is Graft's, the provenance is empty. It needs provenance_deinit even after a
 * failure. */
struct error *provenance_decode(struct span notes, struct provenance *provenance);

/* The same for all notes of a file. Stand-ins and the outputs of the first release have an empty provenance. */
struct error *image_read_provenance(const struct image *image, struct provenance *provenance);
