/* Which files a process has mapped where. A zeroed list is empty. */
#pragma once

#include "base/files/version.h"
#include "binary/elf/image.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset; /* in the file */
    uint32_t file;   /* a number that the list's owner gives; NO_INDEX for anonymous memory */
};

typedef VECTOR(struct mapping) mapping_vector;

/* As mmap does, it takes the place of whatever it covers. */
void mappings_add(mapping_vector *mappings, struct mapping mapping);

const struct mapping *mapping_at(const mapping_vector *mappings, uint64_t address);

/* What the process adds to the image's addresses. Returns false if the mapping is none of the image's code. */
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

struct error *regions_read(pid_t process, region_vector *regions);
void regions_deinit(region_vector *regions);
