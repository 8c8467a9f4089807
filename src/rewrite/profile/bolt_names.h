/* The names that BOLT gives to a file's code. A local symbol is `name/N` or `name/FILE/N`, where N counts its namesakes
 * in the order of their addresses. */
#pragma once

#include "base/map.h"
#include "binary/elf/image.h"

#define BOLT_NAMELESS "__BOLT_FDE_FUNCat"

struct bolt_name {
    uint64_t address;
    uint64_t size; /* zero if it is not known */
    char *name;
};

struct bolt_names {
    VECTOR(struct bolt_name) names;
    struct map by_hash;
    struct map by_address;
};

/* From the symbols of the file or of its debug file. */
void bolt_names_init(const struct image *image, struct bolt_names *names);
void bolt_names_deinit(struct bolt_names *names);

/* Each gives NULL if there is none. A local symbol with no namesake is found without its number too. */
const struct bolt_name *bolt_name_find(const struct bolt_names *names, const char *name);
const struct bolt_name *bolt_name_at(const struct bolt_names *names, uint64_t address);
