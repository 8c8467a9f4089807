/* Encodes a new unit's debugging information entries, and its lists of ranges.
 *
 * Where the original's entry for a scope refers to an abstract origin or a specification, the new entry refers to
 * the same, and so has the same qualified name. Otherwise it repeats the names. It cannot refer to the original's
 * entry itself, since a debugger would take over that entry's addresses. */
#include "base/numbers.h"
#include "rewrite/dwarf/writer.h"

#include <dwarf.h>

/* How an entry gets its name. Each has its own abbreviations. */
enum naming {
    BY_NAME,
    BY_BOTH_NAMES,
    BY_ORIGIN,
    BY_SPECIFICATION,
    NAMINGS,
};

enum {
    /* Abbreviation codes: one for the unit, and CODES_OF_A_TAG each for functions and for inlined calls. */
    CODE_OF_UNIT = 1,
    CODE_OF_FUNCTION,
    CODES_OF_A_TAG = 2 * NAMINGS, /* without children, and then with them */
    CODE_OF_INLINED = CODE_OF_FUNCTION + CODES_OF_A_TAG,
    CODES = CODE_OF_INLINED + CODES_OF_A_TAG,
    UNIT_RANGES_VERSION = 2,
    RANGE_LISTS_VERSION = 5,
};

static void put_u64(byte_buffer *section, uint64_t value)
{
    buffer_append(section, &value, sizeof value);
}

/* Appends a length, which close_length fills in later, and a version. Returns the length's offset. */
static size_t open_table(byte_buffer *section, uint16_t version)
{
    buffer_u32(section, 0);
    buffer_append(section, &version, sizeof version);
    return section->count - sizeof version - sizeof(uint32_t);
}

/* Appends pairs of an attribute and its form, from a list that ends with a zero. */
static void put_attributes(byte_buffer *table, const uint8_t *pairs)
{
    for (; *pairs; pairs++)
        buffer_uleb(table, *pairs);
}

void write_abbreviations(struct dwarf_writer *writer)
{
    static const uint8_t names[NAMINGS][5] = {
        [BY_NAME] = {DW_AT_name, DW_FORM_string},
        [BY_BOTH_NAMES] = {DW_AT_name, DW_FORM_string, DW_AT_linkage_name, DW_FORM_string},
        [BY_ORIGIN] = {DW_AT_abstract_origin, DW_FORM_ref_addr},
        [BY_SPECIFICATION] = {DW_AT_specification, DW_FORM_ref_addr}};
    static const uint8_t unit[] = {DW_AT_producer,
                                   DW_FORM_string,
                                   DW_AT_name,
                                   DW_FORM_string,
                                   DW_AT_comp_dir,
                                   DW_FORM_string,
                                   DW_AT_language,
                                   DW_FORM_udata,
                                   DW_AT_stmt_list,
                                   DW_FORM_sec_offset,
                                   DW_AT_low_pc,
                                   DW_FORM_addr,
                                   0};
    static const uint8_t call[] = {
        DW_AT_call_file, DW_FORM_udata, DW_AT_call_line, DW_FORM_udata, DW_AT_call_column, DW_FORM_udata, 0};
    byte_buffer *table = &writer->sections[DEBUG_ABBREVIATIONS];
    writer->abbreviations = (uint32_t)table->count;
    for (uint8_t code = CODE_OF_UNIT; code != CODES; code++) {
        bool has_children = code == CODE_OF_UNIT || (code - CODE_OF_FUNCTION) % CODES_OF_A_TAG >= NAMINGS;
        uint8_t tag = code < CODE_OF_INLINED ? DW_TAG_subprogram : DW_TAG_inlined_subroutine;
        buffer_append(table, (const uint8_t[]){code, code == CODE_OF_UNIT ? DW_TAG_compile_unit : tag, has_children},
                      3);
        put_attributes(table, code == CODE_OF_UNIT ? unit : names[(code - CODE_OF_FUNCTION) % NAMINGS]);
        if (code >= CODE_OF_INLINED)
            put_attributes(table, call);
        buffer_append(table, (const uint8_t[]){DW_AT_ranges, DW_FORM_sec_offset, 0, 0}, 4);
    }
    buffer_u8(table, 0);
}

uint32_t write_ranges(struct dwarf_writer *writer, const range_vector *ranges)
{
    byte_buffer *section = &writer->sections[DEBUG_RANGES];
    size_t start = section->count;
    put_u64(section, UINT64_MAX); /* sets the base */
    put_u64(section, 0);
    buffer_append(section, ranges->items, ranges->count * sizeof *ranges->items);
    buffer_extend(section, sizeof *ranges->items);
    return (uint32_t)start;
}

uint32_t write_range_list(struct dwarf_writer *writer, const range_vector *ranges)
{
    byte_buffer *section = &writer->sections[DEBUG_RANGE_LISTS];
    size_t table = open_table(section, RANGE_LISTS_VERSION);
    buffer_append(section, (const uint8_t[]){sizeof(uint64_t), 0, 0, 0, 0, 0}, 6); /* no segment selectors or offsets */
    size_t start = section->count;
    vector_for_each (range, ranges) {
        buffer_u8(section, DW_RLE_start_end);
        buffer_append(section, range, sizeof *range);
    }
    buffer_u8(section, DW_RLE_end_of_list);
    close_length(section, table);
    return (uint32_t)start;
}

/* Finds the offset of the entry that the attribute `name` refers to. Returns false if that entry has addresses of
 * its own, or lies outside this .debug_info: in a supplementary file, a split unit or a type unit. */
static bool find_reference(const struct dwarf_writer *writer, Dwarf_Die *entry, uint32_t name, uint32_t *offset)
{
    Dwarf_Attribute link;
    Dwarf_Die target;
    if (!dwarf_attr(entry, name, &link) || link.form == DW_FORM_ref_sup4 || link.form == DW_FORM_ref_sig8 ||
        !dwarf_formref_die(&link, &target) || dwarf_cu_getdwarf(target.cu) != writer->index->file.dwarf ||
        dwarf_hasattr(&target, DW_AT_low_pc) || dwarf_hasattr(&target, DW_AT_ranges))
        return false;
    *offset = (uint32_t)dwarf_dieoffset(&target);
    return true;
}

static void put_naming(struct dwarf_writer *writer, const struct new_scope *scope)
{
    byte_buffer *info = &writer->sections[DEBUG_INFO];
    uint32_t code = (scope->parent == NO_INDEX ? CODE_OF_FUNCTION : CODE_OF_INLINED) +
                    (scope->first_child == NO_INDEX ? 0U : NAMINGS);
    Dwarf_Die entry = indexed_scope_entry(scope->unit, scope->number);
    uint32_t offset;
    bool has_origin = find_reference(writer, &entry, DW_AT_abstract_origin, &offset);
    if (has_origin || find_reference(writer, &entry, DW_AT_specification, &offset)) {
        buffer_u8(info, (uint8_t)(code + (has_origin ? BY_ORIGIN : BY_SPECIFICATION)));
        buffer_u32(info, offset);
        return;
    }
    const char *name = dwarf_text_of(&entry, DW_AT_name);
    const char *linkage_name = dwarf_linkage_name(&entry);
    buffer_u8(info, (uint8_t)(code + (linkage_name ? BY_BOTH_NAMES : BY_NAME)));
    buffer_text(info, name ? name : (linkage_name ? linkage_name : "??"));
    if (linkage_name)
        buffer_text(info, linkage_name);
}

static void put_scope(struct new_unit *unit, const struct new_scope *scope)
{
    byte_buffer *info = &unit->writer->sections[DEBUG_INFO];
    put_naming(unit->writer, scope);
    if (scope->parent != NO_INDEX) {
        buffer_uleb(info, new_unit_file(unit, scope->call.file));
        buffer_uleb(info, scope->call.line);
        buffer_uleb(info, scope->call.column);
    }
    buffer_u32(info, write_ranges(unit->writer, &scope->ranges));
    for (uint32_t child = scope->first_child; child != NO_INDEX; child = unit->scopes.items[child].next_sibling)
        put_scope(unit, &unit->scopes.items[child]);
    if (scope->first_child != NO_INDEX)
        buffer_u8(info, 0);
}

static void put_unit_ranges(const struct new_unit *unit, size_t offset)
{
    byte_buffer *section = &unit->writer->sections[DEBUG_UNIT_RANGES];
    size_t start = open_table(section, UNIT_RANGES_VERSION);
    buffer_u32(section, (uint32_t)offset);
    buffer_append(section, (const uint8_t[]){sizeof(uint64_t), 0, 0, 0, 0, 0}, 6); /* no segment selectors; padding */
    vector_for_each (range, &unit->ranges) {
        put_u64(section, range->start);
        put_u64(section, range->end - range->start);
    }
    buffer_extend(section, 2 * sizeof(uint64_t));
    close_length(section, start);
}

void write_unit(struct new_unit *unit)
{
    static const uint32_t texts[] = {DW_AT_producer, DW_AT_name, DW_AT_comp_dir};
    struct dwarf_writer *writer = unit->writer;
    byte_buffer *info = &writer->sections[DEBUG_INFO];
    size_t start = open_table(info, NEW_UNIT_VERSION);
    buffer_u32(info, writer->abbreviations);
    buffer_u8(info, sizeof(uint64_t));
    buffer_u8(info, CODE_OF_UNIT);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = dwarf_text_of(&unit->original->body, texts[i]);
        text = text ? text : dwarf_text_of(&unit->original->entry, texts[i]);
        buffer_text(info, text ? text : "");
    }
    int language = dwarf_srclang(&unit->original->body);
    buffer_uleb(info, language < 0 ? DW_LANG_C : (uint64_t)language);
    buffer_u32(info, (uint32_t)writer->sections[DEBUG_LINES].count);
    put_u64(info, 0);
    vector_sort_by_key(&unit->ranges);
    buffer_u32(info, write_ranges(writer, &unit->ranges));
    vector_for_each (scope, &unit->scopes)
        if (scope->parent == NO_INDEX)
            put_scope(unit, scope);
    buffer_u8(info, 0);
    close_length(info, start);
    put_unit_ranges(unit, start);
    write_lines(unit);
}
