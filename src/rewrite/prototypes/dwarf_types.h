/* Says how the System V ABI passes a value of a type that DWARF describes, and how to show it. */
#pragma once

#include "rewrite/prototypes/prototype.h"

#include <elfutils/libdw.h>

struct classified_type {
    struct value_source shown;  /* without a place */
    struct passing passing;     /* as an argument */
    bool is_known;              /* otherwise `passing` means nothing, and so do the places of all later arguments */
    bool is_returned_in_memory; /* through a hidden pointer, which is the first argument */
};

/* Classifies the type of a parameter, or a function's result. */
struct classified_type classify_type_of(Dwarf_Die *owner);

/* Gives the type of a parameter, a member or a function, without its typedefs and qualifiers. Returns false for void.
 */
bool plain_type_of(Dwarf_Die *owner, Dwarf_Die *type);

/* The value of an attribute that is a number, which the DIE may inherit from its origin; or `fallback`. */
uint64_t attribute_number(Dwarf_Die *die, uint32_t name, uint64_t fallback);
bool attribute_flag(Dwarf_Die *die, uint32_t name);

/* Visits the children of a DIE. `child` is a Dwarf_Die. */
#define for_each_child(child, parent)                                                                                  \
    for (int status_ = dwarf_child(parent, &(child)); status_ == 0; status_ = dwarf_siblingof(&(child), &(child)))
