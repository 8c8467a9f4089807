/* The steps of program_load, in order. Private to this folder. */
#pragma once

#include "rewrite/program/program.h"

enum link_kind {
    LINK_CALL,
    LINK_JUMP, /* also running off a fragment's end */
    LINK_BRANCH,
    LINK_TABLE_ENTRY,
    LINK_DATA,          /* an instruction takes the address of what may be a table of offsets */
    LINK_POINTER_TABLE, /* an absolute address, indexed in steps of 8 */
    LINK_CODE_ADDRESS,  /* an instruction takes an address in the code as a value */
    LINK_CODE_ACCESS,   /* an instruction reads or writes bytes of the code */
    LINK_INDIRECT_CALL, /* the target is its return address */
    LINK_OWN_RETURN,    /* an instruction's operand may be its function's return address; it is its own target */
};

/* A reference out of a fragment. */
struct link {
    uint64_t target;
    uint64_t source; /* the fragment's start for jumps and tables, or zero outside any; else the instruction */
    enum link_kind kind;
};

typedef VECTOR(struct link) link_vector;

/* Any thread may add marks. Addresses outside the code are ignored. */
static inline void program_mark(struct program *program, uint64_t address, uint8_t marks)
{
    if (in_range(address, program->code_start, program->code_size) &&
        (program_marks(program, address) & marks) != marks)
        program->marks[address - program->code_start] |= marks;
}

/* The first reason given is the one that the user sees. */
static inline void fragment_pin(struct fragment *fragment, enum stay_reason reason)
{
    if (fragment && !fragment->stay_reason)
        fragment->stay_reason = reason;
}

/* As program_fragment_at, for the steps that change it. */
static inline struct fragment *fragment_to_change(struct program *program, uint64_t address)
{
    return (struct fragment *)program_fragment_at(program, address);
}

/* After each change to the fragments' ranges. */
void program_index_fragments(struct program *program);

/* Marks a fragment's instructions and all that they refer to, and adds its links. Safe beside other fragments. */
void survey_fragment(struct program *program, struct fragment *fragment, link_vector *links);

/* Marks where bytes that are not known to be code would lead if they were. */
void survey_unknown_bytes(struct program *program, struct span bytes, link_vector *links);

/* Marks the code addresses that relocations, symbols and data hold. Gives the slots that hold them, sorted. */
void mark_pointers(struct program *program, address_vector *slots);

/* Adds and surveys functions that have no FDE, then surveys the bytes that are left. */
void discover_functions(struct program *program, link_vector *links);

/* Marks where code leads that starts at no known instruction. */
void mark_hidden_code(struct program *program);

/* Marks the targets of all that looks like a jump table, and links fragments through them. */
void mark_tables(struct program *program, link_vector *links);

/* Groups the fragments into functions. */
void join_fragments(struct program *program, const link_vector *links);

/* Decides for each function with a personality routine whether its copy may have several parts. */
void judge_personalities(struct program *program);

/* Pins code whose addresses something else depends on. */
void pin_address_bound_code(struct program *program, const link_vector *links, const address_vector *slots);

/* Works out what becomes of the flags across calls and returns. Needs all marks. */
void summarize_flags(struct program *program, const link_vector *links, const address_vector *slots);

/* The address in a slot, as the loader leaves it; zero if it is none of this file's. */
uint64_t pointer_in(const struct program *program, uint64_t slot);
