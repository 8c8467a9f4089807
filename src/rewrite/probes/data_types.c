/* Reads structures and global variables from DWARF. block_types.c does the rest of data_types.h. */
#include "rewrite/probes/data_types.h"

#include <dwarf.h>

enum {
    MAX_DEPTH = 32 /* of types within types, and of namespaces; damaged DWARF may have cycles */
};

void type_finder_deinit(struct type_finder *finder)
{
    map_deinit(&finder->numbers);
    map_deinit(&finder->variables);
    vector_deinit(&finder->variable_types);
}

bool type_of(Dwarf_Die *entry, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Die named;
    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &named) ||
        dwarf_peel_type(&named, type) != 0)
        return false;
    dwarf_formref_die(dwarf_attr(type, DW_AT_signature, &attribute), type); /* it may lie in a type unit */
    return true;
}

/* The attribute's value, or zero. */
static uint64_t number_of(Dwarf_Die *entry, uint32_t name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}

static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size = 0;
    return dwarf_aggregate_size(type, &size) == 0 ? size : 0;
}

static bool is_structure(Dwarf_Die *type)
{
    return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type;
}

/* Finds where a member or a base class lies. Returns false for any other DIE, and for a virtual base. */
static bool find_member(Dwarf_Die *member, struct data_field *field, Dwarf_Die *type)
{
    if ((dwarf_tag(member) != DW_TAG_member && dwarf_tag(member) != DW_TAG_inheritance) ||
        dwarf_hasattr(member, DW_AT_declaration) || number_of(member, DW_AT_virtuality) || !type_of(member, type))
        return false;
    const char *name = dwarf_diename(member);
    uint64_t first_bit = number_of(member, DW_AT_data_bit_offset);
    uint64_t bits = dwarf_hasattr(member, DW_AT_data_bit_offset) ? number_of(member, DW_AT_bit_size) : 0;
    *field = (struct data_field){number_of(member, DW_AT_data_member_location) + first_bit / 8,
                                 bits ? (first_bit % 8 + bits + 7) / 8 : size_of(type), name ? name : ""};
    if (!name && dwarf_tag(type) == DW_TAG_union_type)
        field->name = "(union)";
    return field->size;
}

static void strip_arrays(Dwarf_Die *type)
{
    for (size_t depth = 0; depth < MAX_DEPTH && dwarf_tag(type) == DW_TAG_array_type && type_of(type, type);)
        depth++;
}

static uint32_t add_type(struct type_finder *finder, Dwarf_Die type, size_t depth)
{
    struct module_data *data = finder->data;
    uint64_t number = NO_TYPE;
    strip_arrays(&type);
    uint64_t size = is_structure(&type) ? size_of(&type) : 0;
    if (!size || size > UINT32_MAX * (uint64_t)UINT16_MAX || depth == MAX_DEPTH ||
        map_find(&finder->numbers, (uintptr_t)type.addr, &number))
        return (uint32_t)number;
    *map_at(&finder->numbers, (uintptr_t)type.addr) = NO_TYPE;
    VECTOR(struct data_field) fields = {0};
    Dwarf_Die member;
    for (int status = dwarf_child(&type, &member); status == 0; status = dwarf_siblingof(&member, &member)) {
        struct data_field field;
        Dwarf_Die inner;
        if (!find_member(&member, &field, &inner) || field.offset >= size)
            continue;
        field.type = add_type(finder, inner, depth + 1);
        if (field.type != NO_TYPE || *field.name) /* an empty base class would hide the member at its offset */
            vector_push(&fields, field);
    }
    vector_sort_by_key(&fields);
    const char *name = dwarf_diename(&type);
    if (fields.count) {
        vector_push(&data->types,
                    (struct data_type){name ? name : "", size, (uint32_t)data->fields.count, (uint32_t)fields.count});
        number = *map_at(&finder->numbers, (uintptr_t)type.addr) = data->types.count;
    }
    vector_for_each (field, &fields)
        vector_push(&data->fields, *field);
    vector_deinit(&fields);
    return (uint32_t)number;
}

uint32_t type_number(struct type_finder *finder, Dwarf_Die type)
{
    return add_type(finder, type, 0);
}

/* Finds the last member, if it is declared with `[]`, `[0]` or `[1]`. A typedef such as jmp_buf does not count. */
static bool find_flexible_array(Dwarf_Die *structure, struct data_field *field, Dwarf_Die *array)
{
    Dwarf_Die member;
    Dwarf_Die last = {0};
    Dwarf_Die element;
    Dwarf_Attribute declared;
    for (int status = dwarf_child(structure, &member); status == 0; status = dwarf_siblingof(&member, &member))
        if (dwarf_tag(&member) == DW_TAG_member && !dwarf_hasattr(&member, DW_AT_declaration))
            last = member;
    if (!last.addr || !dwarf_diename(&last) || !dwarf_formref_die(dwarf_attr(&last, DW_AT_type, &declared), array) ||
        dwarf_peel_type(array, &member) != 0 || dwarf_tag(&member) != DW_TAG_array_type ||
        dwarf_tag(array) == DW_TAG_typedef || !type_of(&member, &element))
        return false;
    uint64_t offset = number_of(&last, DW_AT_data_member_location);
    *array = member;
    *field = (struct data_field){offset, OPEN_TYPE_SIZE - offset, dwarf_diename(&last)};
    return offset <= size_of(structure) && size_of(array) <= size_of(&element);
}

uint32_t block_type_number(struct type_finder *finder, Dwarf_Die type)
{
    struct module_data *data = finder->data;
    uint64_t key = (uintptr_t)type.addr + 1; /* no DIE starts there */
    uint64_t number = type_number(finder, type);
    if (number == NO_TYPE || !is_structure(&type) || map_find(&finder->numbers, key, &number))
        return (uint32_t)number;
    struct data_field tail;
    Dwarf_Die array;
    bool has_tail = find_flexible_array(&type, &tail, &array);
    if (!has_tail && !dwarf_hasattr(&type, DW_AT_containing_type))
        return (uint32_t)number;
    tail.type = has_tail ? type_number(finder, array) : NO_TYPE;
    const struct data_type closed = data->types.items[number - 1];
    uint32_t first = (uint32_t)data->fields.count;
    for (uint32_t i = 0; i < closed.field_count; i++) {
        struct data_field field = data->fields.items[closed.first_field + i];
        if (!has_tail || field.offset < tail.offset)
            vector_push(&data->fields, field);
    }
    if (has_tail)
        vector_push(&data->fields, tail);
    vector_push(&data->types,
                (struct data_type){closed.name, OPEN_TYPE_SIZE, first, (uint32_t)data->fields.count - first});
    return (uint32_t)(*map_at(&finder->numbers, key) = data->types.count);
}

bool narrow_to_member(Dwarf_Die *type, uint64_t offset)
{
    for (size_t depth = 0; depth < MAX_DEPTH; depth++) {
        strip_arrays(type);
        uint64_t size = size_of(type);
        if (!size || !is_structure(type))
            return size && offset % size == 0;
        struct data_field field;
        Dwarf_Die member;
        Dwarf_Die inner;
        int status = dwarf_child(type, &member);
        while (status == 0 && !(find_member(&member, &field, &inner) && field.size > 1 &&
                                in_range(offset % size, field.offset, field.size)))
            status = dwarf_siblingof(&member, &member);
        if (status != 0)
            return false;
        offset = offset % size - field.offset;
        *type = inner;
    }
    return false;
}

/* The variable of the description that a DIE stands for, or NULL. */
static struct data_variable *variable_of(const struct type_finder *finder, Dwarf_Die *entry, bool *is_thread_local)
{
    Dwarf_Attribute location;
    Dwarf_Attribute indexed;
    Dwarf_Op *steps;
    size_t count;
    if (!dwarf_attr(entry, DW_AT_location, &location) || dwarf_getlocation(&location, &steps, &count) != 0 || !count)
        return NULL;
    Dwarf_Addr address = steps->number;
    bool is_indexed = steps->atom == DW_OP_addrx || steps->atom == DW_OP_GNU_addr_index;
    *is_thread_local =
        count == 2 && (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address);
    if (is_indexed && (dwarf_getlocation_attr(&location, steps, &indexed) != 0 || dwarf_formaddr(&indexed, &address)))
        return NULL;
    if (!*is_thread_local && (count != 1 || (!is_indexed && steps->atom != DW_OP_addr)))
        return NULL;
    data_variable_vector *variables = *is_thread_local ? &finder->data->thread_locals : &finder->data->variables;
    struct data_variable *variable = vector_floor(variables, address);
    return variable && variable->address == address ? variable : NULL;
}

static void add_variable(struct type_finder *finder, Dwarf_Die *entry)
{
    bool is_thread_local;
    Dwarf_Die type;
    struct data_variable *variable = variable_of(finder, entry, &is_thread_local);
    if (!variable || !type_of(entry, &type) || size_of(&type) != variable->size)
        return;
    variable->type = type_number(finder, type);
    if (is_thread_local)
        return;
    *map_at(&finder->variables, variable->address) = finder->variable_types.count;
    vector_push(&finder->variable_types, type);
}

/* Static variables of functions are looked for only in the outermost block, where nearly all of them are. */
static void add_variables_within(struct type_finder *finder, Dwarf_Die *parent, size_t depth)
{
    Dwarf_Die child;
    for (int status = dwarf_child(parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_variable)
            add_variable(finder, &child);
        else if (depth < MAX_DEPTH && (tag == DW_TAG_namespace || tag == DW_TAG_module ||
                                       (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration))))
            add_variables_within(finder, &child, depth + 1);
    }
}

void find_variable_types(struct type_finder *finder)
{
    Dwarf *dwarf = finder->index->file.dwarf;
    Dwarf_Die entry;
    Dwarf_Die split;
    uint8_t kind;
    for (Dwarf_CU *unit = NULL; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &kind, &entry, &split) == 0;)
        if (kind == DW_UT_compile || kind == DW_UT_partial || (kind == DW_UT_skeleton && split.addr))
            add_variables_within(finder, kind == DW_UT_skeleton ? &split : &entry, 0);
}
