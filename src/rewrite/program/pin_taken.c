/* Pins code for what instructions do with its addresses.
 *
 * The address of a function's start is taken for a function pointer unless the code shows otherwise. Any address inside
 * a function is a sign, unless it is the function's own and turns out to be a label (rewrite/program/pin_held.c). */
#include "rewrite/program/pins.h"

#include <string.h>

enum {
    CONTEXT_PC_OFFSET = 168, /* of the interrupted program counter, in the ucontext_t that a signal handler gets */
    NEAR_BYTES = 64,         /* between two instructions that take the bounds of one range */
    BITS_OF_COMPANION = 3,
};

/* An instruction that takes an address in the code as a value. */
struct taking {
    uint64_t source;
    uint64_t target;
    uint32_t uses;
    bool is_constant; /* which may be a mere number */
};

/* The takings of one function, or of a run of code outside all functions, in the order of their instructions. */
struct taker {
    struct program *program;
    const struct function *function;
    const struct taking *first;
    const struct taking *end;
    size_t misses[2]; /* among all the file's constants, by whether they look like plain numbers */
    bool file_handles_signals;
    bool is_signal_handler;
};

static bool is_context_pc(const struct x86_value_uses *context, const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_MEMORY && operand->value == CONTEXT_PC_OFFSET &&
           (context->holders & x86_state_of(operand->base));
}

/* Whether the function looks like a signal handler that reads where the signal struck. */
static bool reads_interrupted_pc(const struct program *program, const struct function *function)
{
    if (!function || !(program_marks(program, function->address) & (MARK_POINTER | MARK_LABEL)))
        return false;
    struct span code = fragment_code(program, function_first_fragment(program, function));
    struct x86_value_uses context = {.holders = x86_state_of(X86_RDX)}; /* the third argument */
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

static bool is_bound(const struct program *program, const struct taking *taking)
{
    return !taking->is_constant || starts_fragment(program, taking->target) || ends_fragment(program, taking->target);
}

/* The linker gives the bounds of a section with such a name as __start_NAME and __stop_NAME. */
static bool is_named_section(const struct image *image, uint64_t start, uint64_t end)
{
    vector_for_each (section, &image->sections)
        if (section->header.sh_addr == start && section->header.sh_size == end - start && section->name[0] != '.')
            return true;
    return false;
}

/* Two addresses bound a range if they are those of a section, if both are measured, if the higher can be nothing but an
 * end, or if the lower is examined and the higher lies just behind its function, as the place where a fault handler
 * resumes does. */
static void pin_if_range(struct program *program, const struct taking *one, const struct taking *other)
{
    const struct taking *low = one->target < other->target ? one : other;
    const struct taking *high = low == one ? other : one;
    if (low->target == high->target || !is_bound(program, low) || !is_bound(program, high))
        return;
    const struct fragment *first = program_fragment_at(program, low->target);
    const struct fragment *behind = program_fragment_at(program, high->target);
    bool is_examined = low->uses & (X86_USE_COMPARISON | X86_USE_ACCESS | USE_AS_BYTES);
    bool is_whole_function = is_examined && first && first->end == high->target && !(behind && behind->unwind_entry) &&
                             !(program_marks(program, high->target) & MARK_CALLED);
    bool is_measured = (low->uses & (X86_USE_ORDER | X86_USE_ORIGIN)) && (high->uses & (X86_USE_ORDER | X86_USE_END));
    bool is_closed =
        first && fragment_closed_by(program, high->target) && high->target - low->target <= MOST_UNMEASURED_BYTES;
    if (is_measured || is_whole_function || is_closed || is_named_section(program->image, low->target, high->target))
        pin_range(program, low->target, high->target);
}

/* The addresses that the taker has in the same function bear one another out. */
static int32_t bits_with_companions(const struct taker *taker, const struct taking *taking)
{
    const struct program *program = taker->program;
    const struct function *function = program_function_at(program, taking->target);
    int32_t best = 0;
    for (const struct taking *other = taker->first; other < taker->end; other++)
        if (other->target != taking->target && program_function_at(program, other->target) == function &&
            chance_bits(program, other->target) > best)
            best = chance_bits(program, other->target);
    int32_t own = chance_bits(program, taking->target);
    return best ? own + best + BITS_OF_COMPANION : own;
}

static bool is_address(const struct taker *taker, const struct taking *taking)
{
    const struct program *program = taker->program;
    if (!taking->is_constant || program_symbol_at(program, taking->target))
        return true;
    return chance_bits(program, taking->target) > 0 &&
           (taker->is_signal_handler || program_function_at(program, taking->target) == taker->function ||
            is_beyond_chance(bits_with_companions(taker, taking),
                             taker->misses[looks_like_plain_number(taking->target)]));
}

static void judge_inner_address(const struct taker *taker, const struct taking *taking, held_address_vector *held)
{
    if (!is_address(taker, taking))
        return;
    if (program_function_at(taker->program, taking->target) == taker->function)
        vector_push(held, (struct held_address){taking->target, taking->source, taking->uses});
    else
        pin_function_at(taker->program, taking->target, STAY_INNER_ADDRESS_USED);
}

/* Compilers compare a pointer with a function's address to call that directly, but then also keep the indirect call. */
static bool may_compare_with_pc(const struct taker *taker, uint64_t start)
{
    const struct program *program = taker->program;
    bool has_indirect_branch = false;
    for (const struct fragment *part = taker->function ? function_first_fragment(program, taker->function) : NULL; part;
         part = fragment_next(program, part))
        has_indirect_branch |= part->has_indirect_call || part->has_indirect_jump;
    return taker->is_signal_handler ||
           (taker->file_handles_signals && !has_indirect_branch && may_be_known_by_start(program, start));
}

static void judge_bound(const struct taker *taker, const struct taking *taking)
{
    struct program *program = taker->program;
    bool is_start = starts_fragment(program, taking->target) || (program_marks(program, taking->target) & MARK_CALLED);
    /* In the large code model, a function adds an offset to its own address to find the GOT. */
    uint32_t uses = program_function_at(program, taking->target) == taker->function
                        ? taking->uses & (X86_USE_ACCESS | USE_AS_BYTES)
                        : taking->uses;
    if (is_start && (uses & (X86_USE_ACCESS | X86_USE_ACCESS_BY_SUM | USE_AS_BYTES)))
        pin_function_at(program, taking->target, STAY_USED_AS_DATA);
    else if (is_start && (uses & (X86_USE_ORIGIN | X86_USE_ORDER)))
        pin_function_at(program, taking->target, STAY_IN_KNOWN_RANGE);
    else if (is_start && (uses & X86_USE_COMPARISON) && may_compare_with_pc(taker, taking->target))
        pin_function_at(program, taking->target, STAY_INNER_ADDRESS_USED);
    if (fragment_closed_by(program, taking->target) && is_address(taker, taking))
        pin_function_at(program, taking->target - 1, STAY_IN_KNOWN_RANGE);
}

static void judge_taker(const struct taker *taker, held_address_vector *held)
{
    for (const struct taking *taking = taker->first; taking < taker->end; taking++) {
        if (is_inner_address(taker->program, taking->target))
            judge_inner_address(taker, taking, held);
        else
            judge_bound(taker, taking);
        for (const struct taking *other = taking + 1; other < taker->end && other->source - taking->source < NEAR_BYTES;
             other++)
            pin_if_range(taker->program, taking, other);
    }
}

/* A function may keep constants among its instructions and read them in place. But if it is written, or read from
 * outside, what runs must be what the program sees. */
static void judge_access(struct program *program, const struct link *access)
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

static struct taking taking_of(const struct program *program, const struct link *link)
{
    struct x86_instruction taker;
    if (!x86_decode(program_code_at(program, link->source), link->source, &taker))
        return (struct taking){link->source, link->target};
    bool is_indexed = taker.outline.displacement == link->target && taker.operation != X86_LOAD_ADDRESS;
    return (struct taking){link->source, link->target,
                           is_indexed ? X86_USE_ACCESS : uses_of_value(program, link->source),
                           taker.outline.constant == link->target};
}

void pin_for_taken_addresses(struct program *program, const link_vector *links, held_address_vector *held)
{
    VECTOR(struct taking) takings = {0};
    vector_for_each (link, links) {
        if (link->kind == LINK_CODE_ADDRESS)
            vector_push(&takings, taking_of(program, link));
        else if (link->kind == LINK_CODE_ACCESS)
            judge_access(program, link);
    }
    vector_sort_by_key(&takings);
    struct taker taker = {.program = program, .file_handles_signals = imports_sigaction(program)};
    vector_for_each (taking, &takings)
        taker.misses[looks_like_plain_number(taking->target)] +=
            taking->is_constant && chance_bits(program, taking->target) < 0;
    for (size_t first = 0, end = 0; first < takings.count; first = end) {
        taker.function = program_function_at(program, takings.items[first].source);
        while (end < takings.count && program_function_at(program, takings.items[end].source) == taker.function)
            end++;
        taker.first = takings.items + first;
        taker.end = takings.items + end;
        taker.is_signal_handler = reads_interrupted_pc(program, taker.function);
        judge_taker(&taker, held);
    }
    vector_deinit(&takings);
}
