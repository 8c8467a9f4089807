/* An image is an x86-64 ELF program or shared library, as the loader would see it.
 *
 * Segments decide what is loaded. Sections are only a hint, and may be absent altogether. Addresses are those in the
 * file, before any load bias. An open image never changes, so all threads may read it. Spans, names and pointers that
 * come from it are valid until image_close. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vector.h"

#include <elf.h>
#include <sys/types.h>

/* Relative branches reach 2 GiB, and the copies need room too. */
#define IMAGE_MAX_FILE_SIZE (UINT64_C(1) << 32)
#define IMAGE_MAX_CODE_SPAN (UINT64_C(1) << 30)

struct section {
    Elf64_Shdr header;
    const char *name;
};

struct image {
    char *path;
    struct span file;  /* all of its bytes */
    bool owns_mapping; /* image_close unmaps `file` */
    Elf64_Ehdr header;
    VECTOR(Elf64_Phdr) segments; /* all program headers, of any type */
    VECTOR(struct section) sections;
    VECTOR(Elf64_Dyn) dynamic;
    uint64_t base; /* the lowest loaded address, rounded down to a page */
    uint64_t end;  /* just past the highest loaded address */
};

/* Maps and validates a file. On failure the image is left zeroed, and closing it does no harm. */
struct error *image_open(const char *path, struct image *image);

/* As image_open, for a file that is to be rewritten; see file_snapshot. */
struct error *image_open_snapshot(const char *path, struct image *image);

/* As image_open, on bytes that must outlive the image. */
struct error *image_open_memory(const char *name, struct span bytes, struct image *image);

void image_close(struct image *image);

bool image_is_position_independent(const struct image *image);

/* Each of these gives the first segment or section that matches, or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, uint32_t type);
const struct section *image_section(const struct image *image, const char *name);
const struct section *image_section_of_type(const struct image *image, uint32_t type);

/* The loaded segment with the highest address. Every image has one. */
const Elf64_Phdr *image_last_load(const struct image *image);

/* Whether the section has bytes in the file that are loaded. */
bool section_has_loaded_bytes(const struct section *section);

/* The loaded segment that holds `address`, or NULL. */
const Elf64_Phdr *image_segment_at(const struct image *image, uint64_t address);

/* The value of a dynamic tag; zero if it is absent. */
uint64_t image_dynamic_value(const struct image *image, int64_t tag);

/* The string that a dynamic tag such as DT_SONAME names, or NULL. */
const char *image_dynamic_text(const struct image *image, int64_t tag);

/* The string at this offset in the dynamic table; "" if there is none. */
const char *image_dynamic_string(const struct image *image, uint64_t offset);

/* The path of the program's loader, or NULL. */
const char *image_interpreter(const struct image *image);

/* The bytes that a segment or a section has in the file, at their address. NULL gives an empty span. */
struct span image_segment_bytes(const struct image *image, const Elf64_Phdr *segment);
struct span image_section_bytes(const struct image *image, const struct section *section);

/* A cursor at `address`, over the file's bytes of the segment there. It has failed if there are none. */
struct cursor image_cursor(const struct image *image, uint64_t address);

/* Exactly `size` bytes at `address`; an empty span if the file does not hold them. */
struct span image_bytes(const struct image *image, uint64_t address, uint64_t size);

/* Whether the bytes cannot change once the loader is done with them. */
bool image_is_constant(const struct image *image, uint64_t address, uint64_t size);
