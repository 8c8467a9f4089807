/* DWARF gives a function's signature in the source, which need not be how it is called. A compiler that sees all the
 * callers may drop, add or reorder arguments, and drop the result. gcc then renames the function, and clang does not.
 *
 * So there are two ways to an argument. The ABI gives its place if the function is *conventional*. Otherwise only the
 * location that DWARF has for the function's first instruction counts, and an argument without one is unknown. A
 * location that contradicts the ABI shows that the function is not conventional after all, as with ms_abi. */
#include "rewrite/prototypes/from_dwarf.h"

#include "base/numbers.h"
#include "rewrite/prototypes/dwarf_types.h"
#include "symbolize/debug_file.h"

#include <dwarf.h>
#include <string.h>

enum {
    DWARF_XMM0 = 17,
    MAX_ORIGINS = 8, /* damaged DWARF may have cycles */
};

typedef VECTOR(Dwarf_Die) die_vector;

struct parameter {
    struct value_source by_abi;      /* VALUE_UNKNOWN if the ABI's place is not known */
    struct value_source by_location; /* likewise */
    bool is_passed;                  /* a caller may leave out what the function does not use */
};

/* A function with a cold part has ranges, of which the first holds its entry. */
static int note_function(Dwarf_Die *function, void *context)
{
    struct dwarf_prototypes *prototypes = context;
    Dwarf_Addr entry = 0;
    Dwarf_Addr base = 0;
    Dwarf_Addr end = 0;
    if ((dwarf_entrypc(function, &entry) != 0 && dwarf_ranges(function, 0, &base, &entry, &end) <= 0) ||
        entry == UINT64_MAX)
        return DWARF_CB_OK;
    uint64_t *index = map_at(&prototypes->by_entry, entry);
    if (!*index) {
        vector_push(&prototypes->functions, *function);
        *index = prototypes->functions.count;
    }
    return DWARF_CB_OK;
}

void dwarf_prototypes_open(const struct source_map *sources, struct dwarf_prototypes *prototypes)
{
    *prototypes = (struct dwarf_prototypes){0};
    const struct image *image = source_map_dwarf_image(sources);
    if (image->path && image_has_dwarf(image))
        dwarf_file_open_with_locations(image, &prototypes->file);
    Dwarf *dwarf = prototypes->file.dwarf;
    Dwarf_CU *unit = NULL;
    Dwarf_Die top;
    Dwarf_Die split;
    for (uint8_t type = 0; dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &top, &split) == 0;)
        if (type == DW_UT_compile || (type == DW_UT_skeleton && split.addr))
            dwarf_getfuncs(type == DW_UT_compile ? &top : &split, note_function, prototypes, 0);
}

void dwarf_prototypes_close(struct dwarf_prototypes *prototypes)
{
    dwarf_file_close(&prototypes->file);
    vector_deinit(&prototypes->functions);
    map_deinit(&prototypes->by_entry);
}

/* The DIE that describes in the source what this one describes in the code. */
static Dwarf_Die origin_of_die(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    for (uint32_t i = 0;
         i < MAX_ORIGINS && dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin); i++)
        die = origin;
    return die;
}

/* Appends a function's parameters, and returns whether it is variadic. */
static bool list_parameters(Dwarf_Die *function, die_vector *parameters)
{
    bool is_variadic = false;
    Dwarf_Die child;
    for_each_child (child, function) {
        if (dwarf_tag(&child) == DW_TAG_formal_parameter)
            vector_push(parameters, child);
        else if (dwarf_tag(&child) == DW_TAG_GNU_formal_parameter_pack && dwarf_tag(function) == DW_TAG_subprogram)
            list_parameters(&child, parameters);
        is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
    }
    return is_variadic;
}

static bool is_c(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 || language == DW_LANG_C11;
}

static bool is_c_or_cxx(Dwarf_Die *unit)
{
    int language = dwarf_srclang(unit);
    return is_c(unit) || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

/* With -g1, and in assembly, every function looks as if it took and returned nothing. */
static bool has_signature(Dwarf_Die *origin, Dwarf_Die *unit, const die_vector *parameters)
{
    if (parameters->count || dwarf_hasattr_integrate(origin, DW_AT_prototyped))
        return true;
    Dwarf_Die child;
    for_each_child (child, unit)
        if (dwarf_tag(&child) == DW_TAG_base_type || dwarf_tag(&child) == DW_TAG_pointer_type ||
            dwarf_tag(&child) == DW_TAG_imported_unit)
            return true;
    return false;
}

static bool is_conventional(Dwarf_Die *function, Dwarf_Die *unit, const struct symbol *symbol)
{
    if (!symbol || is_clone_name(symbol->name) || !is_c_or_cxx(unit) ||
        attribute_number(function, DW_AT_calling_convention, DW_CC_normal) != DW_CC_normal)
        return false;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    bool is_optimized =
        dwarf_hasattr(function, DW_AT_call_all_calls) || dwarf_hasattr(function, DW_AT_GNU_all_call_sites);
    return symbol->binding != STB_LOCAL || (producer && strncmp(producer, "GNU ", strlen("GNU ")) == 0) ||
           !is_optimized;
}

/* The one operation that locates something at the function's entry, or NULL. An empty range there counts too, since gcc
 * uses one for an argument that the first statement changes. */
static const Dwarf_Op *location_at(Dwarf_Die *die, uint32_t name, uint64_t entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr base = 0;
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    if (!dwarf_attr(die, name, &attribute))
        return NULL;
    for (ptrdiff_t next = 0;
         (next = dwarf_getlocations(&attribute, next, &base, &start, &end, &operations, &count)) > 0;)
        if (start == entry || (start < entry && entry < end))
            return count == 1 ? operations : NULL;
    return NULL;
}

/* The place of an argument register, or PLACE_CONSTANT for anything else. */
static enum value_place place_of_register(const Dwarf_Op *location)
{
    static const uint8_t integers[INTEGER_ARGUMENT_REGISTERS] = {5, 4, 1, 2, 8, 9};
    uint64_t number = location->atom == DW_OP_regx ? location->number : location->atom - (uint64_t)DW_OP_reg0;
    for (uint32_t i = 0; i < INTEGER_ARGUMENT_REGISTERS; i++)
        if (number == integers[i])
            return PLACE_INTEGER + i;
    return in_range(number, DWARF_XMM0, VECTOR_ARGUMENT_REGISTERS) ? PLACE_VECTOR + (uint32_t)(number - DWARF_XMM0)
                                                                   : PLACE_CONSTANT;
}

static struct value_source constant_of(Dwarf_Die *parameter, struct value_source shown)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(parameter, DW_AT_const_value, &attribute) || shown.type == VALUE_FLOAT ||
        shown.type == VALUE_DOUBLE)
        return value_of(VALUE_UNKNOWN, 0);
    int64_t number = (int64_t)attribute_number(parameter, DW_AT_const_value, INT64_MAX);
    shown.number = (int32_t)number;
    return fits_i32(number) ? shown : value_of(VALUE_UNKNOWN, 0);
}

/* Where DWARF says that a number or pointer is at the function's entry. A place in the function's own stack frame is
 * filled only later. */
static struct value_source locate(Dwarf_Die *function, uint64_t entry, Dwarf_Die *parameter, struct value_source shown)
{
    const Dwarf_Op *location = location_at(parameter, DW_AT_location, entry);
    const Dwarf_Op *frame = location_at(function, DW_AT_frame_base, entry);
    if (!location)
        return constant_of(parameter, shown);
    shown.place = (uint8_t)place_of_register(location);
    if (location->atom == DW_OP_fbreg && frame && frame->atom == DW_OP_call_frame_cfa &&
        location->number < PAGE_BYTES) {
        shown.place = PLACE_STACK;
        shown.number = (int32_t)location->number;
    }
    return shown.place == PLACE_CONSTANT ? value_of(VALUE_UNKNOWN, 0) : shown;
}

/* The state of reading one function. */
struct reading {
    Dwarf_Die *function;
    uint64_t entry;
    die_vector instances; /* the function's own parameters, which have the locations */
    struct placer placer;
    bool knows_places; /* no type so far was in doubt */
    bool is_conventional;
    bool promotes_floats; /* as a definition without a prototype does */
    VECTOR(struct parameter) parameters;
};

static Dwarf_Die *instance_of(const struct reading *reading, const Dwarf_Die *declared)
{
    vector_for_each (instance, &reading->instances)
        if (origin_of_die(*instance).addr == declared->addr)
            return instance;
    return NULL;
}

static bool is_read_from_code(const struct value_source *source)
{
    return is_scalar(source) && source->place != PLACE_CONSTANT;
}

/* A stack word in the place of a register may be a home that the function has yet to fill, so it is not trusted. */
static void compare_ways(struct reading *reading, struct parameter *parameter)
{
    const struct value_source *expected = &parameter->by_abi;
    const struct value_source *found = &parameter->by_location;
    if (is_read_from_code(expected) && is_read_from_code(found) &&
        (expected->place != found->place || expected->number != found->number))
        reading->is_conventional = false;
    if (found->place == PLACE_STACK && expected->place != PLACE_STACK)
        parameter->by_location = value_of(VALUE_UNKNOWN, 0);
}

static void read_parameter(struct reading *reading, Dwarf_Die *declared)
{
    Dwarf_Die *instance = instance_of(reading, declared);
    const char *name = dwarf_diename(declared);
    if (!instance && name && attribute_flag(declared, DW_AT_artificial) && strcmp(name, "this") != 0)
        return; /* only some variants of a constructor take it */
    struct classified_type type = classify_type_of(declared);
    struct value_source placed = type.shown;
    reading->knows_places &= type.is_known;
    if (reading->knows_places)
        place_argument(&reading->placer, &type.passing, &placed);
    if (!is_scalar(&type.shown) || !instance || (reading->promotes_floats && type.shown.type == VALUE_FLOAT)) {
        struct value_source mark = value_of(is_scalar(&type.shown) ? VALUE_UNKNOWN : type.shown.type, 0);
        vector_push(&reading->parameters, (struct parameter){mark, mark});
        return;
    }
    struct parameter parameter = {reading->knows_places ? placed : value_of(VALUE_UNKNOWN, 0),
                                  locate(reading->function, reading->entry, instance, type.shown),
                                  dwarf_hasattr(instance, DW_AT_location)};
    compare_ways(reading, &parameter);
    vector_push(&reading->parameters, parameter);
}

static void read_signature(struct reading *reading, const die_vector *declared, struct prototype *prototype)
{
    Dwarf_Die unused;
    bool has_result = plain_type_of(reading->function, &unused);
    struct classified_type result = classify_type_of(reading->function);
    reading->knows_places = !has_result || result.is_known;
    reading->placer.integers = result.is_returned_in_memory;
    vector_for_each (parameter, declared)
        read_parameter(reading, parameter);
    *prototype = (struct prototype){0};
    vector_for_each (parameter, &reading->parameters) {
        bool goes_by_abi = reading->is_conventional && parameter->is_passed && is_scalar(&parameter->by_abi);
        prototype_add(prototype, goes_by_abi ? parameter->by_abi : parameter->by_location);
    }
    if (has_result)
        prototype_set_result(prototype, reading->is_conventional ? result.shown : value_of(VALUE_UNKNOWN, 0));
}

bool find_dwarf_prototype(struct dwarf_prototypes *prototypes, uint64_t address, const struct symbol *symbol,
                          struct prototype *prototype)
{
    uint64_t index = 0;
    if (!map_find(&prototypes->by_entry, address, &index))
        return false;
    Dwarf_Die *function = &prototypes->functions.items[index - 1];
    Dwarf_Die origin = origin_of_die(*function);
    Dwarf_Die unit;
    Dwarf_Die origin_unit;
    if (!dwarf_diecu(function, &unit, NULL, NULL) || !dwarf_diecu(&origin, &origin_unit, NULL, NULL))
        return false;
    die_vector declared = {0};
    bool is_variadic = list_parameters(&origin, &declared);
    bool is_described = has_signature(&origin, &origin_unit, &declared);
    struct reading reading = {function, address, .is_conventional = is_conventional(function, &unit, symbol),
                              .promotes_floats = is_c(&origin_unit) && !attribute_flag(function, DW_AT_prototyped)};
    list_parameters(function, &reading.instances);
    read_signature(&reading, &declared, prototype);
    if (is_variadic)
        prototype_add(prototype, value_of(VALUE_MORE, 0));
    vector_deinit(&declared);
    vector_deinit(&reading.instances);
    vector_deinit(&reading.parameters);
    return is_described;
}
