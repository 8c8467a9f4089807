/* Pins code for what instructions do with its addresses.
 *
 * The address of a function's start is taken for a function pointer unless the code shows otherwise. Any address inside
 * a function is a sign, unless it is the function's own and turns out to be a label (rewrite/program/pin_held.c). */
#include "rewrite/program/pins.h"

#include <string.h>

enum {
    CONTEXT_PC_OFFSET = 168, /* of the interrupted program counter, in the ucontext_t that a signal handler gets */
    NEAR_BYTES = 64,         /* the most between two instructions that take the bounds of one range */
    BITS_OF_COMPANION = 3,   /* the score for a second address in the same function (chance.h) */
};

/* An instruction that takes an address in the code as a value. */
struct taken_address {
    uint64_t source;
    uint64_t target;
    uint32_t uses;
    bool is_constant; /* it is an absolute constant, which may be a mere number */
};

/* One function, or a stretch of code outside all functions, with the addresses that it takes in the order of their
 * instructions. */
struct taker {
    struct program *program;
    const struct function *function;
    const struct taken_address *first;
    const struct taken_address *end;
    size_t misses[2]; /* among all the file's constants, by whether they look like plain numbers */
    bool file_handles_signals;
    bool is_signal_handler;
};

static bool is_context_pc(const struct x86_value_uses *context, const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->value == CONTEXT_PC_OFFSET &&
           (context->registers & x86_state_of(operand->base));
}

/* Whether the function looks like a signal handler that reads where the signal struck. */
static bool reads_interrupted_pc(const struct program *program, const struct function *function)
{
    if (!function || !(program_marks(program, function->address) & (MARK_POINTER | MARK_LABEL)))
        return false;
    struct span code = fragment_code(program, function_first_fragment(program, function));
    struct x86_value_uses context = {.registers = x86_state_of(X86_RDX)}; /* the third argument */
    struct x86_instruction next;
    for (uint64_t address = code.address; x86_decode(code, address, &next); address = x86_end(&next.outline)) {
        if (is_context_pc(&context, &next.source) || is_context_pc(&context, &next.destination))
            return true;
        if (!x86_value_uses_step(&context, &next))
            break;
    }
    return false;
}

static bool starts_fragment(const struct program *program, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(program, address);
    return fragment && fragment->start == address;
}

static bool ends_fragment(const struct program *program, uint64_t address)
{
    const struct fragment *fragment = program_fragment_at(program, address - 1);
    return fragment && fragment->end == address;
}

/* Whether the address may be one end of a range. A constant must be at a fragment's start or end. */
static bool is_bound(const struct program *program, const struct taken_address *taken)
{
    return !taken->is_constant || starts_fragment(program, taken->target) || ends_fragment(program, taken->target);
}

/* Whether these are the bounds of a section whose name has no leading dot. The linker gives such bounds to the
 * program as __start_NAME and __stop_NAME. */
static bool is_named_section(const struct image *image, uint64_t start, uint64_t end)
{
    vector_for_each (section, &image->sections)
        if (section->header.sh_addr == start && section->header.sh_size == end - start && section->name[0] != '.')
            return true;
    return false;
}

/* Pins the code between two addresses if they bound a range. They do if they are those of a section; if both are
 * subtracted or compared for order; if the higher can be nothing but an end; or if the lower is examined and the
 * higher lies just after its function, as the place where a fault handler resumes does. */
static void pin_if_range(struct program *program, const struct taken_address *one, const struct taken_address *other)
{
    const struct taken_address *low = one->target < other->target ? one : other;
    const struct taken_address *high = low == one ? other : one;
    if (low->target == high->target || !is_bound(program, low) || !is_bound(program, high))
        return;
    const struct fragment *first = program_fragment_at(program, low->target);
    const struct fragment *after = program_fragment_at(program, high->target);
    bool is_examined = low->uses & (X86_USE_COMPARISON | X86_USE_ACCESS | USE_AS_BYTES);
    bool is_whole_function = is_examined && first && first->end == high->target && !(after && after->unwind_entry) &&
                             !(program_marks(program, high->target) & MARK_CALLED);
    bool is_measured = (low->uses & (X86_USE_ORDER | X86_USE_ORIGIN)) && (high->uses & (X86_USE_ORDER | X86_USE_END));
    bool is_closed =
        first && fragment_closed_by(program, high->target) && high->target - low->target <= MOST_UNMEASURED_BYTES;
    if (is_measured || is_whole_function || is_closed || is_named_section(program->image, low->target, high->target))
        pin_range(program, low->target, high->target);
}

/* The address's score against chance. It is higher if the taker has another address in the same function. */
static int32_t bits_with_companions(const struct taker *taker, const struct taken_address *taken)
{
    const struct program *program = taker->program;
    const struct function *function = program_function_at(program, taken->target);
    int32_t best = 0;
    for (const struct taken_address *other = taker->first; other < taker->end; other++)
        if (other->target != taken->target && program_function_at(program, other->target) == function &&
            chance_bits(program, other->target) > best)
            best = chance_bits(program, other->target);
    int32_t own = chance_bits(program, taken->target);
    return best ? own + best + BITS_OF_COMPANION : own;
}

/* Whether the value is believed to be an address, and not a mere number. */
static bool is_address(const struct taker *taker, const struct taken_address *taken)
{
    const struct program *program = taker->program;
    if (!taken->is_constant || program_symbol_at(program, taken->target))
        return true;
    return chance_bits(program, taken->target) > 0 &&
           (taker->is_signal_handler || program_function_at(program, taken->target) == taker->function ||
            is_beyond_chance(bits_with_companions(taker, taken),
                             taker->misses[looks_like_plain_number(taken->target)]));
}

static void judge_inner_address(const struct taker *taker, const struct taken_address *taken, held_address_vector *held)
{
    if (!is_address(taker, taken))
        return;
    if (program_function_at(taker->program, taken->target) == taker->function)
        vector_push(held, (struct held_address){taken->target, taken->source, taken->uses});
    else
        pin_function_at(taker->program, taken->target, STAY_INNER_ADDRESS_USED);
}

/* Whether a comparison with the function's start at `start` may be one with an interrupted program counter.
 * Compilers also compare a pointer with a function's address to call that directly, but then they keep the indirect
 * call too. */
static bool may_compare_with_pc(const struct taker *taker, uint64_t start)
{
    const struct program *program = taker->program;
    bool has_indirect_branch = false;
    for (const struct fragment *fragment = taker->function ? function_first_fragment(program, taker->function) : NULL;
         fragment; fragment = fragment_next(program, fragment))
        has_indirect_branch |= fragment->has_indirect_call || fragment->has_indirect_jump;
    return taker->is_signal_handler ||
           (taker->file_handles_signals && !has_indirect_branch && may_be_known_by_start(program, start));
}

/* Judges an address that is not inside a function, and so may be the start or the end of one. */
static void judge_bound(const struct taker *taker, const struct taken_address *taken)
{
    struct program *program = taker->program;
    bool is_start = starts_fragment(program, taken->target) || (program_marks(program, taken->target) & MARK_CALLED);
    /* In the large code model, a function adds an offset to its own address to find the GOT. */
    uint32_t uses = program_function_at(program, taken->target) == taker->function
                        ? taken->uses & (X86_USE_ACCESS | USE_AS_BYTES)
                        : taken->uses;
    if (is_start && (uses & (X86_USE_ACCESS | X86_USE_ACCESS_BY_SUM | USE_AS_BYTES)))
        pin_function_at(program, taken->target, STAY_USED_AS_DATA);
    else if (is_start && (uses & (X86_USE_ORIGIN | X86_USE_ORDER)))
        pin_function_at(program, taken->target, STAY_IN_KNOWN_RANGE);
    else if (is_start && (uses & X86_USE_COMPARISON) && may_compare_with_pc(taker, taken->target))
        pin_function_at(program, taken->target, STAY_INNER_ADDRESS_USED);
    if (fragment_closed_by(program, taken->target) && is_address(taker, taken))
        pin_function_at(program, taken->target - 1, STAY_IN_KNOWN_RANGE);
}

static void judge_taker(const struct taker *taker, held_address_vector *held)
{
    for (const struct taken_address *taken = taker->first; taken < taker->end; taken++) {
        if (is_inner_address(taker->program, taken->target))
            judge_inner_address(taker, taken, held);
        else
            judge_bound(taker, taken);
        for (const struct taken_address *other = taken + 1;
             other < taker->end && other->source - taken->source < NEAR_BYTES; other++)
            pin_if_range(taker->program, taken, other);
    }
}

/* Judges an instruction that reads or writes code. A function may keep constants among its instructions and read
 * them in place. But if it is written, or read from outside, it stays: what runs must be what the program sees. */
static void judge_access(struct program *program, const struct xref *access)
{
    const struct function *function = program_function_at(program, access->target);
    struct x86_instruction instruction;
    if (!function || chance_bits(program, access->target) <= 0 ||
        !(program_marks(program, access->source) & MARK_INSTRUCTION) ||
        !x86_decode(program_code_at(program, access->source), access->source, &instruction))
        return;
    bool is_written = instruction.writes_memory && instruction.destination.kind == X86_OPERAND_MEMORY &&
                      instruction.outline.flow == X86_NEXT;
    if (is_written || function != program_function_at(program, access->source))
        pin_function_at(program, access->target, STAY_USED_AS_DATA);
}

static bool imports_sigaction(const struct program *program)
{
    vector_for_each (relocation, &program->relocations)
        if (relocation->kind == RELOCATION_IMPORT && strcmp(import_name(program->image, relocation), "sigaction") == 0)
            return true;
    return false;
}

static struct taken_address taken_address_of(const struct program *program, const struct xref *xref)
{
    struct x86_instruction taker;
    if (!x86_decode(program_code_at(program, xref->source), xref->source, &taker))
        return (struct taken_address){xref->source, xref->target};
    bool is_indexed = taker.outline.displacement == xref->target && taker.operation != X86_LOAD_ADDRESS;
    return (struct taken_address){xref->source, xref->target,
                                  is_indexed ? X86_USE_ACCESS : uses_of_value(program, xref->source),
                                  taker.outline.constant == xref->target};
}

void pin_for_taken_addresses(struct program *program, const xref_vector *xrefs, held_address_vector *held)
{
    VECTOR(struct taken_address) taken_addresses = {0};
    vector_for_each (xref, xrefs) {
        if (xref->kind == XREF_CODE_ADDRESS)
            vector_push(&taken_addresses, taken_address_of(program, xref));
        else if (xref->kind == XREF_CODE_ACCESS)
            judge_access(program, xref);
    }
    vector_sort_by_key(&taken_addresses);
    struct taker taker = {.program = program, .file_handles_signals = imports_sigaction(program)};
    vector_for_each (taken, &taken_addresses)
        taker.misses[looks_like_plain_number(taken->target)] +=
            taken->is_constant && chance_bits(program, taken->target) < 0;
    for (size_t first = 0, end = 0; first < taken_addresses.count; first = end) {
        taker.function = program_function_at(program, taken_addresses.items[first].source);
        while (end < taken_addresses.count &&
               program_function_at(program, taken_addresses.items[end].source) == taker.function)
            end++;
        taker.first = taken_addresses.items + first;
        taker.end = taken_addresses.items + end;
        taker.is_signal_handler = reads_interrupted_pc(program, taker.function);
        judge_taker(&taker, held);
    }
    vector_deinit(&taken_addresses);
}
