/* The list of imports in the description of a `calls` module. The module's last functions stand for its traced imports,
 * and the list says which file provides each of them. docs/formats.md has the encoding. */
#pragma once

#include "recording/counts/module.h"

/* A file that defines some imports. */
struct provider {
    const char *path; /* borrowed */
    struct build_id id;
};

struct import_definition {
    uint64_t address;  /* in the provider */
    uint32_t provider; /* an index into the list's `providers`, or NO_INDEX if none was found */
};

/* A zeroed list is empty. */
struct import_list {
    VECTOR(struct provider) providers;
    VECTOR(struct import_definition) definitions; /* one for each import */
};

/* Appends the list, unless it is empty. Call this before module_end. */
void module_put_imports(byte_buffer *description, const struct import_list *list);

/* The list's paths point into the description. It needs import_list_deinit even after a failure. */
struct error *module_read_imports(const struct module *module, struct import_list *list);
void import_list_deinit(struct import_list *list);
