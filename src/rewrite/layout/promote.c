/* Promotes indirect calls and tail calls to direct ones. A pointer always holds a function's old address, so a call
 * through it costs the jump of the patch and a cache line of old code. A guard saves both for the usual targets, and
 * opens them to inlining:
 *
 *                                    lea  old_f(%rip), %r11
 *                                    cmp  %rax, %r11
 *     call *%rax      becomes        jne  1f
 *                                    call f                    the copy
 *                                    ...
 *                                1:  call *%rax
 *
 * A computed goto, as in a threaded interpreter, gets such guards too. They lead to the copies of its usual labels.
 */
#include "rewrite/layout/passes.h"

enum {
    MAX_TARGETS = 4, /* guards before one branch */
    GUARD_SIZE = 20, /* about how many bytes a guard and its call take */
    GUARD_WORTH = 4, /* what each hit saves, in taken branches */
};

static const double MIN_TARGET_SHARE = 0.3; /* of the runs that get past the earlier guards */
/* A guard that pushes its register has seven instructions, so it pays only where it nearly always hits. */
static const double MIN_SHARE_WITH_PUSH = 0.9;

struct choice {
    uint64_t count;
    uint64_t target;
};

typedef VECTOR(struct choice) choice_vector;

/* The block at which a jump to `address` may go on in this copy, or NO_INDEX. It must be an entry, since the proofs
 * about jump tables allow for no other way in. */
static uint32_t label_block(const struct plan_function *function, uint64_t address)
{
    const struct plan_entry *entry = plan_entry_at(function, address);
    return entry && address != function->function->address ? entry->block : NO_INDEX;
}

/* The moved functions that the branch goes to, and the copy's own labels if it is a jump; the least usual first. */
static choice_vector find_choices(const struct layout *layout, const struct plan_function *function, uint64_t last_byte)
{
    struct transfer_range range = profile_transfers_from(layout->profile, last_byte, 1);
    struct map counts = {0};
    choice_vector choices = {0};
    uint64_t unused;
    for (const struct transfer *transfer = range.first; transfer != range.end; transfer++) {
        bool is_goto = transfer->kind == TRANSFER_UNRESOLVED_JUMP && label_block(function, transfer->to) != NO_INDEX;
        if (is_goto ||
            (transfer->kind >= TRANSFER_UNRESOLVED_JUMP && map_find(&layout->numbers, transfer->to, &unused)))
            *map_at(&counts, transfer->to) += transfer->count;
    }
    map_for_each (bucket, &counts)
        vector_push(&choices, (struct choice){bucket->value, bucket->key_plus_one - 1});
    vector_sort_by_key(&choices);
    map_deinit(&counts);
    return choices;
}

/* Where a guard leads on a hit: to the label or the callee for a jump, and otherwise to a new block that calls it. */
static struct target direct_branch(struct plan_function *function, const struct plan_block *site, struct choice choice)
{
    uint32_t label = label_block(function, choice.target);
    if (site->flow == X86_INDIRECT_JUMP)
        return label == NO_INDEX ? target_address(choice.target) : target_block(label);
    struct plan_edge on = {site->next.target, min_u64(choice.count, site->next.count)};
    uint32_t call = plan_add_block(function, on, site->exit_origin, site->rank);
    function->blocks.items[call].count = choice.count;
    plan_append(function, call,
                (struct item){.kind = ITEM_CALL_ENTRY, .origin = site->exit_origin, .transfer.entry = choice.target});
    return target_block(call);
}

/* Puts a guard before the block's indirect branch. Returns the block that now holds that branch. */
static uint32_t add_guard(struct plan_function *function, uint32_t index, struct choice choice,
                          enum x86_scratch scratch)
{
    const struct plan_block site = function->blocks.items[index];
    struct plan_edge hit = {direct_branch(function, &site, choice), choice.count};
    uint32_t rest = plan_split_last(function, index);
    plan_append(function, index,
                (struct item){.kind = ITEM_COMPARE_TARGET,
                              .origin = site.exit_origin,
                              .guard = {.scratch = scratch, .target = choice.target}});
    plan_branch(function, index, X86_EQUAL, hit, target_block(rest));
    struct plan_block *left = &function->blocks.items[rest];
    left->count = function->blocks.items[index].next.count;
    left->next.count -= min_u64(left->next.count, choice.count);
    return rest;
}

/* Whether a guard for this choice pays, and may stand before the block's indirect branch; if so, sets `scratch`. */
static bool wants_guard(const struct layout *layout, const struct graph *graph, const struct plan_function *function,
                        uint32_t index, struct choice choice, enum x86_scratch *scratch)
{
    const struct program *program = layout->plan->program;
    const struct plan_block *site = &function->blocks.items[index];
    double share = (double)choice.count / (double)max_u64(site->count, choice.count);
    if (!pays_for_bytes(layout, GUARD_WORTH * (double)choice.count, GUARD_SIZE))
        return false;
    if (site->flow == X86_INDIRECT_CALL || label_block(function, choice.target) == NO_INDEX)
        return share >= MIN_TARGET_SHARE && guard_is_allowed(program, graph, site->exit_origin, true, scratch);
    return goto_guard_is_allowed(program, graph, site->exit_origin, scratch) &&
           share >= (*scratch == X86_SCRATCH_PUSHED ? MIN_SHARE_WITH_PUSH : MIN_TARGET_SHARE);
}

static void promote(const struct layout *layout, const struct graph *graph, struct plan_function *function,
                    uint32_t index)
{
    uint64_t origin = function->blocks.items[index].exit_origin;
    struct x86_outline branch;
    if (!x86_decode_outline(program_code_at(layout->plan->program, origin), origin, &branch))
        return;
    choice_vector choices = find_choices(layout, function, x86_end(&branch) - 1);
    enum x86_scratch scratch;
    for (size_t i = 0; i < MAX_TARGETS && i < choices.count; i++) {
        struct choice choice = choices.items[choices.count - 1 - i];
        if (!wants_guard(layout, graph, function, index, choice, &scratch))
            break;
        index = add_guard(function, index, choice, scratch);
        vector_push(&function->promotions, (struct promotion){x86_end(&branch) - 1, choice.target});
    }
    vector_deinit(&choices);
}

void promote_indirect_branches(const struct layout *layout, const struct graph *graph, struct plan_function *function)
{
    for (uint32_t i = 0, count = (uint32_t)function->blocks.count; i < count; i++) {
        const struct plan_block *block = &function->blocks.items[i];
        if (block->count && (block->flow == X86_INDIRECT_CALL || block->flow == X86_INDIRECT_JUMP))
            promote(layout, graph, function, i);
    }
}
