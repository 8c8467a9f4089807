/* What the description of a module says about its data: its variables, its allocation sites, and their types. It is
 * stored as one piece of a traced_code (code.h), and parsed only by reports that need it. Texts are borrowed. */
#pragma once

#include "base/buffer.h"

/* Types are numbered from one, and each is a structure or a class. An array has the type of its elements. */
enum {
    NO_TYPE
};

/* The size of an *open* type: that of a block which holds one structure, and then more than DWARF tells. */
#define OPEN_TYPE_SIZE (UINT64_C(1) << 48)

struct data_field {
    uint64_t offset;
    uint64_t size;
    const char *name; /* "" for a base class or an anonymous member */
    uint32_t type;    /* NO_TYPE, or a lower number than that of the type that has this field */
};

struct data_type {
    const char *name;
    uint64_t size;
    uint32_t first_field; /* an index into the module's fields; a type's are sorted by offset */
    uint32_t field_count;
};

/* A symbol, or a part of a section that has no symbol and takes the section's name. */
struct data_variable {
    uint64_t address; /* in the file; of a thread-local variable, its offset in the block */
    uint64_t size;
    const char *name;
    uint32_t type;
};

typedef VECTOR(struct data_variable) data_variable_vector;

/* A call of the allocator for which there is DWARF. Its place in the source is the innermost one, among the inlined
 * calls there, that is in no system header. */
struct data_site {
    uint64_t address;
    const char *function; /* "" if it is not known, as is `file` */
    const char *file;
    uint32_t line;
    uint32_t type; /* of the block, if that can be told */
};

/* A zeroed value is empty. Variables and sites are sorted by address, and variables do not overlap. */
struct module_data {
    VECTOR(struct data_type) types;
    VECTOR(struct data_field) fields;
    data_variable_vector variables;
    data_variable_vector thread_locals; /* only a program's own, whose block ends at each thread's FS base */
    uint64_t thread_block_size;
    VECTOR(struct data_site) sites;
};

void module_data_write(const struct module_data *data, byte_buffer *bytes);

/* Parses the bytes, which must outlive `data`. If they are damaged, `data` is left empty and the result is false. */
bool module_data_read(struct span bytes, struct module_data *data);
void module_data_deinit(struct module_data *data);

/* In the place of a field's offset, for bytes that belong to no field. */
#define NO_FIELD (UINT64_MAX - 1)

/* Finds the innermost field that holds the byte at `offset` in an array of this type. Returns the offset that this
 * field has in the first element of each array around it, or NO_FIELD. Unless `name` is NULL, a name such as
 * `items[].key` is appended to it. */
uint64_t find_field(const struct module_data *data, uint32_t type, uint64_t offset, byte_buffer *name);

/* These tell the library's code from the program's own, by its source file or by its mangled name. */
bool is_system_header(const char *path);
bool is_cxx_library_symbol(const char *symbol);
