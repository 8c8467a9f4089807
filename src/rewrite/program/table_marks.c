/* Marks where jump tables may lead, without looking at the jumps. Every datum whose address is taken is tried as a
 * table, so the marks are a superset, and they hold even for functions that are never lifted. */
#include "rewrite/program/survey.h"

/* Adds an xref from the fragment that uses `table` to an entry's target in another fragment. `is_among_labels` says
 * that a later entry is a label of the table's own function. */
static void add_entry_xref(const struct program *program, struct xref table, uint64_t target, bool is_among_labels,
                           xref_vector *xrefs)
{
    const struct fragment *source = program_fragment_at(program, table.source);
    const struct fragment *destination = program_fragment_at(program, target);
    /* An array of function pointers is no jump table. */
    bool is_function = destination && target == destination->start && !destination->starts_inside_frame &&
                       (program_marks(program, target) & (MARK_CALLED | (is_among_labels ? 0 : MARK_POINTER)));
    if (source && destination && source != destination && !is_function)
        vector_push(xrefs, (struct xref){target, table.source, XREF_TABLE_ENTRY});
}

/* Reads the table as offsets from its start, of 64 bits if `is_wide` and otherwise 32, while they lead into the
 * code. `limit` is the next table's start. Xrefs stop there, but marks go on, since it may be only the biased base
 * of an array. */
static void walk_offsets(struct program *program, struct xref table, bool is_wide, uint64_t limit, xref_vector *xrefs)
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
            add_entry_xref(program, table, target, false, xrefs);
    }
}

/* Reads the table as pointers, and adds their xrefs. Up to the last label of the function's own, the entries are
 * surely a jump table's. Other pointers may follow. */
static void walk_pointers(const struct program *program, struct xref table, uint64_t limit, xref_vector *xrefs)
{
    const struct fragment *source = program_fragment_at(program, table.source);
    uint64_t last_label = 0;
    uint64_t end = table.target;
    for (; end < limit; end += 8) {
        uint64_t target = pointer_target(program, end); /* zero for none, even where code lies at zero */
        if (!target || !(program_marks(program, target) & MARK_INSTRUCTION))
            break;
        last_label = target != source->start && fragment_holds(source, target) ? end : last_label;
    }
    for (uint64_t entry = table.target; entry < end; entry += 8)
        add_entry_xref(program, table, pointer_target(program, entry), entry < last_label, xrefs);
}

/* The first bytes of a function are instructions, however much they look like offsets. */
static bool may_be_table(const struct program *program, const struct xref *xref)
{
    if (xref->kind != XREF_DATA && xref->kind != XREF_POINTER_TABLE)
        return false;
    const struct fragment *fragment = program_fragment_at(program, xref->target);
    bool starts_function = fragment && fragment->start == xref->target && fragment->unwind_entry;
    return !starts_function && !(program_marks(program, xref->target) & MARK_CALLED);
}

void mark_tables(struct program *program, xref_vector *xrefs)
{
    vector_for_each (xref, xrefs)
        if (may_be_table(program, xref))
            vector_push(&program->table_starts, xref->target);
    addresses_sort_unique(&program->table_starts);
    for (size_t i = 0, count = xrefs->count; i < count; i++) {
        struct xref table = xrefs->items[i];
        if (!may_be_table(program, &table))
            continue;
        size_t next = vector_lower_bound(&program->table_starts, table.target + 1);
        uint64_t limit = next < program->table_starts.count ? program->table_starts.items[next] : UINT64_MAX;
        const struct fragment *source = program_fragment_at(program, table.source);
        if (table.kind == XREF_DATA)
            walk_offsets(program, table, false, limit, xrefs);
        if (table.kind == XREF_DATA && source && source->has_indirect_jump)
            walk_offsets(program, table, true, limit, xrefs); /* as under -mcmodel=large */
        if (source && source->has_indirect_jump)
            walk_pointers(program, table, limit, xrefs);
    }
    /* A dispatch may also get its table from a pointer in data. */
    vector_for_each (relocation, &program->relocations)
        if (relocation->kind == RELOCATION_LOCAL && relocation->target % sizeof(int32_t) == 0 &&
            !program_code_at(program, relocation->target).size)
            walk_offsets(program, (struct xref){.target = relocation->target}, false, 0, xrefs);
}
