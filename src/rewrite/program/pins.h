/* Code that knows its own address stays where it is: it is "pinned". A copy runs at other addresses, so anything
 * that looks at a program counter or a return address, or at the code's bytes, would be misled by one. Such code is
 * found by its signs in the file, which docs/architecture.md lists. Each pin_*.c file searches for one family of
 * them. Private to this folder.
 *
 * An address that is only ever jumped to is no such sign, since the original stays valid: computed-goto labels and
 * landing pads do not keep a function from moving. */
#pragma once

#include "binary/x86/value_uses.h"
#include "rewrite/program/chance.h"
#include "rewrite/program/survey.h"

/* An address inside a function that data, or the function's own code, holds as a value. It may be just a label,
 * which pin_for_held_addresses decides once it has all of the function's. */
struct held_address {
    uint64_t target;
    uint64_t instruction; /* the one that takes the address; zero for data */
    uint32_t uses;        /* what that instruction and those after it do with it, as from uses_of_value */
    bool is_in_data;
};

typedef VECTOR(struct held_address) held_address_vector;

/* A use beyond those of enum x86_use: the value is handed to a function that copies, compares or unprotects bytes. */
enum {
    USE_AS_BYTES = 1 << 16
};

/* The most that two addresses may lie apart to count as a range, if the only sign is that padding follows the higher.
 * That sign is weak, since the higher may be just an empty function. */
enum {
    MOST_UNMEASURED_BYTES = 4096
};

/* Pins the function that holds `address`, if there is one. */
void pin_function_at(struct program *program, uint64_t address, enum stay_reason reason);

/* Pins every function that overlaps the range, unless the range covers all of the file's main code. */
void pin_range(struct program *program, uint64_t start, uint64_t end);

/* What the code does next with the value that the instruction at `address` produces: bits of enum x86_use, and
 * USE_AS_BYTES. */
uint32_t uses_of_value(const struct program *program, uint64_t address);

/* Whether the address lies in a fragment, and is neither its start nor another entry that is called. */
bool is_inner_address(const struct program *program, uint64_t address);

/* Whether a call ends at `address`. */
bool is_return_address(const struct program *program, uint64_t address);

/* The fragment that ends at `address`, if only padding or the section's end follows there; else NULL. */
const struct fragment *fragment_closed_by(const struct program *program, uint64_t address);

/* The searches, by where they find their signs: in instructions, in pointers in data, and in offsets in data. Each adds
 * to `held` the addresses that it cannot judge alone. */
void pin_for_taken_addresses(struct program *program, const xref_vector *xrefs, held_address_vector *held);
void pin_for_listed_pointers(struct program *program, const xref_vector *xrefs, const address_vector *pointers,
                             held_address_vector *held);
void pin_for_listed_offsets(struct program *program, const xref_vector *xrefs, held_address_vector *held);

/* Pins each function that has an address in `held` which is no label. Sorts `held`. */
void pin_for_held_addresses(struct program *program, held_address_vector *held);

/* Pins the callers of functions that work with their return address. */
void pin_for_used_return_addresses(struct program *program, const xref_vector *xrefs);

/* Whether the address lies in a section that is neither code nor a compiler's ordinary data. */
bool is_in_special_section(const struct program *program, uint64_t address);

/* Whether the instruction there is of a kind that programs patch while they run: a `nop`, a jump or a call. */
bool is_patch_site(const struct program *program, uint64_t address);

/* Whether a signal may strike at a function's very first instruction, because that traps, or accesses memory through a
 * pointer. A handler may then know the place by the function's own address. */
bool may_be_known_by_start(const struct program *program, uint64_t address);
