/* Builds and searches the DWARF index. Nested address ranges are flattened into disjoint ones, so that one binary
 * search finds the unit and another the innermost scope. */
#include "symbolize/index.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <dwarf.h>

enum {
    MAX_NESTING = 512,
    MAX_LINKS = 16,
};

/* Appends the address ranges of a DIE, and returns whether it has any. Ranges that start at zero or one are skipped,
 * since that is how linkers mark code that they dropped. */
static bool add_ranges(struct dwarf_index *index, Dwarf_Die *entry, uint32_t owner, indexed_range_vector *ranges)
{
    size_t before = ranges->count;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    ptrdiff_t offset = 0;
    while ((offset = dwarf_ranges(entry, offset, &base, &start, &end)) > 0)
        if (start > 1 && start < end)
            vector_push(ranges, (struct indexed_range){start, end, owner});
    index->has_damage |= offset < 0;
    return ranges->count > before;
}

static void add_piece(indexed_range_vector *pieces, uint64_t start, uint64_t end, uint32_t owner)
{
    if (start < end)
        vector_push(pieces, (struct indexed_range){start, end, owner});
}

/* Makes nested ranges disjoint, giving each address to the innermost. Of two that start together, the later is the
 * inner. */
static void flatten(indexed_range_vector *ranges)
{
    indexed_range_vector open = {0};
    indexed_range_vector pieces = {0};
    uint64_t done = 0;
    vector_sort_by_key(ranges);
    for (size_t i = 0; i <= ranges->count; i++) {
        uint64_t next = i < ranges->count ? ranges->items[i].start : UINT64_MAX;
        while (open.count && done < next) {
            const struct indexed_range *inner = vector_last(&open);
            add_piece(&pieces, done, min_u64(inner->end, next), inner->owner);
            done = max_u64(done, min_u64(inner->end, next));
            open.count -= inner->end <= next;
        }
        done = next;
        if (i < ranges->count)
            vector_push(&open, ranges->items[i]);
    }
    vector_deinit(&open);
    vector_deinit(ranges);
    vector_trim(&pieces);
    *ranges = pieces;
}

static void list_units(struct dwarf_index *index)
{
    struct indexed_unit unit = {0};
    uint8_t type;
    int status;
    for (Dwarf_CU *next = NULL;
         (status = dwarf_get_units(index->file.dwarf, next, &next, NULL, &type, &unit.entry, NULL)) == 0;) {
        if (!unit.entry.addr || dwarf_tag(&unit.entry) == DW_TAG_invalid)
            index->has_damage = true;
        else if (type != DW_UT_type && add_ranges(index, &unit.entry, (uint32_t)index->units.count, &index->ranges))
            vector_push(&index->units, unit);
    }
    index->has_damage |= status < 0;
}

void dwarf_index_init(const struct image *image, struct dwarf_index *index)
{
    *index = (struct dwarf_index){0};
    dwarf_file_open(image, &index->file);
    if (index->file.dwarf)
        list_units(index);
    flatten(&index->ranges);
}

void dwarf_index_deinit(struct dwarf_index *index)
{
    vector_for_each (unit, &index->units) {
        vector_deinit(&unit->scopes);
        vector_deinit(&unit->innermost);
    }
    map_for_each (bucket, &index->paths)
        free((char *)bucket->value);
    map_deinit(&index->paths);
    vector_deinit(&index->units);
    vector_deinit(&index->ranges);
    dwarf_file_close(&index->file);
    dwarf_package_close(&index->package);
}

static bool may_hold_code(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void read_scopes(struct dwarf_index *index, struct indexed_unit *unit, Dwarf_Die *outer, uint32_t parent,
                        uint32_t nesting)
{
    Dwarf_Die entry;
    int status = dwarf_child(outer, &entry);
    for (; status == 0; status = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        uint32_t scope = parent;
        if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
            add_ranges(index, &entry, (uint32_t)unit->scopes.count, &unit->innermost)) {
            scope = (uint32_t)unit->scopes.count;
            vector_push(&unit->scopes, (struct indexed_scope){.entry = dwarf_dieoffset(&entry),
                                                              .parent = tag == DW_TAG_subprogram ? NO_INDEX : parent});
        }
        if (may_hold_code(tag) && nesting < MAX_NESTING)
            read_scopes(index, unit, &entry, scope, nesting + 1);
    }
    index->has_damage |= status < 0;
}

static const struct indexed_range *range_at(const indexed_range_vector *ranges, uint64_t address)
{
    const struct indexed_range *range = vector_floor(ranges, address);
    return range && address < range->end ? range : NULL;
}

/* Hides the unit's lines of dropped code. This must come before libdw first reads the unit's line table. */
static void prepare_lines(struct dwarf_index *index, struct indexed_unit *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Word lines;
    if (dwarf_formudata(dwarf_attr(&unit->entry, DW_AT_stmt_list, &attribute), &lines) == 0)
        dwarf_file_hide_dropped_lines(&index->file, lines);
}

struct indexed_unit *dwarf_index_unit_at(struct dwarf_index *index, uint64_t address)
{
    const struct indexed_range *range = range_at(&index->ranges, address);
    struct indexed_unit *unit = range ? &index->units.items[range->owner] : NULL;
    if (!unit || unit->is_read)
        return unit;
    prepare_lines(index, unit);
    dwarf_package_link(&index->package, &unit->entry);
    uint8_t type;
    if (dwarf_cu_info(unit->entry.cu, NULL, &type, NULL, &unit->body, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton || !unit->body.addr)
        unit->body = unit->entry;
    read_scopes(index, unit, &unit->body, NO_INDEX, 0);
    flatten(&unit->innermost);
    vector_trim(&unit->scopes);
    unit->is_read = true;
    return unit;
}

/* Moves to the DIE that this one is an instance or a definition of, and returns false if there is none.
 * DW_FORM_ref_sup4 is followed by hand, since libdw 0.188 looks for its target in the wrong file. */
static bool move_to_origin(Dwarf_Die *entry)
{
    Dwarf_Attribute link;
    if (!dwarf_attr(entry, DW_AT_abstract_origin, &link) && !dwarf_attr(entry, DW_AT_specification, &link))
        return false;
    if (link.form != DW_FORM_ref_sup4)
        return dwarf_formref_die(&link, entry);
    Dwarf_Word offset;
    link.form = DW_FORM_data4;
    return dwarf_formudata(&link, &offset) == 0 &&
           dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(link.cu)), offset, entry);
}

const char *dwarf_text_of(const Dwarf_Die *start, uint32_t name)
{
    Dwarf_Die entry = *start;
    Dwarf_Attribute attribute;
    for (uint32_t links = 0; !dwarf_attr(&entry, name, &attribute); links++)
        if (links == MAX_LINKS || !move_to_origin(&entry))
            return NULL;
    return dwarf_formstring(&attribute);
}

static uint32_t number_of(Dwarf_Die *entry, uint32_t name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? (uint32_t)value : 0;
}

const char *dwarf_index_path(struct dwarf_index *index, struct indexed_unit *unit, const char *path)
{
    if (!path || path[0] == '/')
        return path;
    uint64_t *known = map_at(&index->paths, (uintptr_t)path);
    const char *folder = *known ? NULL : dwarf_text_of(&unit->entry, DW_AT_comp_dir);
    if (!*known)
        *known = (uintptr_t)(folder ? text_format("%s/%s", folder, path) : text_copy(path));
    return (const char *)*known;
}

void dwarf_index_find_line(struct dwarf_index *index, uint64_t address, struct source_frame *frame)
{
    struct indexed_unit *unit = dwarf_index_unit_at(index, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->entry, address) : NULL;
    int line = 0;
    int column = 0;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0)
        return;
    dwarf_linediscriminator(row, &frame->discriminator);
    frame->file = dwarf_index_path(index, unit, dwarf_linesrc(row, NULL, NULL));
    frame->line = (uint32_t)line;
    frame->column = (uint32_t)column;
}

uint32_t indexed_scope_at(const struct indexed_unit *unit, uint64_t address)
{
    const struct indexed_range *range = range_at(&unit->innermost, address);
    return range ? range->owner : NO_INDEX;
}

Dwarf_Die indexed_scope_entry(const struct indexed_unit *unit, uint32_t scope)
{
    Dwarf_Die entry = unit->body;
    dwarf_offdie(dwarf_cu_getdwarf(unit->body.cu), unit->scopes.items[scope].entry, &entry);
    return entry;
}

struct source_frame dwarf_index_call_site(struct dwarf_index *index, struct indexed_unit *unit, uint32_t scope)
{
    Dwarf_Die inlined = indexed_scope_entry(unit, scope);
    Dwarf_Files *files;
    size_t count;
    const char *path = dwarf_hasattr(&inlined, DW_AT_call_file) && dwarf_getsrcfiles(&unit->entry, &files, &count) == 0
                           ? dwarf_filesrc(files, number_of(&inlined, DW_AT_call_file), NULL, NULL)
                           : NULL;
    return (struct source_frame){.file = dwarf_index_path(index, unit, path),
                                 .line = number_of(&inlined, DW_AT_call_line),
                                 .column = number_of(&inlined, DW_AT_call_column)};
}

const char *dwarf_linkage_name(const Dwarf_Die *entry)
{
    const char *name = dwarf_text_of(entry, DW_AT_linkage_name);
    return name ? name : dwarf_text_of(entry, DW_AT_MIPS_linkage_name);
}

static void name_scope(Dwarf_Die entry, struct indexed_scope *scope)
{
    scope->name = dwarf_linkage_name(&entry);
    scope->has_final_name = scope->name || scope->parent != NO_INDEX;
    scope->name = scope->name ? scope->name : dwarf_text_of(&entry, DW_AT_name);
}

void dwarf_index_find(struct dwarf_index *index, uint64_t address, source_frame_vector *frames)
{
    struct indexed_unit *unit = dwarf_index_unit_at(index, address);
    if (!unit)
        return;
    struct source_frame frame = {.scope = indexed_scope_at(unit, address)};
    dwarf_index_find_line(index, address, &frame);
    if (frame.scope == NO_INDEX)
        vector_push(frames, frame);
    for (uint32_t number = frame.scope; number != NO_INDEX; number = unit->scopes.items[number].parent) {
        struct indexed_scope *scope = &unit->scopes.items[number];
        if (!scope->name)
            name_scope(indexed_scope_entry(unit, number), scope);
        frame.function = scope->name;
        frame.has_final_name = scope->has_final_name;
        frame.scope = number;
        vector_push(frames, frame);
        if (scope->parent != NO_INDEX)
            frame = dwarf_index_call_site(index, unit, number);
    }
}

static uint64_t next_boundary(const indexed_range_vector *ranges, uint64_t address)
{
    const struct indexed_range *range = range_at(ranges, address);
    size_t next = vector_lower_bound(ranges, address);
    if (range)
        return range->end;
    return next < ranges->count ? ranges->items[next].start : UINT64_MAX;
}

static uint64_t row_address(Dwarf_Lines *lines, size_t row)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(lines, row), &address);
    return address;
}

size_t count_rows_below(Dwarf_Lines *lines, size_t count, uint64_t address)
{
    size_t first = 0;
    while (first < count) {
        size_t middle = first + (count - first) / 2;
        if (row_address(lines, middle) < address)
            first = middle + 1;
        else
            count = middle;
    }
    return first;
}

static uint64_t next_row(struct indexed_unit *unit, uint64_t address)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(&unit->entry, &lines, &count) != 0)
        return UINT64_MAX;
    size_t next = count_rows_below(lines, count, address + 1);
    return next < count ? row_address(lines, next) : UINT64_MAX;
}

uint64_t dwarf_index_next_change(struct dwarf_index *index, uint64_t address)
{
    struct indexed_unit *unit = dwarf_index_unit_at(index, address);
    uint64_t next = next_boundary(&index->ranges, address);
    return unit ? min_u64(next, min_u64(next_boundary(&unit->innermost, address), next_row(unit, address))) : next;
}

/* A sequence may start where another ends, so at one address the ends must sort first. For the sort, each address gets
 * an extra low bit that is clear for an end. */
void dwarf_index_list_lines(struct dwarf_index *index, source_line_vector *lines)
{
    vector_for_each (unit, &index->units) {
        Dwarf_Lines *rows;
        size_t count = 0;
        prepare_lines(index, unit);
        if (dwarf_getsrclines(&unit->entry, &rows, &count) != 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            Dwarf_Line *row = dwarf_onesrcline(rows, i);
            Dwarf_Addr address;
            bool is_end;
            int line;
            if (dwarf_lineaddr(row, &address) || dwarf_lineendsequence(row, &is_end) || dwarf_lineno(row, &line) ||
                address >= DROPPED_ADDRESSES)
                continue;
            const char *file = is_end ? NULL : dwarf_index_path(index, unit, dwarf_linesrc(row, NULL, NULL));
            vector_push(lines, (struct source_line){address << 1 | !is_end, file, (uint32_t)line});
        }
    }
    vector_sort_by_key(lines);
    vector_for_each (line, lines)
        line->address >>= 1;
}
