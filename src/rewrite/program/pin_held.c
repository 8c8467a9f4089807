/* Tells labels from other addresses inside a function, among those that the function itself or data holds. A function
 * moves only if each is known to be nothing but a place to jump to:
 *
 * - a jump table of the function leads there;
 * - only an indirect jump can get there, so that the original is what runs whenever the program counter has that value;
 * - it is a base to which an offset is added, as in the large code model;
 * - it is one of the labels of an interpreter: only an indirect jump can get to most of the function's labels, and the
 *   function has an indirect jump with the same stack frame as at this one. */
#include "base/memory.h"
#include "rewrite/program/graph.h"
#include "rewrite/program/pins.h"

enum {
    NEAR_BYTES = 64,  /* between a call and the instruction that takes its return address to check it */
    MANY_LABELS = 64, /* with so many, a function is taken for an interpreter without lifting it */
};

/* What is known of the function being judged. */
struct judge {
    const struct program *program;
    struct graph graph;
    bool *is_reached;             /* by block: from an entry, without an indirect jump */
    address_vector table_targets; /* sorted */
    address_vector jump_frames;   /* the frame_key of each indirect jump that may leave its table, sorted */
};

static bool contains(const address_vector *sorted, uint64_t value)
{
    const uint64_t *found = vector_floor(sorted, value);
    return found && *found == value;
}

/* A number that is equal for two places if their stack frames are alike. Without unwind information, all are. */
static uint64_t frame_key(const cfi_row_vector *rows, uint64_t address)
{
    const struct cfi_placed_row *row = vector_floor(rows, address);
    return row ? (uint64_t)row->row.cfa_register << 32 | (uint32_t)row->row.cfa_offset : 0;
}

static void find_reached_blocks(struct judge *judge)
{
    const struct graph *graph = &judge->graph;
    index_vector pending = {0};
    judge->is_reached = allocate(graph->blocks.count, sizeof *judge->is_reached);
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (graph->blocks.items[i].is_entry)
            vector_push(&pending, i);
    while (pending.count) {
        uint32_t index = pending.items[--pending.count];
        if (index == NO_INDEX || judge->is_reached[index])
            continue;
        judge->is_reached[index] = true;
        const struct block *block = &graph->blocks.items[index];
        for (uint32_t i = 0; i < block->edge_count; i++)
            vector_push(&pending, block_edges(graph, block)[i].block);
    }
    vector_deinit(&pending);
}

static void find_jumps(struct judge *judge, const cfi_row_vector *rows)
{
    vector_for_each (table, &judge->graph.tables)
        vector_for_each (target, &table->targets)
            vector_push(&judge->table_targets, *target);
    vector_for_each (block, &judge->graph.blocks)
        if (has_unresolved_jump(&judge->graph, block))
            vector_push(&judge->jump_frames, frame_key(rows, block_last_instruction(block)));
    addresses_sort_unique(&judge->table_targets);
    addresses_sort_unique(&judge->jump_frames);
}

static bool is_reached(const struct judge *judge, uint64_t address)
{
    const struct block *block = vector_floor(&judge->graph.blocks, address);
    return block && address < block->address + block->size && judge->is_reached[block - judge->graph.blocks.items];
}

/* Hardening against speculation takes the address after each call, and compares it with where the callee returned. */
static bool is_checked_return_address(const struct program *program, const struct held_address *held)
{
    return (held->uses & X86_USE_COMPARISON) &&
           held->instruction + NEAR_BYTES - held->target < 2 * (uint64_t)NEAR_BYTES &&
           is_return_address(program, held->target);
}

/* Whether nothing runs on into the address, even through padding, and no direct branch leads there. */
static bool is_only_jumped_to(const struct program *program, uint64_t address)
{
    struct span code = fragment_code(program, program_fragment_at(program, address));
    struct x86_outline before = {0};
    do {
        uint64_t previous = program_instruction_holding(program, address - 1);
        if ((program_marks(program, address) & (MARK_JUMPED_TO | MARK_ENTERED | MARK_CALLED)) ||
            address == code.address)
            return false;
        if (!x86_decode_outline(code, previous, &before) || x86_end(&before) != address)
            return !(x86_end(&before) > address && previous >= code.address); /* after data, or inside an instruction */
        address = previous;
    } while (x86_is_padding(&before));
    return !x86_continues(before.flow);
}

/* Whether the address has a harmless explanation by itself, whatever the function's other addresses are. */
static bool is_explained(const struct judge *judge, const struct held_address *held)
{
    const struct program *program = judge->program;
    if (contains(&judge->table_targets, held->target))
        return !held->is_in_data || !is_return_address(program, held->target);
    if ((held->uses & ~(uint32_t)X86_USE_ACCESS_BY_SUM) == X86_USE_BASE)
        return true;
    /* Constants that a function keeps among its instructions lie where no flow reaches. */
    bool is_constant = !held->is_in_data && !is_reached(judge, held->target) &&
                       (held->uses & (X86_USE_ACCESS | X86_USE_ACCESS_BY_SUM | USE_AS_BYTES));
    /* If data lists a place that the function itself cannot jump to, then a signal handler sends it there. */
    bool may_be_jumped_to = !held->is_in_data || judge->jump_frames.count;
    return is_constant ||
           (may_be_jumped_to && is_only_jumped_to(program, held->target) && !(held->uses & X86_USE_MEASURE));
}

static enum stay_reason reason_for(const struct program *program, const struct held_address *held)
{
    if (!held->is_in_data)
        return held->uses & (X86_USE_ACCESS | USE_AS_BYTES) ? STAY_USED_AS_DATA : STAY_INNER_ADDRESS_USED;
    return is_return_address(program, held->target) ? STAY_RETURN_ADDRESS_IN_DATA : STAY_INNER_ADDRESS_IN_DATA;
}

/* Whether only an indirect jump can get to most of the addresses. That is so for an interpreter's labels, whereas
 * code runs on into each load that a fault handler knows, and into each return address. With `is_in_data`, only the
 * addresses that data holds count. */
static bool looks_like_interpreter(const struct program *program, const struct held_address *first,
                                   const struct held_address *end, bool is_in_data)
{
    int64_t balance = 0;
    uint64_t previous = 0;
    for (const struct held_address *held = first; held < end; held++) {
        if (held->target == previous || (is_in_data && !held->is_in_data))
            continue;
        previous = held->target;
        balance += is_only_jumped_to(program, held->target) ? 1 : -1;
    }
    return balance > 0;
}

static enum stay_reason find_reason(const struct judge *judge, const cfi_row_vector *rows,
                                    const struct held_address *first, const struct held_address *end)
{
    const struct program *program = judge->program;
    const bool has_labels[] = {looks_like_interpreter(program, first, end, false),
                               looks_like_interpreter(program, first, end, true)};
    for (const struct held_address *held = first; held < end; held++) {
        bool may_be_label = contains(&judge->table_targets, held->target) ||
                            contains(&judge->jump_frames, frame_key(rows, held->target));
        bool is_label = may_be_label && has_labels[held->is_in_data] && !(held->uses & (X86_USE_ACCESS | USE_AS_BYTES));
        if (is_checked_return_address(program, held) || !(is_label || is_explained(judge, held)))
            return reason_for(program, held);
    }
    return STAY_NONE;
}

/* A quick test that spares lifting a large interpreter, which is slow. Its many labels leave no doubt. */
static bool is_plainly_interpreter(const struct program *program, const struct function *function,
                                   const struct held_address *first, const struct held_address *end)
{
    size_t plain_labels = 0;
    for (const struct held_address *held = first; held < end; held++) {
        if (is_checked_return_address(program, held) || (held->uses & (X86_USE_ACCESS | USE_AS_BYTES)))
            return false;
        plain_labels += (held == first || held[-1].target != held->target) && !is_return_address(program, held->target);
    }
    return plain_labels >= MANY_LABELS && function_first_fragment(program, function)->has_indirect_jump;
}

static void judge_function(struct program *program, const struct function *function, const struct held_address *first,
                           const struct held_address *end)
{
    struct judge judge = {.program = program};
    cfi_row_vector rows = {0};
    function_read_rows(program, function, &rows);
    graph_lift(program, function, WORLD_CLOSED, &judge.graph);
    find_reached_blocks(&judge);
    find_jumps(&judge, &rows);
    enum stay_reason reason = find_reason(&judge, &rows, first, end);
    if (reason)
        pin_function_at(program, function->address, reason);
    graph_deinit(&judge.graph);
    free(judge.is_reached);
    vector_deinit(&judge.table_targets);
    vector_deinit(&judge.jump_frames);
    vector_deinit(&rows);
}

static int compare_by_function(const void *left, const void *right, void *context)
{
    const struct held_address *a = left;
    const struct held_address *b = right;
    int order = compare_u64(program_fragment_at(context, a->target)->function,
                            program_fragment_at(context, b->target)->function);
    order = order ? order : compare_u64(a->target, b->target);
    return order ? order : compare_u64(a->instruction, b->instruction);
}

void pin_for_held_addresses(struct program *program, held_address_vector *held)
{
    if (held->count)
        qsort_r(held->items, held->count, sizeof *held->items, compare_by_function, program);
    for (size_t first = 0, end = 0; first < held->count; first = end) {
        const struct function *function = program_function_at(program, held->items[first].target);
        while (end < held->count && program_function_at(program, held->items[end].target) == function)
            end++;
        if (!function->stay_reason &&
            !is_plainly_interpreter(program, function, held->items + first, held->items + end))
            judge_function(program, function, held->items + first, held->items + end);
    }
}
