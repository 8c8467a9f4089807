/* The names that BOLT gives to a file's code, which .fdata files use in place of addresses. A global symbol keeps
 * its name. A local symbol is `name/N` or `name/FILE/N`, where N counts the symbols of that name from 1, in the
 * order of their addresses. */
#pragma once

#include "base/map.h"
#include "binary/elf/image.h"

/* A function with no symbol is called this, followed by its address in hexadecimal. */
#define BOLT_NAMELESS "__BOLT_FDE_FUNCat"

struct bolt_name {
    uint64_t address;
    uint64_t size; /* zero if it is not known */
    char *name;
};

struct bolt_names {
    VECTOR(struct bolt_name) names;
    struct map by_hash;    /* from a name's hash to its index in `names`, plus one */
    struct map by_address; /* from a function's address to the index of its first name, plus one */
};

/* Reads the symbol table of the file, or else that of its debug file, or else the dynamic symbols. The names are
 * copies, and last until bolt_names_deinit. */
void bolt_names_init(const struct image *image, struct bolt_names *names);
void bolt_names_deinit(struct bolt_names *names);

/* Returns NULL if the name is unknown. A local symbol whose name is unique is found without its number too. */
const struct bolt_name *bolt_name_find(const struct bolt_names *names, const char *name);

/* The name of the function that starts at `address`, or NULL. */
const struct bolt_name *bolt_name_at(const struct bolt_names *names, uint64_t address);
