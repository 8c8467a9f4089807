/* Pins the callers of code that works with its return address: it reads data that follows the call, or resumes some
 * bytes further on, as the helper of a split stack does. A copy of the caller has other bytes there.
 *
 * Merely reading the return address, as `__builtin_return_address` does, is no such sign. */
#include "program/pins.h"

#include <string.h>

enum {
    DWARF_FRAME_POINTER = 6,
    MOST_PROLOGUE_INSTRUCTIONS = 64,
};

static bool is_word_at(const struct x86_operand *operand, uint8_t base, int64_t offset)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->base == base && operand->index == X86_NO_REGISTER &&
           operand->value == offset && operand->size == sizeof(uint64_t);
}

/* Whether the instruction takes the return address from there, and the code then depends on what lies behind it. */
static bool works_with_word_at(const struct program *program, const struct x86_instruction *instruction, uint8_t base,
                               int64_t offset)
{
    bool is_read = instruction->operation == X86_MOVE ? is_word_at(&instruction->source, base, offset)
                                                      : is_word_at(&instruction->destination, base, offset);
    return is_read && (uses_of_value(program, instruction->outline.address) & (X86_USE_ACCESS | X86_USE_RESUME_BEHIND));
}

static bool works_with_return_by_row(const struct program *program, uint64_t address)
{
    struct cfi_row row;
    struct x86_instruction instruction;
    if (!program_row_at(program, address, &row) ||
        !x86_decode(program_code_at(program, address), address, &instruction))
        return false;
    const struct cfi_rule *rule = &row.registers[CFI_RETURN_ADDRESS];
    bool is_plain = rule->kind == CFI_AT_OFFSET && row.cfa_expression.kind == CFI_UNSPECIFIED &&
                    (row.cfa_register == CFI_STACK_POINTER || row.cfa_register == DWARF_FRAME_POINTER);
    return is_plain &&
           works_with_word_at(program, &instruction, row.cfa_register == CFI_STACK_POINTER ? X86_RSP : X86_RBP,
                              (int64_t)row.cfa_offset + rule->value);
}

/* Without an FDE, or with one that hides the caller's frame, the return address is followed through the pushes and
 * subtractions with which the code opens. */
static bool works_with_return_by_prologue(const struct program *program, const struct fragment *fragment)
{
    struct span code = fragment_code(program, fragment);
    struct x86_instruction next;
    int64_t depth = 0;
    int64_t frame_depth = -1;
    uint64_t address = fragment->start;
    for (uint32_t i = 0; i < MOST_PROLOGUE_INSTRUCTIONS && x86_decode(code, address, &next); i++) {
        if (works_with_word_at(program, &next, X86_RSP, depth) ||
            (frame_depth >= 0 && works_with_word_at(program, &next, X86_RBP, frame_depth)))
            return true;
        bool is_to_frame_pointer = next.operation == X86_MOVE && next.destination.base == X86_RBP;
        if (is_to_frame_pointer && next.source.kind == X86_OPERAND_REGISTER && next.source.base == X86_RSP)
            frame_depth = depth;
        else if (x86_pushed(&next))
            depth += (int64_t)sizeof(uint64_t);
        else if (next.operation == X86_SUBTRACT && (next.writes & x86_state_of(X86_RSP)) &&
                 next.source.kind == X86_OPERAND_IMMEDIATE)
            depth += next.source.value;
        else if (!x86_continues(next.outline.flow) ||
                 ((next.writes & x86_state_of(X86_RSP)) && !x86_is_call(next.outline.flow)))
            break;
        address = x86_end(&next.outline);
    }
    return false;
}

/* Compilers call these at each entry under -pg. They drop every call whose return address lies outside the old code.
 * They usually lie in another file, where they cannot be looked at. */
static bool is_profiling_hook(const char *name)
{
    return strcmp(name, "mcount") == 0 || strcmp(name, "_mcount") == 0 || strcmp(name, "__fentry__") == 0;
}

/* `users` holds the address of each function that works with its return address. */
static void find_users(const struct program *program, const link_vector *links, struct map *users)
{
    vector_for_each (link, links)
        if (link->kind == LINK_OWN_RETURN && works_with_return_by_row(program, link->source))
            *map_at(users, program_function_at(program, link->source)->address) = true;
    vector_for_each (function, &program->functions) {
        const struct fragment *first = function_first_fragment(program, function);
        bool has_usual_frame = first->frame && !first->starts_inside_frame;
        if (first->reads_return_address || (function->name && is_profiling_hook(function->name)) ||
            (!has_usual_frame && (program_marks(program, first->start) & MARK_CALLED) &&
             works_with_return_by_prologue(program, first)))
            *map_at(users, function->address) = true;
    }
}

static bool is_user(const struct program *program, const struct map *users, uint64_t callee)
{
    uint64_t unused;
    const struct relocation *import = program_import_of_stub(program, callee);
    if (import && is_profiling_hook(import_name(program->image, import)))
        return true;
    return map_find(users, import ? import->target : callee, &unused);
}

/* A function that jumps to a user hands it its own return address. */
static void add_tail_callers(const struct program *program, const link_vector *links, struct map *users)
{
    for (size_t known = 0; known != users->count;) {
        known = users->count;
        vector_for_each (link, links) {
            uint64_t unused;
            bool is_jump = link->kind == LINK_JUMP || link->kind == LINK_BRANCH;
            if (is_jump && map_find(users, link->target, &unused) &&
                !program_fragment_at(program, link->target)->reads_return_address)
                *map_at(users, program_function_at(program, link->source)->address) = true;
        }
    }
}

void pin_for_used_return_addresses(struct program *program, const link_vector *links)
{
    struct map users = {0};
    find_users(program, links, &users);
    add_tail_callers(program, links, &users);
    uint64_t callee = 0;
    bool pins_callers = false;
    vector_for_each (link, links) {
        if (link->kind == LINK_CALL && link->target != callee)
            pins_callers = is_user(program, &users, callee = link->target);
        bool calls_hook =
            link->kind == LINK_CALL_THROUGH_SLOT &&
            is_profiling_hook(import_name(program->image, relocation_at(&program->relocations, link->target)));
        if ((link->kind == LINK_CALL && pins_callers) || calls_hook)
            pin_function_at(program, link->source, STAY_RETURN_ADDRESS_USED);
    }
    map_deinit(&users);
}
