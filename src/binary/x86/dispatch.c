/* Matches dispatches backwards from their jump, and searches for the limits of their indexes. A "position" here
 * counts instructions back from the jump, which is at zero. */
#include "binary/x86/dispatch.h"

#include "base/numbers.h"

enum {
    MAX_DISPATCH_LENGTH = 24
};

static bool is_register(const struct x86_operand *operand, uint8_t size)
{
    return operand->kind == X86_OPERAND_REGISTER && operand->size == size;
}

static bool uses(const struct x86_instruction *instruction, uint8_t reg)
{
    return (instruction->reads | instruction->writes) & x86_state_of(reg);
}

/* The position of the nearest instruction before `position` that uses the register; zero if there is none. */
static uint8_t previous_use(const struct x86_instruction *jump, size_t preceding, uint8_t position, uint8_t reg)
{
    while (++position <= preceding)
        if (uses(jump - position, reg))
            return position;
    return 0;
}

/* Whether no instruction between `position` and the jump uses the register. */
static bool unused_after(const struct x86_instruction *jump, uint8_t position, uint8_t reg)
{
    return !previous_use(jump, position ? position - 1U : 0, 0, reg);
}

/* Matches the operand that reads a table's entry of `size` bytes: `displacement(base, index, scale)`. */
static bool match_entry(const struct x86_operand *memory, uint8_t size, uint8_t scale, struct x86_dispatch *dispatch)
{
    if (memory->kind != X86_OPERAND_MEMORY || memory->size != size || memory->scale != scale ||
        memory->index == X86_NO_REGISTER || memory->index == memory->base || memory->base == X86_RSP ||
        memory->segment_prefix)
        return false;
    dispatch->displacement = (int32_t)memory->value;
    dispatch->entry_size = size;
    dispatch->index_step = size / scale;
    dispatch->base = memory->base;
    dispatch->index = memory->index;
    return true;
}

/* Matches the load of unoptimized gcc, whose index counts bytes. The `mov` may have its two registers in either
 * order.
 *
 *     lea   table(%rip), base
 *     mov   (index, base), %eax
 *     cltq
 */
static bool match_unoptimized_load(const struct x86_instruction *load, struct x86_dispatch *dispatch)
{
    const struct x86_instruction *before = load - 1;
    struct x86_operand memory = load->source;
    if (before->destination.base == memory.index) {
        memory.index = memory.base;
        memory.base = before->destination.base;
    }
    return load->operation == X86_MOVE && is_register(&load->destination, 4) &&
           load->destination.base == dispatch->loaded && before->operation == X86_LOAD_ADDRESS &&
           match_entry(&memory, 4, 1, dispatch);
}

/* Matches `movslq (base, index, 4), loaded`, or its unoptimized form, before the instruction that adds the anchor. */
static bool match_offset_load(const struct x86_instruction *jump, size_t preceding, uint8_t loaded, uint8_t anchor,
                              struct x86_dispatch *dispatch)
{
    dispatch->loaded = loaded;
    dispatch->anchor = anchor;
    dispatch->load_position = previous_use(jump, preceding, dispatch->add_position, loaded);
    const struct x86_instruction *load = jump - dispatch->load_position;
    if (loaded == anchor || load->operation != X86_MOVE_SIGNED || !is_register(&load->destination, 8) ||
        load->destination.base != loaded || !unused_after(jump, dispatch->add_position, loaded))
        return false;
    if (is_register(&load->source, 4) && load->source.base == loaded && dispatch->load_position + 2U <= preceding)
        return match_unoptimized_load(jump - ++dispatch->load_position, dispatch);
    return match_entry(&load->source, 4, 4, dispatch);
}

/* Matches `add a, b` or `lea (a, b), result`, and gives the two registers. */
static bool match_sum(const struct x86_instruction *sum, uint8_t terms[2])
{
    const struct x86_operand *source = &sum->source;
    terms[0] = source->base;
    terms[1] = sum->operation == X86_ADD ? sum->destination.base : source->index;
    if (sum->operation == X86_ADD)
        return is_register(source, 8);
    return sum->operation == X86_LOAD_ADDRESS && source->kind == X86_OPERAND_MEMORY && source->scale == 1 &&
           !source->value && terms[0] != X86_NO_REGISTER && terms[1] != X86_NO_REGISTER;
}

/* Matches `add $constant, term` or `lea constant(term), result`, and gives the register. */
static bool match_fixed_sum(const struct x86_instruction *sum, uint8_t *term)
{
    const struct x86_operand *source = &sum->source;
    *term = sum->operation == X86_ADD ? sum->destination.base : source->base;
    if (sum->operation == X86_ADD)
        return source->kind == X86_OPERAND_IMMEDIATE;
    return sum->operation == X86_LOAD_ADDRESS && source->kind == X86_OPERAND_MEMORY &&
           source->base != X86_NO_REGISTER && source->index == X86_NO_REGISTER;
}

/* Matches the dispatches that end with `jmp *result`. */
static bool match_through_register(const struct x86_instruction *jump, size_t preceding, struct x86_dispatch *dispatch)
{
    dispatch->result = jump->destination.base;
    uint8_t position = previous_use(jump, preceding, 0, dispatch->result);
    const struct x86_instruction *last = jump - position;
    if (!position || !is_register(&last->destination, 8) || last->destination.base != dispatch->result)
        return false;
    if (last->operation == X86_MOVE) {
        dispatch->loaded = dispatch->result;
        dispatch->load_position = position;
        return match_entry(&last->source, 8, 8, dispatch);
    }
    uint8_t terms[2];
    dispatch->add_position = position;
    if (match_fixed_sum(last, terms)) {
        dispatch->fixed_anchor = (int32_t)last->source.value;
        return dispatch->fixed_anchor > 0 && match_offset_load(jump, preceding, terms[0], X86_NO_REGISTER, dispatch);
    }
    return match_sum(last, terms) && (match_offset_load(jump, preceding, terms[1], terms[0], dispatch) ||
                                      match_offset_load(jump, preceding, terms[0], terms[1], dispatch));
}

bool x86_match_dispatch(const struct x86_instruction *jump, size_t preceding, struct x86_dispatch *dispatch)
{
    *dispatch = (struct x86_dispatch){.loaded = X86_NO_REGISTER, .anchor = X86_NO_REGISTER, .result = X86_NO_REGISTER};
    bool matches = jump->destination.kind == X86_OPERAND_REGISTER
                       ? match_through_register(jump, min_u64(preceding, MAX_DISPATCH_LENGTH), dispatch)
                       : match_entry(&jump->destination, 8, 8, dispatch);
    dispatch->index_is_spare = matches && unused_after(jump, dispatch->load_position, dispatch->index);
    return matches;
}

uint8_t x86_dispatch_temporary(const struct x86_dispatch *dispatch)
{
    bool can_use_loaded = dispatch->loaded != X86_NO_REGISTER && dispatch->loaded != dispatch->base;
    return can_use_loaded ? dispatch->loaded : dispatch->index;
}

bool x86_loads_address(const struct x86_instruction *instruction, bool position_independent, uint64_t *address)
{
    const struct x86_operand *source = &instruction->source;
    *address = (uint64_t)source->value;
    if (instruction->operation == X86_LOAD_ADDRESS)
        return source->is_rip_relative && is_register(&instruction->destination, 8);
    return !position_independent && instruction->operation == X86_MOVE && instruction->overwrites &&
           source->kind == X86_OPERAND_IMMEDIATE && *address <= INT32_MAX;
}

void x86_bound_search_init(struct x86_bound_search *search, uint8_t index)
{
    struct x86_operand place = {.kind = X86_OPERAND_REGISTER, .base = index, .index = X86_NO_REGISTER};
    *search = (struct x86_bound_search){.index = {place, 8}};
}

static bool same_place(const struct x86_operand *a, const struct x86_operand *b)
{
    return a->kind == b->kind && a->base == b->base && a->index == b->index && a->scale == b->scale &&
           a->value == b->value && a->segment_prefix == b->segment_prefix && a->is_rip_relative == b->is_rip_relative;
}

static bool is_place(const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_REGISTER || operand->kind == X86_OPERAND_MEMORY;
}

/* Changes `value` to say where the same number was before the instruction ran. Returns false if that is not known. */
static bool value_before(struct x86_value *value, const struct x86_instruction *instruction)
{
    const struct x86_operand *place = &value->place;
    if (!(instruction->writes & (x86_state_of(place->base) | x86_state_of(place->index))))
        return place->kind == X86_OPERAND_REGISTER || !instruction->writes_memory;
    bool keeps_low_bytes = instruction->operation == X86_MOVE ||
                           (instruction->operation == X86_MOVE_SIGNED && instruction->source.size == 4);
    if (place->kind != X86_OPERAND_REGISTER || !keeps_low_bytes || !instruction->overwrites ||
        !is_place(&instruction->source))
        return false;
    *value = (struct x86_value){instruction->source, (uint8_t)min_u64(value->size, instruction->source.size)};
    return true;
}

/* Takes the instruction that set the flags for the branch of `passed_condition`. Only `cmp $limit, x` gives a limit. */
static void note_comparison(struct x86_bound_search *search, const struct x86_instruction *instruction)
{
    uint8_t size = instruction->destination.size;
    if (instruction->operation == X86_COMPARE && is_place(&instruction->destination) &&
        instruction->source.kind == X86_OPERAND_IMMEDIATE) {
        uint64_t limit = (uint64_t)instruction->source.value & UINT64_MAX >> (64 - 8 * size);
        search->compared = (struct x86_value){instruction->destination, size};
        search->compared_count = limit + (search->passed_condition == X86_BELOW_OR_EQUAL);
    }
    search->passed_condition = 0;
}

static void limit_index(struct x86_bound_search *search, uint64_t count)
{
    search->count = search->count ? min_u64(search->count, count) : count;
}

/* `and $mask, index` limits the index too. */
static void note_mask(struct x86_bound_search *search, const struct x86_instruction *instruction)
{
    const struct x86_operand *mask = &instruction->source;
    if (instruction->operation == X86_AND && same_place(&instruction->destination, &search->index.place) &&
        instruction->destination.size >= min_u64(search->index.size, 4) && mask->kind == X86_OPERAND_IMMEDIATE &&
        mask->value > 0)
        limit_index(search, (uint64_t)mask->value + 1);
}

bool x86_bound_search_step(struct x86_bound_search *search, const struct x86_instruction *instruction, bool was_taken)
{
    const struct x86_outline *outline = &instruction->outline;
    uint8_t held = was_taken ? outline->condition : outline->condition ^ 1;
    if (outline->flow == X86_BRANCH && !search->compared.size && (held == X86_BELOW || held == X86_BELOW_OR_EQUAL))
        search->passed_condition = held;
    else if (search->passed_condition && (instruction->writes & X86_FLAGS))
        note_comparison(search, instruction);

    note_mask(search, instruction);
    if (!value_before(&search->index, instruction))
        return false;
    if (search->compared.size && !value_before(&search->compared, instruction))
        search->compared.size = 0;
    if (search->index.size == 1)
        limit_index(search, UINT8_MAX + 1);

    /* Checking 32 bits is enough: with higher ones set, the original would load from 16 GiB away. */
    if (!search->compared.size || !same_place(&search->compared.place, &search->index.place) ||
        search->compared.size < min_u64(search->index.size, 4) || !search->compared_count)
        return true;
    limit_index(search, search->compared_count);
    search->is_checked = true;
    return false;
}
