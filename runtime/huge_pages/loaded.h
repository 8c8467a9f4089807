/* Looks symbols up in the files that the process has loaded, without the loader's help. The start-up code has no
 * imports of its own, and dlsym would change what dlerror returns. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

/* The public start of the loader's struct link_map. */
struct loaded_file {
    uint64_t bias;
    const char *name;
    const Elf64_Dyn *dynamic;
    const struct loaded_file *next;
};

/* The program, whose `next` leads through all files in the order in which they were loaded. NULL if the loader's list
 * cannot be found, as in a static program or without /proc. */
const struct loaded_file *first_loaded_file(void);

struct definition {
    const struct loaded_file *file; /* NULL if there is none, or if it is an IFUNC */
    void *address;
};

/* The first definition of `name` in the files from `file` on, which may be NULL. */
struct definition find_definition(const struct loaded_file *file, const char *name);
