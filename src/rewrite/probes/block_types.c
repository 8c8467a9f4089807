/* Tells the type of a heap block. DWARF does not give it, so this follows the allocator's result through the next few
 * instructions, until it reaches something that is declared as a pointer to a structure:
 *
 *     call  malloc
 *     mov   %rax, %rbx            a local variable that lives in rbx from here on
 *     mov   %rax, -24(%rbp)       a local variable on the stack, in code that is not optimized
 *     mov   %rax, table(%rip)     a global variable, or a member of one
 *     mov   %rax, 16(%r12)        a member of the structure to which a local variable in r12 points
 *
 * A C++ container instead calls its allocator's `allocate`, whose result has the type. */
#include "rewrite/probes/data_types.h"

#include <dwarf.h>
#include <string.h>

enum {
    MAX_FOLLOWED = 24, /* instructions */
    MAX_NESTING = 16,  /* of lexical blocks */
    FRAME_RECORD = 16, /* the bytes between rbp and the canonical frame address */
};

/* A search for the variable that is at one location, at one address of the code. */
struct variable_search {
    uint64_t address;
    uint8_t atom;   /* DW_OP_fbreg, or one of DW_OP_reg0 to DW_OP_reg15 */
    int64_t offset; /* from the frame base */
    Dwarf_Die type; /* the result: a pointer to a structure */
};

static uint8_t register_atom(uint8_t reg)
{
    static const uint8_t dwarf_numbers[X86_REGISTERS] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};
    return (uint8_t)(DW_OP_reg0 + dwarf_numbers[reg]);
}

static uint32_t pointed_type(struct type_finder *finder, Dwarf_Die pointer)
{
    Dwarf_Die target;
    return dwarf_tag(&pointer) == DW_TAG_pointer_type && type_of(&pointer, &target) ? block_type_number(finder, target)
                                                                                    : NO_TYPE;
}

static bool is_wanted(struct type_finder *finder, Dwarf_Die *variable, struct variable_search *search)
{
    Dwarf_Attribute location;
    Dwarf_Op *steps;
    size_t count;
    return dwarf_attr(variable, DW_AT_location, &location) &&
           dwarf_getlocation_addr(&location, search->address, &steps, &count, 1) == 1 && count == 1 &&
           steps->atom == search->atom && (search->atom != DW_OP_fbreg || (int64_t)steps->number == search->offset) &&
           type_of(variable, &search->type) && pointed_type(finder, search->type) != NO_TYPE;
}

/* Outer variables come first: an inner one may point to the block's first member, or to its base class. */
static bool search_scope(struct type_finder *finder, Dwarf_Die *scope, struct variable_search *search, size_t depth)
{
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) && is_wanted(finder, &child, search))
            return true;
    }
    for (int status = dwarf_child(scope, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) && depth < MAX_NESTING &&
            (dwarf_haspc(&child, search->address) == 1 || dwarf_haspc(&child, search->address - 1) == 1) &&
            search_scope(finder, &child, search, depth + 1))
            return true;
    }
    return false;
}

/* The work on one call. */
struct follower {
    struct type_finder *finder;
    Dwarf_Die function;
    x86_state holders; /* the registers that hold the block's address */
};

static uint32_t type_in_registers(struct follower *follower, uint64_t address)
{
    for (x86_state left = follower->holders; left; left &= left - 1) {
        struct variable_search search = {address, register_atom((uint8_t)__builtin_ctz(left))};
        if (search_scope(follower->finder, &follower->function, &search, 0))
            return pointed_type(follower->finder, search.type);
    }
    return NO_TYPE;
}

static uint32_t type_in_global(struct type_finder *finder, uint64_t address)
{
    const struct data_variable *variable = vector_floor(&finder->data->variables, address);
    uint64_t index;
    if (!variable || address - variable->address >= variable->size ||
        !map_find(&finder->variables, variable->address, &index))
        return NO_TYPE;
    Dwarf_Die type = finder->variable_types.items[index];
    return narrow_to_member(&type, address - variable->address) ? pointed_type(finder, type) : NO_TYPE;
}

/* GCC's frame base is the canonical frame address, and clang's is rbp. */
static uint32_t type_on_stack(struct follower *follower, uint64_t address, int64_t from_rbp)
{
    Dwarf_Attribute base;
    Dwarf_Op *steps;
    size_t count;
    if (!dwarf_attr(&follower->function, DW_AT_frame_base, &base) || dwarf_getlocation(&base, &steps, &count) || !count)
        return NO_TYPE;
    struct variable_search search = {address, DW_OP_fbreg,
                                     from_rbp - (steps->atom == DW_OP_call_frame_cfa ? FRAME_RECORD : 0)};
    return search_scope(follower->finder, &follower->function, &search, 0) ? pointed_type(follower->finder, search.type)
                                                                           : NO_TYPE;
}

/* The type that the block gets from the place to which this instruction stores its address. */
static uint32_t type_in_memory(struct follower *follower, const struct x86_instruction *store)
{
    const struct x86_operand *place = &store->destination;
    if (place->segment_prefix || (place->index != X86_NO_REGISTER && place->base != X86_NO_REGISTER))
        return NO_TYPE;
    if (place->is_rip_relative || place->base == X86_NO_REGISTER)
        return type_in_global(follower->finder, (uint64_t)place->value);
    struct variable_search search = {store->outline.address, register_atom(place->base % X86_REGISTERS)};
    if (!search_scope(follower->finder, &follower->function, &search, 0))
        return place->base == X86_RBP ? type_on_stack(follower, x86_end(&store->outline), place->value) : NO_TYPE;
    return place->value >= 0 && type_of(&search.type, &search.type) &&
                   narrow_to_member(&search.type, (uint64_t)place->value)
               ? pointed_type(follower->finder, search.type)
               : NO_TYPE;
}

/* Conditional branches are taken to fall through, as the test for NULL mostly does. */
static uint32_t follow_result(struct follower *follower, const struct program *program, uint64_t address)
{
    struct span code = program_code_at(program, address);
    struct x86_instruction next;
    uint32_t type = NO_TYPE;
    for (size_t i = 0; i < MAX_FOLLOWED && !type && follower->holders && x86_decode(code, address, &next); i++) {
        bool is_copy = next.operation == X86_MOVE && next.source.kind == X86_OPERAND_REGISTER &&
                       next.source.size == sizeof(uint64_t) && (follower->holders & x86_state_of(next.source.base));
        type = type_in_registers(follower, address);
        if (!type && is_copy && next.destination.kind == X86_OPERAND_MEMORY)
            type = type_in_memory(follower, &next);
        follower->holders &= x86_is_call(next.outline.flow) ? ~(x86_state)X86_CALLER_SAVED : ~next.writes;
        if (is_copy && next.destination.kind == X86_OPERAND_REGISTER)
            follower->holders |= x86_state_of(next.destination.base);
        if (!x86_continues(next.outline.flow))
            break;
        address = x86_end(&next.outline);
    }
    return type;
}

uint32_t find_block_type(struct type_finder *finder, const struct program *program, uint64_t call)
{
    struct indexed_unit *unit = dwarf_index_unit_at(finder->index, call);
    struct follower follower = {finder, .holders = x86_state_of(X86_RAX)};
    uint32_t scope = unit ? indexed_scope_at(unit, call) : NO_INDEX;
    struct x86_outline outline;
    if (scope == NO_INDEX || !x86_decode_outline(program_code_at(program, call), call, &outline))
        return NO_TYPE;
    Dwarf_Die innermost = indexed_scope_entry(unit, scope);
    const char *name = dwarf_text_of(&innermost, DW_AT_name);
    Dwarf_Die result;
    if (name && strcmp(name, "allocate") == 0 && type_of(&innermost, &result) && dwarf_linkage_name(&innermost))
        return dwarf_tag(&result) == DW_TAG_pointer_type && type_of(&result, &result) ? type_number(finder, result)
                                                                                      : NO_TYPE;
    while (unit->scopes.items[scope].parent != NO_INDEX)
        scope = unit->scopes.items[scope].parent;
    follower.function = indexed_scope_entry(unit, scope);
    return x86_is_call(outline.flow) ? follow_result(&follower, program, x86_end(&outline)) : NO_TYPE;
}
