/* Works with two kinds of ELF note: the build ID, and SystemTap's statically defined tracing (SDT) probes. */
#pragma once

#include "base/buffer.h"
#include "binary/elf/image.h"
#include "binary/elf/origin_format.h"

/* A build ID in hexadecimal, with a terminator. */
struct build_id_text {
    char digits[2 * BUILD_ID_MAX_SIZE + 1];
};

/* The contents of the first loaded note of this owner and type; empty if there is none. */
struct span image_find_note(const struct image *image, const char *owner, uint32_t type);

/* The contents of the build ID's note, which a linker script may have left out of every PT_NOTE; empty if there is
 * none. */
struct span image_find_build_id(const struct image *image);

/* The build ID. A file without one gets a hash of its code, which `strip` does not change. */
struct build_id image_build_id(const struct image *image);

/* Fills `id` with a hash of `contents`. */
void build_id_compute(struct span contents, uint8_t *id, size_t size);

bool build_ids_equal(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_format(const struct build_id *id);

/* A rewritten file keeps the original's .gnu_debuglink under this name, where only Graft looks. */
#define ORIGINAL_DEBUG_LINK ".graft.old_debuglink"

#define SDT_SECTION_NAME ".note.stapsdt"

/* A `nop` on which a tracer may put a breakpoint. */
struct sdt_probe {
    uint64_t address;
    struct span details; /* the rest of the note: base, semaphore, names, arguments */
};

typedef VECTOR(struct sdt_probe) sdt_probe_vector;

/* Appends the file's SDT probes, and sorts them by address. Their details borrow the image's bytes. */
void image_read_sdt_probes(const struct image *image, sdt_probe_vector *probes);

/* Appends the probe's note to the contents of a .note.stapsdt section. */
void sdt_probe_write(const struct sdt_probe *probe, byte_buffer *section);
