/* Pins the callers of code that works with its return address: it compares it, reads data that follows the call, or
 * resumes some bytes further on, as the helper of a split stack does. A copy of the caller would mislead it.
 *
 * Merely reading the return address, as `__builtin_return_address` does, is no such sign. */
#include "rewrite/program/pins.h"

#include <string.h>

enum {
    DWARF_FRAME_POINTER = 6,
    MOST_TRACKED_INSTRUCTIONS = 256,
};

static bool is_word_at(const struct x86_operand *operand, uint8_t base, int64_t offset)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->base == base && operand->index == X86_NO_REGISTER &&
           operand->value == offset && operand->size == sizeof(uint64_t);
}

enum return_use {
    RETURN_READ = 1 << 0,
    RETURN_WRITTEN = 1 << 1,
    /* It is both read and written, or is used in a way that depends on where it points. */
    RETURN_WORKED_WITH = RETURN_READ | RETURN_WRITTEN,
};

/* What the instruction does with the return address, which lies at `offset(base)`. Returns bits of enum return_use. */
static uint32_t use_of_word_at(const struct program *program, const struct x86_instruction *instruction, uint8_t base,
                               int64_t offset)
{
    bool is_move = instruction->operation == X86_MOVE;
    if (is_move && is_word_at(&instruction->destination, base, offset))
        return RETURN_WRITTEN;
    if (!is_word_at(&instruction->source, base, offset) && !is_word_at(&instruction->destination, base, offset))
        return 0;
    bool is_changed = instruction->writes_memory &&
                      (instruction->operation == X86_ADD && instruction->source.kind == X86_OPERAND_REGISTER);
    uint32_t uses = uses_of_value(program, instruction->outline.address);
    return is_changed || (uses & (X86_USE_ACCESS | X86_USE_RESUME_BEHIND | X86_USE_COMPARISON)) ? RETURN_WORKED_WITH
                                                                                                : RETURN_READ;
}

/* As use_of_word_at, with the return address found by the instruction's unwind row. */
static uint32_t use_by_row(const struct program *program, uint64_t address)
{
    struct cfi_row row;
    struct x86_instruction instruction;
    if (!program_row_at(program, address, &row) ||
        !x86_decode(program_code_at(program, address), address, &instruction))
        return 0;
    const struct cfi_rule *rule = &row.registers[CFI_RETURN_ADDRESS];
    if (rule->kind != CFI_AT_OFFSET || row.cfa_expression.kind != CFI_UNSPECIFIED ||
        (row.cfa_register != CFI_STACK_POINTER && row.cfa_register != DWARF_FRAME_POINTER))
        return 0;
    return use_of_word_at(program, &instruction, row.cfa_register == CFI_STACK_POINTER ? X86_RSP : X86_RBP,
                          (int64_t)row.cfa_offset + rule->value);
}

/* Where the return address lies, as offsets from rsp and from rbp. */
struct frame {
    int64_t from_stack_pointer;
    int64_t from_frame_pointer; /* negative while rbp is no frame pointer */
};

/* Returns false if the instruction moves the stack pointer by an unknown amount. */
static bool track_frame(struct frame *frame, const struct x86_instruction *next)
{
    const struct x86_operand *source = &next->source;
    if (next->operation == X86_MOVE && next->destination.kind == X86_OPERAND_REGISTER &&
        next->destination.base == X86_RBP)
        frame->from_frame_pointer =
            source->kind == X86_OPERAND_REGISTER && source->base == X86_RSP ? frame->from_stack_pointer : -1;
    if (!(next->writes & x86_state_of(X86_RSP)) || x86_is_call(next->outline.flow))
        return true;
    if (x86_pushed(next))
        frame->from_stack_pointer += (int64_t)sizeof(uint64_t);
    else if (next->outline.traits & X86_READS_TOP_OF_STACK)
        frame->from_stack_pointer -= (int64_t)sizeof(uint64_t);
    else if (source->kind == X86_OPERAND_IMMEDIATE && (next->operation == X86_SUBTRACT || next->operation == X86_ADD))
        frame->from_stack_pointer += next->operation == X86_SUBTRACT ? source->value : -source->value;
    else
        return false;
    return frame->from_stack_pointer >= 0;
}

/* Collects the uses of the return address without unwind rows, by tracking the stack pointer along forward branches.
 * This serves functions with no FDE, or with one that hides the caller's stack frame. */
static uint32_t use_by_tracking(const struct program *program, struct span code, uint64_t address, struct frame frame,
                                uint32_t *budget)
{
    uint32_t uses = 0;
    for (struct x86_instruction next; *budget && x86_decode(code, address, &next); address = x86_end(&next.outline)) {
        --*budget;
        uses |= use_of_word_at(program, &next, X86_RSP, frame.from_stack_pointer);
        uses |= frame.from_frame_pointer < 0 ? 0 : use_of_word_at(program, &next, X86_RBP, frame.from_frame_pointer);
        if ((next.outline.flow == X86_BRANCH || next.outline.flow == X86_JUMP) && next.outline.target > address)
            uses |= use_by_tracking(program, code, next.outline.target, frame, budget);
        if (!x86_continues(next.outline.flow) || !track_frame(&frame, &next))
            break;
    }
    return uses;
}

static bool works_with_return_by_tracking(const struct program *program, const struct fragment *first)
{
    uint32_t budget = MOST_TRACKED_INSTRUCTIONS;
    bool has_usual_frame = first->unwind_entry && !first->starts_inside_frame;
    return !has_usual_frame && (program_marks(program, first->start) & MARK_CALLED) &&
           use_by_tracking(program, fragment_code(program, first), first->start, (struct frame){0, -1}, &budget) ==
               RETURN_WORKED_WITH;
}

/* Compilers call these hooks at each function's entry under -pg. A hook drops every call whose return address lies
 * outside the original code. It usually lies in another file, where it cannot be looked at, so it is known by name. */
static bool is_profiling_hook(const char *name)
{
    return strcmp(name, "mcount") == 0 || strcmp(name, "_mcount") == 0 || strcmp(name, "__fentry__") == 0;
}

/* Fills the set `users` with the address of each function that works with its return address. */
static void find_users(const struct program *program, const xref_vector *xrefs, struct map *users)
{
    struct map uses = {0}; /* by the function's address */
    vector_for_each (xref, xrefs)
        if (xref->kind == XREF_RETURN_ADDRESS)
            *map_at(&uses, program_function_at(program, xref->source)->address) |= use_by_row(program, xref->source);
    vector_for_each (function, &program->functions) {
        const struct fragment *first = function_first_fragment(program, function);
        uint64_t use = 0;
        map_find(&uses, function->address, &use);
        /* A retpoline replaces the return address of a call of its own. */
        bool works_with_return = first->stay_reason != STAY_INNER_CALL &&
                                 (use == RETURN_WORKED_WITH || works_with_return_by_tracking(program, first));
        if (works_with_return || first->reads_return_address || (function->name && is_profiling_hook(function->name)))
            *map_at(users, function->address) = true;
    }
    map_deinit(&uses);
}

static bool is_user(const struct program *program, const struct map *users, uint64_t callee,
                    const struct relocation *import)
{
    uint64_t unused;
    if (import && is_profiling_hook(import_name(program->image, import)))
        return true;
    return map_find(users, import ? import->target : callee, &unused);
}

static bool calls_user_through_pointer(const struct program *program, const struct map *users, uint64_t address)
{
    struct x86_outline call;
    return x86_decode_outline(program_code_at(program, address), address, &call) && x86_has_rip_operand(&call) &&
           is_user(program, users, pointer_target(program, call.target), program_import_of_branch(program, &call));
}

/* A function that jumps to one of the `users` hands it its own return address, and so becomes one too. */
static void add_tail_callers(const struct program *program, const xref_vector *xrefs, struct map *users)
{
    for (size_t known = 0; known != users->count;) {
        known = users->count;
        vector_for_each (xref, xrefs) {
            uint64_t unused;
            bool is_jump = xref->kind == XREF_JUMP || xref->kind == XREF_BRANCH;
            if (is_jump && map_find(users, xref->target, &unused) &&
                !program_fragment_at(program, xref->target)->reads_return_address)
                *map_at(users, program_function_at(program, xref->source)->address) = true;
        }
    }
}

void pin_for_used_return_addresses(struct program *program, const xref_vector *xrefs)
{
    struct map users = {0};
    find_users(program, xrefs, &users);
    add_tail_callers(program, xrefs, &users);
    uint64_t callee = 0;
    bool pins_callers = false;
    vector_for_each (xref, xrefs) {
        if (xref->kind == XREF_CALL && xref->target != callee) {
            callee = xref->target;
            pins_callers = is_user(program, &users, callee, program_import_of_stub(program, callee));
        }
        if (xref->kind == XREF_CALL
                ? pins_callers
                : xref->kind == XREF_INDIRECT_CALL && calls_user_through_pointer(program, &users, xref->source))
            pin_function_at(program, xref->source, STAY_RETURN_ADDRESS_USED);
    }
    map_deinit(&users);
}
