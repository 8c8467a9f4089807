/* The steps of program_load, in the order in which they run. Private to this folder.
 *
 * To "survey" code is to decode it once, mark every byte that it refers to, and list its cross-references ("xrefs")
 * for the later steps. Those steps also share `pointers`: the sorted addresses of the words of data that hold code
 * addresses. */
#pragma once

#include "rewrite/program/program.h"

enum xref_kind {
    XREF_CALL,           /* a direct call */
    XREF_JUMP,           /* a direct jump, or running off a fragment's end */
    XREF_BRANCH,         /* a conditional jump */
    XREF_TABLE_ENTRY,    /* what may be a jump table of one fragment leads into another */
    XREF_DATA,           /* an instruction takes the address of what may be a table of offsets */
    XREF_POINTER_TABLE,  /* an instruction indexes an absolute address in steps of 8 */
    XREF_CODE_ADDRESS,   /* an instruction takes an address in the code as a value */
    XREF_CODE_ACCESS,    /* an instruction reads or writes bytes of the code */
    XREF_INDIRECT_CALL,  /* `target` is the call's return address */
    XREF_RETURN_ADDRESS, /* an instruction's operand may be its function's return address; `target` equals `source` */
};

/* A reference from code to an address.
 *
 * For jumps, branches, table entries, XREF_DATA and XREF_POINTER_TABLE, `source` is the start of the fragment that
 * refers, or zero outside all fragments. For the other kinds it is the instruction. */
struct xref {
    uint64_t target;
    uint64_t source;
    enum xref_kind kind;
};

typedef VECTOR(struct xref) xref_vector;

/* Whether the xref comes from a direct call, jump or conditional jump. */
static inline bool xref_is_direct_branch(const struct xref *xref)
{
    return xref->kind == XREF_CALL || xref->kind == XREF_JUMP || xref->kind == XREF_BRANCH;
}

/* Any thread may add marks. Addresses outside the code are ignored. */
static inline void program_mark(struct program *program, uint64_t address, uint8_t marks)
{
    if (in_range(address, program->code_start, program->code_size) &&
        (program_marks(program, address) & marks) != marks)
        program->marks[address - program->code_start] |= marks;
}

/* Keeps the fragment from moving; it may be NULL. The first reason given is the one that the user sees. Once
 * functions exist, use pin_function_at instead. */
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

/* Rebuilds the index that program_fragment_at uses. Call it after each change to the fragments' ranges. */
void program_index_fragments(struct program *program);

/* Marks a fragment's instructions and all that they refer to, and appends its xrefs. Different fragments may be
 * surveyed at once, each thread with xrefs of its own. */
void survey_fragment(struct program *program, struct fragment *fragment, xref_vector *xrefs);

/* For bytes that are not known to be code: marks what they would refer to if they were. */
void survey_unknown_bytes(struct program *program, struct span bytes, xref_vector *xrefs);

/* Marks the code addresses that relocations, symbols and data hold, and fills `pointers`. */
void mark_pointers(struct program *program, address_vector *pointers);

/* Adds and surveys functions that have no FDE, then surveys the bytes that are left. */
void discover_functions(struct program *program, xref_vector *xrefs);

/* Follows code that starts where the survey saw no instruction, and marks its branches' targets. */
void mark_hidden_code(struct program *program);

/* Marks the targets of all that looks like a jump table, and adds xrefs for those that lie in other fragments. */
void mark_tables(struct program *program, xref_vector *xrefs);

/* Groups the fragments into functions. */
void join_fragments(struct program *program, const xref_vector *xrefs);

/* Decides for each function with a personality routine whether its copy may have several parts. */
void check_personalities(struct program *program);

/* Keeps in place the code whose addresses something else depends on (rewrite/program/pins.h). */
void pin_address_bound_code(struct program *program, const xref_vector *xrefs, const address_vector *pointers);

/* Works out what becomes of the flags across calls and returns (rewrite/program/liveness.h). Needs all marks. */
void summarize_flags(struct program *program, const xref_vector *xrefs, const address_vector *pointers);

/* The value of the word at address `pointer`, as the loader leaves it. It is zero for an import that the file does
 * not define, and for a word with no relocation in a position-independent file. */
uint64_t pointer_target(const struct program *program, uint64_t pointer);
