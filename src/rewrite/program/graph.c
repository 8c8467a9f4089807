/* Lifts a function. It decodes the instructions, connects them by their direct branches and jump tables, and only
 * then groups them into blocks, since each table that is found may split a block. */
#include "base/memory.h"
#include "rewrite/program/lifter.h"
#include "rewrite/program/liveness.h"

uint32_t lifter_index_of(const struct lifter *lifter, uint64_t address)
{
    const struct x86_instruction *found = vector_floor(&lifter->instructions, address);
    return found && found->outline.address == address ? (uint32_t)(found - lifter->instructions.items) : NO_INDEX;
}

bool lifter_falls_into(const struct lifter *lifter, uint32_t index)
{
    const struct x86_outline *previous = index ? &lifter->instructions.items[index - 1].outline : NULL;
    return previous && x86_continues(previous->flow) &&
           x86_end(previous) == lifter->instructions.items[index].outline.address;
}

void lifter_add_edge(struct lifter *lifter, uint32_t source, uint64_t target)
{
    uint32_t index = lifter_index_of(lifter, target);
    if (index == NO_INDEX)
        return;
    struct node *node = &lifter->nodes[index];
    if (node->first_in_edge != NO_INDEX && lifter->in_edges.items[node->first_in_edge].source == source)
        return;
    if (lifter->nodes[source].first_out_edge == NO_INDEX)
        lifter->nodes[source].first_out_edge = (uint32_t)lifter->in_edges.count;
    vector_push(&lifter->in_edges, (struct in_edge){source, index, node->first_in_edge});
    node->first_in_edge = (uint32_t)lifter->in_edges.count - 1;
    node->is_leader = true;
}

static bool is_called(const struct lifter *lifter, uint64_t address)
{
    const uint64_t *added = lifter->added_entries->count ? vector_floor(lifter->added_entries, address) : NULL;
    return (program_marks(lifter->program, address) & MARK_CALLED) || (added && *added == address);
}

/* Appends the fragment's instructions, without padding that nothing reaches. */
static void decode_fragment(struct lifter *lifter, const struct fragment *fragment)
{
    struct span code = fragment_code(lifter->program, fragment);
    bool is_reached = true;
    vector_reserve(&lifter->instructions, lifter->instructions.count + fragment->instruction_count);
    for (uint64_t address = fragment->start; address < fragment->end; address++) {
        uint8_t marks = program_marks(lifter->program, address);
        struct x86_instruction instruction;
        if (!(marks & MARK_INSTRUCTION) || !x86_decode(code, address, &instruction))
            continue;
        if (is_reached || (marks & MARK_LANDING) || !x86_is_padding(&instruction.outline) ||
            is_called(lifter, address)) {
            vector_push(&lifter->instructions, instruction);
            is_reached = x86_continues(instruction.outline.flow);
        }
    }
}

/* Counts each register that the function never pushes as changed by its calls. Such a register may be a global
 * register variable, which callees set. */
static void note_unsaved_registers(struct lifter *lifter)
{
    x86_state shared = X86_ALL_REGISTERS;
    vector_for_each (instruction, &lifter->instructions)
        shared &= ~x86_pushed(instruction);
    vector_for_each (instruction, &lifter->instructions)
        if (x86_is_call(instruction->outline.flow))
            instruction->writes |= shared;
}

static void decode_function(struct lifter *lifter)
{
    const struct program *program = lifter->program;
    for (const struct fragment *fragment = function_first_fragment(program, lifter->graph->function); fragment;
         fragment = fragment_next(program, fragment))
        decode_fragment(lifter, fragment);
    vector_sort_by_key(&lifter->instructions);
    lifter->nodes = allocate(lifter->instructions.count, sizeof *lifter->nodes);
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        uint64_t address = lifter->instructions.items[i].outline.address;
        struct node *node = &lifter->nodes[i];
        *node = (struct node){.first_in_edge = NO_INDEX,
                              .first_out_edge = NO_INDEX,
                              .table = NO_INDEX,
                              .is_called = is_called(lifter, address)};
        node->is_leader = node->is_entry = node->is_called || (program_marks(program, address) & MARK_ENTERED) ||
                                           address == lifter->graph->function->address;
    }
}

static void add_direct_edges(struct lifter *lifter)
{
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        const struct x86_outline *outline = &lifter->instructions.items[i].outline;
        if (outline->flow == X86_JUMP || outline->flow == X86_BRANCH)
            lifter_add_edge(lifter, i, outline->target);
        bool next_is_elsewhere = i + 1 == lifter->instructions.count || !lifter_falls_into(lifter, i + 1);
        if (next_is_elsewhere && x86_continues(outline->flow))
            lifter_add_edge(lifter, i, x86_end(outline));
        if (i + 1 < lifter->instructions.count && (next_is_elsewhere || outline->flow != X86_NEXT))
            lifter->nodes[i + 1].is_leader = true;
    }
}

bool lifter_jump_is_unresolved(const struct lifter *lifter, uint32_t index)
{
    uint32_t table = lifter->nodes[index].table;
    return lifter->instructions.items[index].outline.flow == X86_INDIRECT_JUMP &&
           (table == NO_INDEX || jump_table_has_bounds_check(&lifter->graph->tables.items[table]));
}

/* Decides which instructions an indirect jump that was not understood may land on. One whose address a `lea` takes
 * is open even if this function has no such jump, since another can come there by a non-local goto. */
static void open_labels(struct lifter *lifter)
{
    bool has_unresolved_jump = false;
    for (uint32_t i = 0; i < lifter->instructions.count; i++)
        has_unresolved_jump |= lifter_jump_is_unresolved(lifter, i);
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        struct node *node = &lifter->nodes[i];
        uint64_t address = lifter->instructions.items[i].outline.address;
        uint8_t marks = program_marks(lifter->program, address);
        bool is_orphan = node->first_in_edge == NO_INDEX && !lifter_falls_into(lifter, i);
        node->is_open = (marks & MARK_LABEL) || (is_orphan && !node->is_entry) ||
                        (has_unresolved_jump && (node->is_landing || (marks & (MARK_POINTER | MARK_SUSPECT))));
        node->is_open &= !node->is_inside_dispatch && address != lifter->graph->function->address;
        node->is_leader |= node->is_open;
    }
}

static void add_to_block(struct lifter *lifter, const struct node *node, const struct x86_outline *outline)
{
    struct graph *graph = lifter->graph;
    struct block *block = vector_last(&graph->blocks);
    block->size += outline->size;
    block->instruction_count++;
    block->flow = outline->flow;
    block->condition = outline->condition;
    block->last_size = outline->size;
    block->field_offset = outline->field_offset;
    block->target = outline->target;
    block->calls_import = x86_is_call(outline->flow) && program_import_of_branch(lifter->program, outline);
    /* A one-byte `nop` is kept, since it may be an SDT probe. */
    bool is_alignment = (outline->traits & X86_IS_NOP) && outline->size > 1 && !node->is_landing &&
                        !(program_marks(lifter->program, outline->address) & (MARK_SUSPECT | MARK_POINTER));
    if (outline->flow == X86_NEXT && (outline->field_offset || is_alignment))
        vector_push(&graph->specials, (struct special_instruction){outline->address, outline->target, outline->size,
                                                                   outline->field_offset});
}

static void form_blocks(struct lifter *lifter, index_vector *first_instructions)
{
    for (uint32_t i = 0; i < lifter->instructions.count; i++) {
        const struct node *node = &lifter->nodes[i];
        const struct x86_outline *outline = &lifter->instructions.items[i].outline;
        if (node->is_leader || !i) {
            vector_push(&lifter->graph->blocks, (struct block){.address = outline->address,
                                                               .table = node->table,
                                                               .is_entry = node->is_entry,
                                                               .is_called = node->is_called,
                                                               .is_open = node->is_open});
            vector_push(first_instructions, i);
        }
        add_to_block(lifter, node, outline);
    }
}

static void add_edge(struct graph *graph, uint64_t target)
{
    vector_push(&graph->edges, (struct edge){.target = target, .block = graph_block_at(graph, target)});
}

static void add_table_edges(struct graph *graph, const struct jump_table *table)
{
    address_vector distinct = {0};
    vector_for_each (target, &table->targets)
        vector_push(&distinct, *target);
    addresses_sort_unique(&distinct);
    vector_for_each (target, &distinct)
        add_edge(graph, *target);
    vector_deinit(&distinct);
}

static void connect_blocks(struct graph *graph)
{
    vector_reserve(&graph->edges, graph->blocks.count * 3 / 2 + 1);
    vector_for_each (block, &graph->blocks) {
        block->first_edge = (uint32_t)graph->edges.count;
        if (block->table != NO_INDEX)
            add_table_edges(graph, &graph->tables.items[block->table]);
        if (block->flow == X86_JUMP || block->flow == X86_BRANCH)
            add_edge(graph, block->target);
        if (x86_continues(block->flow))
            add_edge(graph, block->address + block->size);
        block->edge_count = (uint32_t)graph->edges.count - block->first_edge;
    }
}

static bool has_bounds_checked_table(const struct graph *graph)
{
    vector_for_each (table, &graph->tables)
        if (jump_table_has_bounds_check(table))
            return true;
    return false;
}

static void lift(const struct program *program, const struct function *function, enum graph_world world,
                 const address_vector *entries, struct graph *graph)
{
    *graph = (struct graph){.function = function};
    struct lifter lifter = {.program = program, .graph = graph, .added_entries = entries};
    index_vector first_instructions = {0};

    decode_function(&lifter);
    note_unsaved_registers(&lifter);
    add_direct_edges(&lifter);
    find_jump_tables(&lifter);
    prove_jump_tables(&lifter);
    find_landings(&lifter);
    if (world == WORLD_OPEN) {
        open_labels(&lifter);
        prove_jump_tables(&lifter);
    }
    lifter.flags_live_at_labels = has_bounds_checked_table(graph) ? flags_live_at_labels(program, function) : 0;
    form_blocks(&lifter, &first_instructions);
    connect_blocks(graph);
    find_liveness(&lifter, first_instructions.items);

    vector_deinit(&first_instructions);
    vector_deinit(&lifter.instructions);
    vector_deinit(&lifter.in_edges);
    free(lifter.nodes);
}

void graph_lift(const struct program *program, const struct function *function, enum graph_world world,
                struct graph *graph)
{
    lift(program, function, world, &(address_vector){0}, graph);
}

void graph_lift_with_entries(const struct program *program, const struct function *function,
                             const address_vector *entries, struct graph *graph)
{
    lift(program, function, WORLD_CLOSED, entries, graph);
}

void graph_deinit(struct graph *graph)
{
    vector_for_each (table, &graph->tables)
        vector_deinit(&table->targets);
    vector_deinit(&graph->blocks);
    vector_deinit(&graph->edges);
    vector_deinit(&graph->tables);
    vector_deinit(&graph->specials);
    vector_deinit(&graph->unmarked_landings);
}

uint32_t graph_block_at(const struct graph *graph, uint64_t address)
{
    const struct block *block = vector_floor(&graph->blocks, address);
    return block && block->address == address ? (uint32_t)(block - graph->blocks.items) : NO_INDEX;
}

x86_state graph_live_at(const struct graph *graph, uint64_t address)
{
    uint32_t block = graph_block_at(graph, address);
    return block == NO_INDEX ? X86_EVERYTHING : graph->blocks.items[block].live;
}
