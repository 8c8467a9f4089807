/* Tracks which files a process has mapped where, so that its addresses can be turned into those of an ELF file. */
#pragma once

#include "base/files/version.h"
#include "binary/elf/image.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* in the file */
    uint32_t file;   /* a number that the list's owner gives; NO_INDEX for anonymous memory */
};

/* The mappings of one process, sorted and disjoint. A zeroed list is empty. */
typedef VECTOR(struct mapping) mapping_vector;

/* Adds a mapping. As with mmap, it replaces whatever it overlaps. */
void mappings_add(mapping_vector *mappings, struct mapping mapping);

/* The mapping that holds `address`, or NULL. */
const struct mapping *mapping_at(const mapping_vector *mappings, uint64_t address);

/* Computes the load bias, which the process adds to the image's addresses. Returns false if the mapping covers no
 * executable segment of the image. */
bool mapping_bias(const struct mapping *mapping, const struct image *image, uint64_t *bias);

/* A line of /proc/PID/maps. */
struct mapped_region {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_code;
    bool is_read_only;
    char *path; /* "" for anonymous memory */
};

typedef VECTOR(struct mapped_region) region_vector;

/* Appends the lines of the process's /proc/PID/maps, which come sorted by address. */
struct error *regions_read(pid_t process, region_vector *regions);
void regions_deinit(region_vector *regions);
