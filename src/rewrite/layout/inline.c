/* Inlines the hot blocks with which a function starts, as far as they leave the stack alone: all of a small leaf, or
 * the early exits of a larger function. Those blocks are the function's "body", and the call that they replace is
 * their "host".
 *
 * Such blocks cannot tell that the return address is missing, and unwind as the host did. A return becomes a jump to
 * the code behind the host. Every other edge out of the body becomes a call, which puts the stack as the original
 * had it there:
 *
 *         call f                         test %rdi, %rdi
 *         ...                            je   1f
 *     f:  test %rdi, %rdi     becomes    call f.rest          an internal entry of f's copy
 *         jne  rest                  1:  ...
 *         ret
 */
#include "base/memory.h"
#include "rewrite/layout/passes.h"

#include <stdatomic.h>

enum {
    MAX_BODY_SIZE = 128,
    MAX_DEPTH = 3,     /* how many calls deep inlining goes */
    RAREST_BLOCK = 16, /* a block must run in one of this many calls to be inlined */
};

static const double MIN_SAVED_BRANCHES = 0.8; /* per call */

struct inline_body {
    struct plan_function code; /* clones of the blocks, the entry first; edges that leave them lead to entries */
    index_vector originals;    /* for each of those blocks, its index in the function */
    uint32_t import_entry;     /* the clone of the import entry's stub, which comes last; or NO_INDEX */
    uint64_t calls;            /* how many calls the blocks' counts stand for */
    uint32_t size;
    double saved;                   /* taken branches that inlining saves, per call */
    _Atomic uint64_t inlined_calls; /* how many of `calls` the callers have taken over */
};

static bool is_plain_return(struct span bytes)
{
    return bytes.bytes[bytes.size - 1] == 0xc3 && bytes.size <= 2;
}

/* Whether the instructions that start in this range can run without a return address on the stack. A plain return
 * can, since it is replaced. A `notrack` jump cannot become a call. */
static bool avoids_stack(const struct program *program, uint64_t address, uint64_t end)
{
    struct x86_instruction instruction;
    for (; address < end; address += instruction.outline.size) {
        if (!x86_decode(program_code_at(program, address), address, &instruction))
            return false;
        struct span bytes = image_bytes(program->image, address, instruction.outline.size);
        bool is_untracked = instruction.outline.flow == X86_INDIRECT_JUMP && bytes.bytes[0] == X86_NOTRACK_PREFIX;
        if (instruction.outline.flow == X86_RETURN
                ? !is_plain_return(bytes)
                : is_untracked || ((instruction.reads | instruction.writes) & x86_state_of(X86_RSP)))
            return false;
    }
    return true;
}

static bool can_inline_item(const struct program *program, const struct item *item)
{
    if (!item_has_trait(item, ITEM_MAY_BE_INLINED))
        return false;
    if (item_is_original(item))
        return avoids_stack(program, item->origin, item->origin + item->original.size);
    return !item_has_trait(item, ITEM_USES_OPERAND) || avoids_stack(program, item->origin, item->origin + 1);
}

static bool can_inline_block(const struct program *program, const struct plan_function *function,
                             const struct plan_block *block)
{
    plan_for_each_item (item, function, block)
        if (!can_inline_item(program, item))
            return false;
    return block->exit != EXIT_TABLE && !block->depth &&
           (block->exit != EXIT_NONE || !function->tables.count || block->flow == X86_RETURN);
}

/* Whether the function's code must run under its own FDE or at its own place: it has an exception table or an SDT
 * probe, may not be split, or starts inside another function's stack frame. */
static bool has_tied_code(const struct program *program, const struct function *function)
{
    for (const struct fragment *fragment = function_first_fragment(program, function); fragment;
         fragment = fragment_next(program, fragment)) {
        const struct sdt_probe *probe = vector_floor(&program->sdt_probes, fragment->end - 1);
        if ((fragment->unwind_entry && fragment->unwind_entry->fde.lsda) ||
            (probe && probe->address >= fragment->start))
            return true;
    }
    return function->must_stay_whole || function_first_fragment(program, function)->starts_inside_frame;
}

static uint32_t position_of(const index_vector *blocks, uint32_t block)
{
    vector_for_each (other, blocks)
        if (*other == block)
            return (uint32_t)(other - blocks->items);
    return NO_INDEX;
}

/* Adds the block and its successors to the body, the likelier successor first. Keeps them only if they lead out of
 * the function, and returns whether they do. */
static bool choose_blocks(const struct layout *layout, const struct plan_function *function, uint32_t index,
                          struct inline_body *body)
{
    if (index == NO_INDEX || position_of(&body->originals, index) != NO_INDEX)
        return true;
    const struct plan_block *block = &function->blocks.items[index];
    uint32_t size = estimate_block_size(function, block);
    if (block->count * RAREST_BLOCK < body->calls || body->size + size > MAX_BODY_SIZE ||
        !can_inline_block(layout->plan->program, function, block))
        return false;
    size_t chosen = body->originals.count;
    uint32_t size_before = body->size;
    bool leads_out = block->exit == EXIT_NONE;
    vector_push(&body->originals, index);
    body->size += size;
    for (uint32_t i = 0; i < plan_edge_count(block); i++) {
        const struct plan_edge *edge =
            plan_edge_at(block, i ^ (block->exit == EXIT_BRANCH && block->taken.count > block->next.count));
        leads_out |= edge->count && choose_blocks(layout, function, block_of_target(edge->target), body);
    }
    body->originals.count = leads_out ? body->originals.count : chosen;
    body->size = leads_out ? body->size : size_before;
    return leads_out;
}

/* Sets the body's `calls` and `saved`. A return saves two taken branches, the call and itself; a tail call saves
 * one. */
static void weigh_exits(const struct plan_function *function, struct inline_body *body)
{
    uint64_t saved = 0;
    body->calls = 0;
    vector_for_each (index, &body->originals) {
        const struct plan_block *block = &function->blocks.items[*index];
        if (block->exit == EXIT_NONE) {
            body->calls += block->count;
            saved += block->flow == X86_RETURN ? 2 * block->count : block->count;
        }
        for (uint32_t i = 0; i < plan_edge_count(block); i++) {
            const struct plan_edge *edge = plan_edge_at(block, i);
            body->calls += position_of(&body->originals, block_of_target(edge->target)) == NO_INDEX ? edge->count : 0;
            saved += block_of_target(edge->target) == NO_INDEX ? edge->count : 0;
        }
    }
    body->saved = (double)saved / (double)max_u64(body->calls, 1);
}

/* Clones the chosen blocks into the body. Each block of the function that they lead to gets an internal entry. */
static void clone_body(struct plan_function *function, struct inline_body *body)
{
    vector_for_each (index, &body->originals) {
        uint32_t clone = plan_clone_block(&body->code, function, *index);
        const struct plan_block *block = &body->code.blocks.items[clone];
        for (uint32_t i = 0; i < plan_edge_count(block); i++) {
            struct target *target = &plan_edge_at(block, i)->target;
            uint32_t next = block_of_target(*target);
            if (position_of(&body->originals, next) != NO_INDEX) {
                *target = target_block(position_of(&body->originals, next));
            } else if (next != NO_INDEX) {
                *target = target_address(internal_entry(function->function, next));
                plan_add_entry(function, target->bits, next);
            }
        }
    }
}

struct inline_body *inline_body_create(const struct layout *layout, struct plan_function *function)
{
    const struct plan_entry *import_entry = plan_entry_at(function, internal_entry(function->function, IMPORT_ENTRY));
    uint32_t entry = plan_entry_at(function, function->function->address)->block;
    struct inline_body *body = allocate(1, sizeof *body);
    body->calls = function->blocks.items[entry].count;
    body->code.r11_use = function->r11_use;
    if (!has_tied_code(layout->plan->program, function->function) && choose_blocks(layout, function, entry, body))
        weigh_exits(function, body);
    if (body->saved < MIN_SAVED_BRANCHES) {
        inline_body_destroy(body, function);
        return NULL;
    }
    body->import_entry = import_entry ? (uint32_t)body->originals.count : NO_INDEX;
    if (import_entry)
        vector_push(&body->originals, import_entry->block);
    clone_body(function, body);
    if (import_entry)
        body->code.blocks.items[body->import_entry].count = body->code.blocks.items[body->import_entry].next.count =
            body->calls;
    return body;
}

static void scale_counts(struct plan_block *block, double factor)
{
    block->count = (uint64_t)(factor * (double)block->count + 0.5);
    for (uint32_t i = 0; i < plan_edge_count(block); i++)
        plan_edge_at(block, i)->count = (uint64_t)(factor * (double)plan_edge_at(block, i)->count + 0.5);
}

void inline_body_destroy(struct inline_body *body, struct plan_function *function)
{
    if (!body)
        return;
    /* Another input may call the function from elsewhere. So some of its counts are always left, and its blocks are
     * still ordered by them. */
    uint64_t left = max_u64(body->calls - min_u64(body->calls, body->inlined_calls), body->calls / 64 + 1);
    vector_for_each (index, &body->originals)
        if (body->inlined_calls)
            scale_counts(&function->blocks.items[*index], (double)left / (double)body->calls);
    plan_function_deinit(&body->code);
    vector_deinit(&body->originals);
    free(body);
}

/* The work on one call. */
struct inliner {
    struct plan_function *function;
    struct plan_block site; /* the block that ended with the call */
    uint64_t host;          /* the call's original address */
    uint32_t first;         /* the number of the body's first block in the function */
};

static void go_on_behind_call(const struct inliner *inliner, uint32_t index)
{
    struct plan_block *block = &inliner->function->blocks.items[index];
    block->exit = EXIT_GOTO;
    block->next = (struct plan_edge){inliner->site.next.target, inliner->site.next.count ? block->count : 0};
}

static struct target add_call(const struct inliner *inliner, struct plan_edge edge)
{
    uint32_t call = plan_add_block(inliner->function, edge, inliner->host, inliner->site.rank);
    plan_append(inliner->function, call,
                (struct item){.kind = ITEM_CALL_ENTRY, .origin = inliner->host, .transfer.entry = edge.target.bits});
    go_on_behind_call(inliner, call);
    return target_block(call);
}

/* Connects a block that was just inlined: edges within the body go to their clones, a return goes on behind the
 * host, and any other exit becomes a call. */
static void connect_block(const struct inliner *inliner, uint32_t index)
{
    struct plan_function *function = inliner->function;
    const struct plan_block block = function->blocks.items[index];
    for (uint32_t i = 0; i < plan_edge_count(&block); i++) {
        struct plan_edge edge = *plan_edge_at(&block, i);
        uint32_t next = block_of_target(edge.target);
        edge.target = next == NO_INDEX ? add_call(inliner, edge) : target_block(inliner->first + next);
        *plan_edge_at(&function->blocks.items[index], i) = edge;
    }
    if (block.exit != EXIT_NONE)
        return;
    struct item *last = plan_item(function, block.last_item);
    if (last->kind == ITEM_JUMP_GOT_SLOT)
        *last = (struct item){
            .kind = ITEM_CALL_GOT_SLOT, .origin = inliner->host, .next = NO_INDEX, .transfer = last->transfer};
    else
        plan_replace_last(
            function, index,
            block.flow == X86_RETURN ? NULL : &(struct item){.kind = ITEM_JUMP_AS_CALL, .origin = block.exit_origin});
    go_on_behind_call(inliner, index);
}

/* Lets the guards of an inlined block overwrite r11 without saving it. Only the caller could still need that
 * register, and it does not use it. */
static void free_r11(struct plan_function *function, const struct plan_block *block)
{
    plan_for_each_item (item, function, block)
        if (item_info(item)->payload == PAYLOAD_GUARD && item->guard.scratch == X86_SCRATCH_SPILLED)
            item->guard.scratch = X86_SCRATCH_FREE;
}

static void inline_call(struct plan_function *function, uint32_t index, struct inline_body *body,
                        bool uses_import_entry)
{
    struct inliner inliner = {function, function->blocks.items[index], .first = (uint32_t)function->blocks.count};
    uint32_t count = (uint32_t)body->code.blocks.count - (body->import_entry != NO_INDEX && !uses_import_entry);
    inliner.host = plan_item(function, inliner.site.last_item)->origin;
    body->inlined_calls += inliner.site.count;
    if (body->code.r11_use == R11_NAMED) /* it may pass r11 on to what is inlined next */
        function->r11_use = R11_NAMED;
    for (uint32_t i = 0; i < count; i++) {
        plan_clone_block(function, &body->code, i);
        struct plan_block *block = vector_last(&function->blocks);
        scale_counts(block, (double)inliner.site.count / (double)body->calls);
        block->host = inliner.host;
        block->rank = inliner.site.rank;
        if (function->r11_use == R11_UNUSED)
            free_r11(function, block);
    }
    for (uint32_t i = 0; i < count; i++)
        connect_block(&inliner, inliner.first + i);
    plan_replace_last(function, index, NULL);
    function->blocks.items[index].next = (struct plan_edge){
        target_block(inliner.first + (uses_import_entry ? body->import_entry : 0)), inliner.site.count};
}

static void try_inline(const struct layout *layout, struct plan_function *function, uint32_t index)
{
    const struct plan_block *block = &function->blocks.items[index];
    const struct item *call = plan_item(function, block->last_item);
    if (!block->count || !call || (call->kind != ITEM_CALL && call->kind != ITEM_CALL_ENTRY))
        return;
    uint64_t entry = call->kind == ITEM_CALL ? call->original.target : call->transfer.entry;
    uint64_t callee = import_entry_function(layout->plan->program, entry);
    uint64_t number;
    struct inline_body *body =
        map_find(&layout->numbers, callee ? callee : entry, &number) ? layout->bodies[number] : NULL;
    if (body &&
        pays_for_bytes(layout, body->saved * (double)block->count, body->size + (callee ? IMPORT_ENTRY_SIZE : 0)))
        inline_call(function, index, body, callee);
}

/* Inlining turns the body's tail calls into calls, in new blocks. Each round looks at the blocks that the round
 * before has added. */
void inline_calls(const struct layout *layout, struct plan_function *function)
{
    for (uint32_t depth = 0, index = 0; depth < MAX_DEPTH; depth++)
        for (size_t end = function->blocks.count; index < end; index++)
            try_inline(layout, function, index);
}
