/* The steps of program_load, in order. Private to this folder. */
#pragma once

#include "program/program.h"

enum link_kind {
    LINK_CALL,
    LINK_JUMP, /* also running off a fragment's end */
    LINK_BRANCH,
    LINK_TABLE_ENTRY,
    LINK_DATA,          /* a `lea` of data */
    LINK_POINTER_TABLE, /* an absolute address, indexed in steps of 8 */
};

/* A reference out of a fragment. */
struct link {
    uint64_t target;
    uint64_t source; /* the fragment's start */
    enum link_kind kind;
};

typedef VECTOR(struct link) link_vector;

/* Marks a fragment's instructions and all that they refer to, and adds its links. Safe beside other fragments. */
void survey_fragment(const struct program *program, struct fragment *fragment, link_vector *links);

/* Marks where bytes that are not known to be code would lead if they were. */
void survey_unknown_bytes(const struct program *program, struct span bytes, link_vector *links);

/* Marks the code addresses that relocations, symbols and data hold. Gives the slots that hold them. */
void mark_pointers(struct program *program, address_vector *slots);

/* Adds and surveys functions that have no FDE, then surveys the bytes that are left. */
void discover_functions(struct program *program, link_vector *links);

/* Marks where code leads that starts at no known instruction. */
void mark_hidden_code(const struct program *program);

/* Marks the targets of all that looks like a jump table, and links fragments through them. */
void mark_tables(struct program *program, link_vector *links);

/* Pins code whose addresses something else depends on. */
void pin_address_bound_code(struct program *program, const link_vector *links, const address_vector *slots);

/* Groups the fragments into functions. */
void join_fragments(struct program *program, link_vector *links);

/* The address in a slot, as the loader leaves it; zero if it is none of this file's. */
uint64_t pointer_in(const struct program *program, uint64_t slot);
