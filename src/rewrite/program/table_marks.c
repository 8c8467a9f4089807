/* Marks where jump tables may lead, without looking at the jumps. Every datum whose address is taken is tried as a
 * table, so the marks are a superset, and they hold even for functions that are never lifted. */
#include "rewrite/program/survey.h"

static void link_entry(const struct program *program, struct link table, uint64_t target, bool is_among_labels,
                       link_vector *links)
{
    const struct fragment *source = program_fragment_at(program, table.source);
    const struct fragment *destination = program_fragment_at(program, target);
    /* An array of function pointers is no jump table. */
    bool is_function = destination && target == destination->start && !destination->starts_inside_frame &&
                       (program_marks(program, target) & (MARK_CALLED | (is_among_labels ? 0 : MARK_POINTER)));
    if (source && destination && source != destination && !is_function)
        vector_push(links, (struct link){target, table.source, LINK_TABLE_ENTRY});
}

/* Marks go on past the next table's start, which may be only the biased base of some array. Links stop there. */
static void walk_offsets(struct program *program, struct link table, bool is_wide, uint64_t limit, link_vector *links)
{
    struct cursor cursor = image_cursor(program->image, table.target);
    for (;;) {
        bool is_own = cursor_address(&cursor) < limit;
        uint64_t target = table.target + (is_wide ? cursor_u64(&cursor) : (uint64_t)(int32_t)cursor_u32(&cursor));
        bool is_code = program_marks(program, target) & MARK_INSTRUCTION;
        if (cursor.failed || target == table.target || !(is_code || (is_own && program_code_at(program, target).size)))
            return;
        program_mark(program, target, MARK_SUSPECT);
        if (is_own && is_code)
            link_entry(program, table, target, false, links);
    }
}

/* Up to the last label of the function's own, the entries are surely a jump table's. Other pointers may follow. */
static void walk_pointers(const struct program *program, struct link table, uint64_t limit, link_vector *links)
{
    const struct fragment *source = program_fragment_at(program, table.source);
    uint64_t last_label = 0;
    uint64_t end = table.target;
    for (; end < limit; end += 8) {
        uint64_t target = pointer_in(program, end); /* zero for none, even where code lies at zero */
        if (!target || !(program_marks(program, target) & MARK_INSTRUCTION))
            break;
        last_label = target != source->start && fragment_holds(source, target) ? end : last_label;
    }
    for (uint64_t slot = table.target; slot < end; slot += 8)
        link_entry(program, table, pointer_in(program, slot), slot < last_label, links);
}

/* The first bytes of a function are instructions, however much they look like offsets. */
static bool may_be_table(const struct program *program, const struct link *link)
{
    if (link->kind != LINK_DATA && link->kind != LINK_POINTER_TABLE)
        return false;
    const struct fragment *fragment = program_fragment_at(program, link->target);
    bool starts_function = fragment && fragment->start == link->target && fragment->unwind_entry;
    return !starts_function && !(program_marks(program, link->target) & MARK_CALLED);
}

void mark_tables(struct program *program, link_vector *links)
{
    vector_for_each (link, links)
        if (may_be_table(program, link))
            vector_push(&program->table_starts, link->target);
    addresses_sort_unique(&program->table_starts);
    for (size_t i = 0, count = links->count; i < count; i++) {
        struct link table = links->items[i];
        if (!may_be_table(program, &table))
            continue;
        size_t next = vector_lower_bound(&program->table_starts, table.target + 1);
        uint64_t limit = next < program->table_starts.count ? program->table_starts.items[next] : UINT64_MAX;
        const struct fragment *source = program_fragment_at(program, table.source);
        if (table.kind == LINK_DATA)
            walk_offsets(program, table, false, limit, links);
        if (table.kind == LINK_DATA && source && source->has_indirect_jump)
            walk_offsets(program, table, true, limit, links); /* as under -mcmodel=large */
        if (source && source->has_indirect_jump)
            walk_pointers(program, table, limit, links);
    }
    /* A dispatch may also get its table from a pointer in data. */
    vector_for_each (relocation, &program->relocations)
        if (relocation->kind == RELOCATION_LOCAL && relocation->target % sizeof(int32_t) == 0 &&
            !program_code_at(program, relocation->target).size)
            walk_offsets(program, (struct link){.target = relocation->target}, false, 0, links);
}
