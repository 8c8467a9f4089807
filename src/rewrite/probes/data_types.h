/* Copies the layouts of structures from DWARF to a module's description, and finds the types of its variables and of
 * the blocks that it allocates. Private to this folder. */
#pragma once

#include "recording/memory/module_data.h"
#include "rewrite/program/program.h"
#include "symbolize/index.h"

/* To start, set `data` and `index` in a zeroed one. The texts that it adds to `data` are borrowed from the index. */
struct type_finder {
    struct module_data *data;
    struct dwarf_index *index;
    struct map numbers;   /* by the address of a structure's DIE: its type's number */
    struct map variables; /* by a variable's address: the DIE of its type, as an index into `variable_types` */
    VECTOR(Dwarf_Die) variable_types;
};

void type_finder_deinit(struct type_finder *finder);

/* The number of the type, or of its elements if it is an array. NO_TYPE if that is no structure or class. */
uint32_t type_number(struct type_finder *finder, Dwarf_Die type);

/* The same for a block to which a pointer to this type points. The type is open if the structure ends in a flexible
 * array, or has virtual functions and so may be the base of a larger one. */
uint32_t block_type_number(struct type_finder *finder, Dwarf_Die type);

/* The DIE of the type of a variable, a member or a pointer's target, without typedefs and qualifiers. */
bool type_of(Dwarf_Die *entry, Dwarf_Die *type);

/* Finds the type of the innermost member that starts at this offset in a value of type `*type`, and puts it there. */
bool narrow_to_member(Dwarf_Die *type, uint64_t offset);

/* Sets the types of the variables, which must all have been added. */
void find_variable_types(struct type_finder *finder);

/* The type of the block that the call at this address allocates, or NO_TYPE. It needs find_variable_types first. */
uint32_t find_block_type(struct type_finder *finder, const struct program *program, uint64_t call);
