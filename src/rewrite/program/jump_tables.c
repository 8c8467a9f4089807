/* Recovers jump tables in two steps: guess, then prove.
 *
 * The guess may be as bold as it likes, because what cannot be proven afterwards (the table's address, the index's
 * limit) is checked when the dispatch runs, with the old table to fall back on. The proofs need to hold only for
 * the paths that the copy has, and those are exactly the lifter's edges. */
#include "rewrite/program/lifter.h"

enum {
    MAX_ENTRIES = 1 << 16,
    MAX_BOUND_DISTANCE = 64, /* how many instructions back the search for the index's limit goes */
    MAX_GUESSES = 16,        /* of the value of one register */
};

static void add_predecessors(struct lifter *lifter, uint32_t index, index_vector *predecessors)
{
    if (lifter_falls_into(lifter, index))
        vector_push(predecessors, index - 1);
    for (uint32_t in_edge = lifter->nodes[index].first_in_edge; in_edge != NO_INDEX;
         in_edge = lifter->in_edges.items[in_edge].next)
        vector_push(predecessors, lifter->in_edges.items[in_edge].source);
}

/* Searches backwards for writers of `reg`, and stops once `enough` of them have loaded constant addresses. Appends
 * those addresses to `values`. */
static void search_writers(struct lifter *lifter, uint32_t index, uint8_t reg, size_t enough, index_vector *writers,
                           address_vector *values)
{
    index_vector queue = {0};
    lifter->searches++;
    add_predecessors(lifter, index, &queue);
    for (size_t next = 0; next < queue.count && values->count < enough; next++) {
        uint32_t at = queue.items[next];
        const struct x86_instruction *instruction = &lifter->instructions.items[at];
        uint64_t value;
        if (lifter->nodes[at].visit == lifter->searches)
            continue;
        lifter->nodes[at].visit = lifter->searches;
        if (!(instruction->writes & x86_state_of(reg))) {
            add_predecessors(lifter, at, &queue);
            continue;
        }
        vector_push(writers, at);
        if (x86_loads_address(instruction, lifter->program->is_position_independent, &value))
            vector_push(values, value);
    }
    vector_deinit(&queue);
}

void lifter_find_writers(struct lifter *lifter, uint32_t index, uint8_t reg, index_vector *writers)
{
    address_vector values = {0};
    search_writers(lifter, index, reg, SIZE_MAX, writers, &values);
    vector_deinit(&values);
}

static bool always_holds(struct lifter *lifter, uint32_t index, uint8_t reg, uint64_t value)
{
    if (reg == X86_NO_REGISTER)
        return true;
    struct held_constants held = lifter_constants_at(lifter, index, reg);
    return held.has_value && !held.has_several && !held.has_unknown && held.value == value;
}

/* Up to `wanted` likely values of `reg` at the instruction: the constants that reach it, the nearest first. If none
 * does, perhaps because a table's edges are still missing, then any that the function puts in that register, the
 * nearest before it first. */
static address_vector guess_values(struct lifter *lifter, uint32_t index, uint8_t reg, size_t wanted)
{
    address_vector values = {0};
    if (reg == X86_NO_REGISTER) {
        vector_push(&values, 0);
        return values;
    }
    struct held_constants held = lifter_constants_at(lifter, index, reg);
    index_vector writers = {0};
    if (held.has_several)
        search_writers(lifter, index, reg, wanted, &writers, &values);
    else if (held.has_value)
        vector_push(&values, held.value);
    vector_deinit(&writers);
    size_t count = values.count ? 0 : lifter->instructions.count;
    for (size_t distance = 1; distance < count && values.count < wanted; distance++) {
        const struct x86_instruction *instruction = &lifter->instructions.items[(index + count - distance) % count];
        uint64_t value;
        if (instruction->destination.base == reg &&
            x86_loads_address(instruction, lifter->program->is_position_independent, &value))
            vector_push(&values, value);
    }
    return values;
}

static struct x86_bound_search find_bound(struct lifter *lifter, uint32_t load, uint8_t index_register)
{
    struct x86_bound_search search;
    x86_bound_search_init(&search, index_register);
    index_vector predecessors = {0};
    for (uint32_t at = load, distance = 0; distance < MAX_BOUND_DISTANCE; at = predecessors.items[0], distance++) {
        predecessors.count = 0;
        add_predecessors(lifter, at, &predecessors);
        if (predecessors.count != 1 || lifter_is_entered_from_outside(lifter, at))
            break;
        const struct x86_instruction *previous = &lifter->instructions.items[predecessors.items[0]];
        bool was_taken = x86_end(&previous->outline) != lifter->instructions.items[at].outline.address;
        if (!x86_bound_search_step(&search, previous, was_taken))
            break;
    }
    vector_deinit(&predecessors);
    return search;
}

/* The target of the table's entry at address `entry`, if that cannot change and leads into code; else zero. */
static uint64_t read_entry(const struct program *program, const struct jump_table *table, uint64_t entry)
{
    uint8_t size = table->form.entry_size;
    struct cursor cursor = image_cursor(program->image, entry);
    uint64_t target = size == 4 ? table->anchor + (uint64_t)(int32_t)cursor_u32(&cursor) : cursor_u64(&cursor);
    if (size == 8 && program->is_position_independent) {
        const struct relocation *relocation = relocation_at(&program->relocations, entry);
        target = relocation && relocation->kind == RELOCATION_LOCAL ? relocation->target : 0;
    } else if (relocations_touch(&program->relocations, entry, size)) {
        target = 0;
    }
    /* clang aims the entries of impossible cases just past the function. */
    bool is_code = program_code_at(program, target).size || program_code_at(program, target - 1).size;
    return is_code && image_is_constant(program->image, entry, size) ? target : 0;
}

static uint64_t entries_before_next_table(const struct program *program, const struct jump_table *table)
{
    size_t next = vector_lower_bound(&program->table_starts, table->address + table->form.entry_size);
    return next < program->table_starts.count
               ? (program->table_starts.items[next] - table->address) / table->form.entry_size
               : MAX_ENTRIES;
}

/* Reads as many entries as there seem to be. Start-up code may still write a table in RELRO, unless it holds the
 * function's own labels. */
static bool read_table(const struct lifter *lifter, const struct x86_bound_search *bound, struct jump_table *table)
{
    const struct program *program = lifter->program;
    const Elf64_Phdr *segment = image_segment_at(program->image, table->address);
    uint64_t limit = min_u64(bound->count ? bound->count : MAX_ENTRIES, MAX_ENTRIES);
    if (!bound->is_checked)
        limit = min_u64(limit, entries_before_next_table(program, table));
    size_t up_to_last_own = 0;
    for (table->targets.count = 0; segment && table->targets.count < limit;) {
        uint64_t target = read_entry(program, table, table->address + table->targets.count * table->form.entry_size);
        bool is_own = lifter_index_of(lifter, target) != NO_INDEX;
        bool is_plausible = bound->is_checked || (program_marks(program, target) & MARK_INSTRUCTION) ||
                            !program_fragment_at(program, target);
        if (!target || !(is_own || (is_plausible && !(segment->p_flags & PF_W))))
            break;
        vector_push(&table->targets, target);
        up_to_last_own = is_own ? table->targets.count : up_to_last_own;
    }
    if (table->targets.count < bound->count || !bound->count)
        table->targets.count = up_to_last_own;
    return table->targets.count;
}

static struct x86_bound_search bound_of(struct lifter *lifter, uint32_t load, const struct x86_dispatch *form)
{
    return form->index_step == 1 ? find_bound(lifter, load, form->index) : (struct x86_bound_search){0};
}

static bool is_written_between(const struct lifter *lifter, uint32_t first, uint32_t end, uint8_t reg)
{
    for (uint32_t i = first; i < end; i++)
        if (lifter->instructions.items[i].writes & x86_state_of(reg))
            return true;
    return false;
}

/* Sets the table's anchor, and returns whether it has a usable one. A bounds check can only be made before the load,
 * so an anchor that is set after the load must be proven constant. */
static bool guess_anchor(struct lifter *lifter, uint32_t jump, struct jump_table *table)
{
    const struct x86_dispatch *form = &table->form;
    uint32_t add = jump - form->add_position;
    bool is_set_late = is_written_between(lifter, jump - form->load_position, add, form->anchor);
    table->anchor = form->fixed_anchor ? (uint64_t)form->fixed_anchor : table->base;
    if (form->anchor == X86_NO_REGISTER || (form->anchor == form->base && !is_set_late))
        return true;
    address_vector values = guess_values(lifter, add, form->anchor, 1);
    table->anchor = values.count ? values.items[0] : 0;
    vector_deinit(&values);
    return table->anchor && (!is_set_late || always_holds(lifter, add, form->anchor, table->anchor));
}

/* Appends each address that the function takes and that looks like a table of its labels. An interpreter that is
 * short of registers keeps that address on the stack, where no search follows it. */
static void add_label_tables(const struct lifter *lifter, const struct jump_table *table, address_vector *bases)
{
    const struct program *program = lifter->program;
    if (table->form.entry_size != sizeof(uint64_t) || table->form.base == X86_NO_REGISTER)
        return;
    vector_for_each (instruction, &lifter->instructions) {
        uint64_t base;
        if (!x86_loads_address(instruction, program->is_position_independent, &base))
            continue;
        uint64_t label = read_entry(program, table, base + (uint64_t)(int64_t)table->form.displacement);
        if (label != lifter->graph->function->address && lifter_index_of(lifter, label) != NO_INDEX)
            vector_push(bases, base);
    }
}

static bool try_bases(struct lifter *lifter, uint32_t jump, const struct x86_bound_search *bound,
                      const address_vector *bases, struct jump_table *table)
{
    vector_for_each (base, bases) {
        table->base = *base;
        table->address = table->base + (uint64_t)(int64_t)table->form.displacement;
        if (guess_anchor(lifter, jump, table) && read_table(lifter, bound, table))
            return true;
    }
    return false;
}

static bool guess_table(struct lifter *lifter, uint32_t jump, struct jump_table *table)
{
    uint32_t load = jump - table->form.load_position;
    struct x86_bound_search bound = bound_of(lifter, load, &table->form);
    address_vector bases = guess_values(lifter, load, table->form.base, 1);
    bool found = try_bases(lifter, jump, &bound, &bases, table);
    if (!found) { /* the nearest value is nearly always right, and the others take a longer search */
        vector_deinit(&bases);
        bases = guess_values(lifter, load, table->form.base, MAX_GUESSES);
        found = try_bases(lifter, jump, &bound, &bases, table);
    }
    if (!found) {
        bases.count = 0;
        add_label_tables(lifter, table, &bases);
        found = try_bases(lifter, jump, &bound, &bases, table);
    }
    vector_deinit(&bases);
    return found;
}

/* Whether x86_put_table_load can make this dispatch read a clone. In position-independent code that takes a base
 * register, and for a table of pointers a register that it may change. */
static bool can_be_redirected(const struct program *program, const struct x86_dispatch *form)
{
    if (!program->is_position_independent)
        return true;
    bool needs_index =
        form->entry_size == 8 && x86_dispatch_temporary(form) == form->index && form->loaded != form->index;
    return form->base != X86_NO_REGISTER && !form->fixed_anchor && (!needs_index || form->index_is_spare);
}

static void try_jump(struct lifter *lifter, uint32_t jump)
{
    uint32_t first = jump;
    while (first && !lifter->nodes[first].is_leader)
        first--;
    struct jump_table table = {0};
    if (!x86_match_dispatch(&lifter->instructions.items[jump], jump - first, &table.form) ||
        !can_be_redirected(lifter->program, &table.form) || !guess_table(lifter, jump, &table)) {
        vector_deinit(&table.targets);
        return;
    }
    uint32_t load = jump - table.form.load_position;
    uint32_t last_of_load = table.form.index_step == 1 ? load : load + 1; /* unoptimized gcc adds a `cltq` */
    table.load_size = (uint8_t)(x86_end(&lifter->instructions.items[last_of_load].outline) -
                                lifter->instructions.items[load].outline.address);
    vector_for_each (target, &table.targets)
        lifter_add_edge(lifter, jump, *target);
    lifter->nodes[jump].table = (uint32_t)lifter->graph->tables.count;
    vector_push(&lifter->graph->tables, table);
}

/* Gives the dispatch a block of its own, unless some table's target lies inside it. */
static void isolate_dispatch(struct lifter *lifter, uint32_t jump)
{
    uint32_t table = lifter->nodes[jump].table;
    uint32_t load = jump - lifter->graph->tables.items[table].form.load_position;
    for (uint32_t i = load + 1; i <= jump; i++) {
        if (lifter->nodes[i].is_leader) {
            lifter->nodes[jump].table = NO_INDEX;
            return;
        }
    }
    lifter->nodes[load].table = table;
    lifter->nodes[load].is_leader = true;
    for (uint32_t i = load + 1; i <= jump; i++)
        lifter->nodes[i].is_inside_dispatch = true;
}

static bool is_indirect_jump(const struct lifter *lifter, uint32_t index)
{
    return lifter->instructions.items[index].outline.flow == X86_INDIRECT_JUMP;
}

void find_jump_tables(struct lifter *lifter)
{
    for (uint32_t i = 0; i < lifter->instructions.count; i++)
        if (is_indirect_jump(lifter, i))
            try_jump(lifter, i);
    for (uint32_t i = 0; i < lifter->instructions.count; i++)
        if (is_indirect_jump(lifter, i) && lifter->nodes[i].table != NO_INDEX)
            isolate_dispatch(lifter, i);
    lifter_forget_constants(lifter);
}

void prove_jump_tables(struct lifter *lifter)
{
    for (uint32_t jump = 0; jump < lifter->instructions.count; jump++) {
        if (!is_indirect_jump(lifter, jump) || lifter->nodes[jump].table == NO_INDEX)
            continue;
        struct jump_table *table = &lifter->graph->tables.items[lifter->nodes[jump].table];
        const struct x86_dispatch *form = &table->form;
        uint32_t load = jump - form->load_position;
        uint32_t add = jump - form->add_position;
        uint64_t bound = bound_of(lifter, load, form).count;
        bool anchor_is_base = form->anchor == form->base && !is_written_between(lifter, load, add, form->anchor);
        table->needs_index_check = !bound || bound > table->targets.count;
        table->needs_base_check = !always_holds(lifter, load, form->base, table->base);
        table->needs_anchor_check = !anchor_is_base && !always_holds(lifter, add, form->anchor, table->anchor);
    }
    lifter_forget_constants(lifter);
}
