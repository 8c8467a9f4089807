/* Collects a new unit's rows and scopes, by looking up each piece of each copy in the original's DWARF. Code that
 * Graft has inlined appears as an inlined call, inside the scopes of its host. */
#include "base/numbers.h"
#include "rewrite/dwarf/writer.h"

#include <string.h>
#include <xxhash.h>

static void add_range(range_vector *ranges, uint64_t start, uint64_t end)
{
    if (ranges->count && vector_last(ranges)->end == start)
        vector_last(ranges)->end = end;
    else
        vector_push(ranges, (struct address_range){start, end});
}

/* Finds or adds the new scope that repeats scope `number` of the original's unit, and likewise all that enclose it.
 * The outermost of those becomes a child of `outer`, which is NO_INDEX unless Graft inlined the code at `host`. */
static uint32_t scope_within(struct new_unit *unit, struct indexed_unit *original, uint32_t number, uint32_t outer,
                             uint64_t host)
{
    if (number == NO_INDEX)
        return outer;
    struct dwarf_index *index = unit->writer->index;
    uint32_t inlined_into = original->scopes.items[number].parent;
    uint32_t parent = scope_within(unit, original, inlined_into, outer, host);
    const uint64_t key[] = {(uintptr_t)original, number, parent, host};
    uint64_t *known = map_at(&unit->scope_numbers, XXH3_64bits(key, sizeof key) >> 1);
    if (*known)
        return (uint32_t)*known - 1;
    struct new_scope scope = {original, number, parent, NO_INDEX, NO_INDEX};
    if (inlined_into != NO_INDEX)
        scope.call = dwarf_index_call_site(index, original, number);
    else if (parent != NO_INDEX)
        dwarf_index_find_line(index, host, &scope.call);
    if (parent != NO_INDEX) {
        scope.next_sibling = unit->scopes.items[parent].first_child;
        unit->scopes.items[parent].first_child = (uint32_t)unit->scopes.count;
    }
    vector_push(&unit->scopes, scope);
    *known = unit->scopes.count;
    return (uint32_t)unit->scopes.count - 1;
}

static uint32_t scope_at(struct new_unit *unit, uint64_t address, uint64_t host)
{
    uint32_t outer = host ? scope_at(unit, host, 0) : NO_INDEX;
    struct indexed_unit *original = dwarf_index_unit_at(unit->writer->index, address);
    if (!original || (host && outer == NO_INDEX))
        return outer;
    return scope_within(unit, original, indexed_scope_at(original, address), outer, host);
}

static bool read_row(struct new_unit *unit, struct indexed_unit *original, Dwarf_Line *line, struct new_row *row)
{
    int number = 0;
    int column = 0;
    bool is_end = true;
    if (!line || dwarf_lineendsequence(line, &is_end) || is_end || dwarf_lineno(line, &number) ||
        dwarf_linecol(line, &column))
        return false;
    dwarf_linebeginstatement(line, &row->is_statement);
    dwarf_lineprologueend(line, &row->ends_prologue);
    dwarf_linediscriminator(line, &row->discriminator);
    row->file = dwarf_index_path(unit->writer->index, original, dwarf_linesrc(line, NULL, NULL));
    row->line = (uint32_t)number;
    row->column = (uint32_t)column;
    return row->file;
}

static void end_sequence(struct new_unit *unit, uint64_t address)
{
    if (unit->rows.count && vector_last(&unit->rows)->file)
        vector_push(&unit->rows, (struct new_row){address});
}

/* Adds the original's rows for `row.original`, at `row.address`. If there are none at just that address, or
 * `is_repeat` says that they have been added already, the line that covers it goes on and no statement starts. */
static void add_rows(struct new_unit *unit, struct new_row row, bool is_repeat)
{
    struct indexed_unit *original = dwarf_index_unit_at(unit->writer->index, row.original);
    Dwarf_Lines *lines = NULL;
    size_t count = 0;
    size_t before = unit->rows.count;
    if (original && dwarf_getsrclines(&original->entry, &lines, &count) == 0 && !is_repeat)
        for (size_t i = count_rows_below(lines, count, row.original),
                    end = count_rows_below(lines, count, row.original + 1);
             i < end; i++)
            if (read_row(unit, original, dwarf_onesrcline(lines, i), &row))
                vector_push(&unit->rows, row);
    if (unit->rows.count > before)
        return;
    if (!original || !read_row(unit, original, dwarf_getsrc_die(&original->entry, row.original), &row)) {
        end_sequence(unit, row.address);
        return;
    }
    const struct new_row *last = before ? vector_last(&unit->rows) : NULL;
    row.is_statement = row.ends_prologue = false;
    if (!last || last->file != row.file || last->line != row.line || last->column != row.column ||
        last->discriminator != row.discriminator)
        vector_push(&unit->rows, row);
}

static void add_piece(struct new_unit *unit, const struct copied_piece *piece, bool is_repeat)
{
    const struct origin_range *range = &piece->range;
    for (uint64_t done = 0, next; done < range->size; done = next, is_repeat = false) {
        uint64_t original = range->original + done;
        next = range->is_copy ? dwarf_index_next_change(unit->writer->index, original) - range->original : range->size;
        next = min_u64(next, range->size);
        uint32_t scope = scope_at(unit, original, piece->host);
        add_rows(unit, (struct new_row){range->address + done, original, .scope = scope}, is_repeat);
        for (; scope != NO_INDEX; scope = unit->scopes.items[scope].parent)
            add_range(&unit->scopes.items[scope].ranges, range->address + done, range->address + next);
    }
}

/* Whether `range` stands for an instruction that `last`, just before it, already stood for. Inserted code has the
 * origin of the instruction behind it, and an added jump has that of the one before it. */
static bool repeats_instruction(const struct origin_range *last, const struct origin_range *range)
{
    return last->address + last->size == range->address &&
           in_range(range->original, last->original, last->is_copy ? last->size : 1);
}

static uint64_t line_key(const struct new_row *row)
{
    const uint64_t key[] = {(uintptr_t)row->file, row->line, row->scope};
    return XXH3_64bits(key, sizeof key) >> 1;
}

/* gdb puts a line's breakpoint on its lowest statement in each scope. That must be the same statement as in the
 * original, so the line's rows that now lie before it are made no statements. */
static void keep_first_statements_first(struct new_row *rows, size_t count)
{
    struct map firsts = {0}; /* by line_key: ~(the lowest original address), or zero once that row has passed */
    for (const struct new_row *row = rows; row < rows + count; row++) {
        uint64_t *first = map_at(&firsts, line_key(row));
        *first = max_u64(*first, row->is_statement ? ~row->original : 0);
    }
    for (struct new_row *row = rows; row < rows + count; row++) {
        uint64_t *first = map_at(&firsts, line_key(row));
        *first = row->is_statement && *first == ~row->original ? 0 : *first;
        row->is_statement &= !*first;
    }
    map_deinit(&firsts);
}

/* Makes the scope's first range start at `entry`, since debuggers take that start for the scope's entry. */
static void put_entry_first(range_vector *ranges, uint64_t entry)
{
    const struct address_range *around = vector_floor(ranges, entry);
    if (!around || around->end <= entry)
        return;
    struct address_range whole = *around;
    memmove(ranges->items + 1, ranges->items, (size_t)(around - ranges->items) * sizeof whole);
    ranges->items[0] = (struct address_range){entry, whole.end};
    if (whole.start < entry)
        vector_push(ranges, (struct address_range){whole.start, entry});
}

/* Gives each scope of one copy its entry: `entry` for the function itself, and for an inlined call the row that came
 * first in the original. */
static void find_entries(struct new_unit *unit, size_t first_scope, size_t first_row, uint64_t entry)
{
    struct map lowest = {0}; /* by scope: its row with the lowest original address, plus one */
    for (size_t i = first_row; i < unit->rows.count; i++) {
        const struct new_row *row = &unit->rows.items[i];
        for (uint32_t scope = row->scope; row->file && scope != NO_INDEX; scope = unit->scopes.items[scope].parent) {
            uint64_t *best = map_at(&lowest, scope);
            *best = *best && unit->rows.items[*best - 1].original <= row->original ? *best : i + 1;
        }
    }
    for (size_t i = first_scope; i < unit->scopes.count; i++) {
        struct new_scope *scope = &unit->scopes.items[i];
        uint64_t best = *map_at(&lowest, i);
        put_entry_first(&scope->ranges,
                        scope->parent == NO_INDEX || !best ? entry : unit->rows.items[best - 1].address);
    }
    map_deinit(&lowest);
}

void new_unit_add(struct new_unit *unit, const struct copied_function *function)
{
    size_t first_scope = unit->scopes.count;
    size_t first_row = unit->rows.count;
    map_deinit(&unit->scope_numbers);
    vector_for_each (piece, &function->pieces) {
        const struct origin_range *range = &piece->range;
        bool is_entry_stub = range->address < function->entry && range->original == function->original;
        bool is_repeat = piece > function->pieces.items && range->address != function->entry &&
                         repeats_instruction(&piece[-1].range, range);
        add_piece(unit, piece, is_repeat || is_entry_stub);
        add_range(&unit->ranges, range->address, range->address + range->size);
        if (piece == vector_last(&function->pieces) || piece[1].range.address != range->address + range->size)
            end_sequence(unit, range->address + range->size);
    }
    if (unit->rows.count > first_row)
        keep_first_statements_first(unit->rows.items + first_row, unit->rows.count - first_row);
    find_entries(unit, first_scope, first_row, function->entry);
}

void new_unit_deinit(struct new_unit *unit)
{
    vector_for_each (scope, &unit->scopes)
        vector_deinit(&scope->ranges);
    vector_deinit(&unit->scopes);
    vector_deinit(&unit->rows);
    vector_deinit(&unit->ranges);
    vector_deinit(&unit->files);
    map_deinit(&unit->scope_numbers);
    map_deinit(&unit->file_numbers);
}
