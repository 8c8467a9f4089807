/* An *owner* is what the accesses to some data are counted for: a variable, an allocation site with all its blocks, a
 * thread's stack, or one of a few catch-alls. Owners never move. They point into the recording's modules. */
#pragma once

#include "recording/memory/module_data.h"
#include "report/simulate/misses.h"
#include "report/simulate/ranges.h"

enum data_kind {
    DATA_GLOBAL,
    DATA_HEAP,
    DATA_STACK,
    DATA_OTHER,
    DATA_KINDS,
};

/* The owners of the kind DATA_OTHER. */
enum other_owner {
    OTHER_UNKNOWN,
    OTHER_ALLOCATOR,    /* what the allocator touches outside any block */
    OTHER_THREAD_LOCAL, /* what lies near a thread's FS base, and is no variable of the program */
    OTHER_LOADED_FILE,  /* what the loader has mapped, while none of its code has run */
    OTHER_CODE,         /* fetches */
    OTHER_OWNERS,
};

struct field_misses {
    uint64_t offset; /* as find_field gives it */
    struct miss_counts counts;
};

struct data_owner {
    uint64_t bytes[2]; /* read and written */
    enum data_kind kind;
    const char *name;               /* a symbol, or a fixed text; NULL for a site without DWARF, and for a stack */
    struct memory_module *module;   /* NULL if it has none */
    const struct module_data *data; /* that of the module that defines `type` */
    uint64_t address;               /* in the file: of a variable, or of a site's first call */
    const struct data_site *site;   /* NULL without DWARF */
    uint32_t type;
    bool is_thread_local;
    bool is_in_library;         /* of a site: it lies in C++'s library, or in a system header */
    struct trace_thread thread; /* of a stack */
    uint64_t blocks;            /* how many a site has allocated */
    uint64_t size;              /* of a variable, or of all those blocks */
    struct miss_counts counts;
    VECTOR(struct field_misses) fields;
    struct map field_numbers; /* by a field's offset: an index into `fields`, plus one */
};

/* To start, call data_owners_init. */
struct data_owners {
    VECTOR(struct data_owner *) all; /* it starts with those of enum other_owner */
    struct map variables;            /* by the address of a struct data_variable: its owner's */
    struct map calls;                /* by a hash of a call's module and place: its owner's address */
    struct map sites;                /* by a hash of a place in the source: likewise */
    struct map containers;           /* by a hash of a site's owner and a type: likewise */
    struct map module_data;          /* by a module's address: that of its struct module_data */
    size_t modules_without_data;     /* they were described by an older Graft */
};

void data_owners_init(struct data_owners *owners);
void data_owners_deinit(struct data_owners *owners);

/* The module's data, which is parsed on first use. */
const struct module_data *data_of_module(struct data_owners *owners, const struct memory_module *module);

/* These find or add an owner. `module` is NULL for a call whose place is not known. */
struct data_owner *owner_of_variable(struct data_owners *owners, struct memory_module *module,
                                     const struct data_variable *variable);
struct data_owner *owner_of_call(struct data_owners *owners, struct memory_module *module, uint32_t place);

/* Finds or adds the owner of the blocks that a site in the library allocates for a call of a container's function. It
 * has the place of that call, and the type that the library's site tells. */
struct data_owner *owner_of_container(struct data_owners *owners, const struct data_owner *call,
                                      const struct data_owner *library);

struct data_owner *add_stack_owner(struct data_owners *owners, struct trace_thread thread);

/* Counts a miss at this address for the extent's owner, and for the field there. */
void count_miss(const struct extent *extent, uint64_t address, const struct miss *miss);
