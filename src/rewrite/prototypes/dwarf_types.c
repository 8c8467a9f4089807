/* The ABI's classification. A value of at most 16 bytes is passed in *eightbytes*: each goes in an integer register if
 * any integer lies in it, and otherwise in a vector register. Larger values go on the stack, and a C++ object that
 * cannot be copied bit by bit is passed as a pointer. Whatever is in doubt is unknown. */
#include "rewrite/prototypes/dwarf_types.h"

#include "base/numbers.h"

#include <dwarf.h>
#include <string.h>

enum {
    EIGHTBYTE = 8,
    MAX_IN_REGISTERS = 2 * EIGHTBYTE,
    MAX_TYPE_SIZE = 1 << 20,
    MAX_VISITS = 4096, /* damaged DWARF may have cycles */
};

/* What has been found in a type so far. */
struct layout {
    bool has_integer[2]; /* by eightbyte */
    bool has_real[2];
    bool has_long_double;
    bool is_misaligned;
    bool is_by_reference;
    bool is_in_doubt;
    uint64_t alignment;
    uint32_t visits;
};

uint64_t attribute_number(Dwarf_Die *die, uint32_t name, uint64_t fallback)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : fallback;
}

bool attribute_flag(Dwarf_Die *die, uint32_t name)
{
    Dwarf_Attribute attribute;
    bool flag = false;
    return dwarf_formflag(dwarf_attr_integrate(die, name, &attribute), &flag) == 0 && flag;
}

bool plain_type_of(Dwarf_Die *owner, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    if (!dwarf_formref_die(dwarf_attr_integrate(owner, DW_AT_type, &attribute), type) ||
        dwarf_peel_type(type, type) != 0)
        return false;
    return !dwarf_attr(type, DW_AT_signature, &attribute) || dwarf_formref_die(&attribute, type);
}

static bool is_pointer(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type ||
           tag == DW_TAG_unspecified_type; /* that of nullptr */
}

static bool is_structure(Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* UINT64_MAX if it is not known. */
static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word size = 0;
    if (is_pointer(type))
        return sizeof(uint64_t);
    return dwarf_aggregate_size(type, &size) == 0 ? size : UINT64_MAX;
}

static bool has_name(Dwarf_Die *die, const char *name)
{
    const char *own = dwarf_diename(die);
    return own && strcmp(own, name) == 0;
}

static void mark(bool *eightbytes, uint64_t offset, uint64_t size)
{
    for (uint64_t i = offset / EIGHTBYTE; size && i <= (offset + size - 1) / EIGHTBYTE && i < 2; i++)
        eightbytes[i] = true;
}

static void add_scalar(struct layout *layout, Dwarf_Die *type, uint64_t offset)
{
    uint64_t encoding = attribute_number(type, DW_AT_encoding, DW_ATE_unsigned);
    uint64_t size = size_of(type);
    uint64_t alignment = encoding == DW_ATE_complex_float ? size / 2 : size;
    bool is_real = encoding == DW_ATE_float || encoding == DW_ATE_complex_float;
    if (!alignment || alignment > MAX_IN_REGISTERS || encoding == DW_ATE_decimal_float || encoding >= DW_ATE_lo_user) {
        layout->is_in_doubt = true;
        return;
    }
    layout->alignment = max_u64(layout->alignment, alignment);
    layout->is_misaligned |= offset % alignment != 0;
    if (is_real && has_name(type, "long double"))
        layout->has_long_double = true;
    else if (alignment > EIGHTBYTE) /* compilers have differed on such integers, too */
        layout->is_in_doubt = true;
    else
        mark(is_real ? layout->has_real : layout->has_integer, offset, size);
}

/* Whether a member function copies or moves its class: it is a constructor that takes a reference to it. Sets
 * `has_more` if it takes more, which may have default values. */
static bool is_copy_constructor(Dwarf_Die *class, Dwarf_Die *function, bool *has_more)
{
    const char *class_name = dwarf_diename(class);
    const char *name = dwarf_diename(function);
    if (!class_name || !name || strlen(name) != strcspn(class_name, "<") ||
        strncmp(name, class_name, strlen(name)) != 0)
        return false;
    uint32_t count = 0;
    bool takes_class = false;
    Dwarf_Die parameter;
    Dwarf_Die type;
    for_each_child (parameter, function)
        if (dwarf_tag(&parameter) == DW_TAG_formal_parameter && !attribute_flag(&parameter, DW_AT_artificial) &&
            !count++)
            takes_class = plain_type_of(&parameter, &type) && is_pointer(&type) &&
                          dwarf_tag(&type) != DW_TAG_pointer_type && plain_type_of(&type, &type) &&
                          has_name(&type, class_name);
    *has_more = count > 1;
    return takes_class;
}

/* gcc does not say how a class is passed, so its destructor and its copy and move constructors must tell. */
static void add_member_function(struct layout *layout, Dwarf_Die *class, Dwarf_Die *function)
{
    const char *name = dwarf_diename(function);
    bool has_more = false;
    if (attribute_flag(function, DW_AT_artificial) ||
        attribute_number(function, DW_AT_defaulted, DW_DEFAULTED_no) == DW_DEFAULTED_in_class ||
        !((name && *name == '~') || is_copy_constructor(class, function, &has_more)))
        return;
    if (has_more || attribute_flag(function, DW_AT_deleted))
        layout->is_in_doubt = true;
    else
        layout->is_by_reference = true;
}

static void add_type(struct layout *layout, Dwarf_Die *type, uint64_t offset);

static void add_member(struct layout *layout, Dwarf_Die *member, uint64_t offset)
{
    Dwarf_Die type;
    uint64_t bits = attribute_number(member, DW_AT_bit_size, 0);
    uint64_t place = dwarf_hasattr(member, DW_AT_data_member_location)
                         ? attribute_number(member, DW_AT_data_member_location, UINT64_MAX)
                         : attribute_number(member, DW_AT_data_bit_offset, 0) / 8;
    layout->alignment = max_u64(layout->alignment, attribute_number(member, DW_AT_alignment, 1));
    if (place == UINT64_MAX || !plain_type_of(member, &type))
        layout->is_in_doubt = true;
    else if (bits)
        mark(layout->has_integer, offset + place, (bits + 7) / 8);
    else
        add_type(layout, &type, offset + place);
}

static void add_structure(struct layout *layout, Dwarf_Die *type, uint64_t offset)
{
    uint64_t convention = attribute_number(type, DW_AT_calling_convention, 0);
    layout->is_by_reference |= convention == DW_CC_pass_by_reference;
    layout->is_in_doubt |= dwarf_hasattr(type, DW_AT_declaration) != 0;
    Dwarf_Die child;
    for_each_child (child, type) {
        int tag = dwarf_tag(&child);
        if (attribute_number(&child, DW_AT_virtuality, DW_VIRTUALITY_none) != DW_VIRTUALITY_none)
            layout->is_by_reference = true;
        else if (tag == DW_TAG_subprogram && !convention)
            add_member_function(layout, type, &child);
        else if (tag == DW_TAG_inheritance || (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration)))
            add_member(layout, &child, offset);
    }
}

static void add_array(struct layout *layout, Dwarf_Die *type, uint64_t offset)
{
    Dwarf_Die element;
    uint64_t size = size_of(type);
    uint64_t step = plain_type_of(type, &element) ? size_of(&element) : 0;
    if (!step || step > MAX_TYPE_SIZE || size > MAX_TYPE_SIZE || dwarf_hasattr(type, DW_AT_GNU_vector)) {
        layout->is_in_doubt = true;
        return;
    }
    for (uint64_t place = 0; place < size && place < MAX_IN_REGISTERS; place += step)
        add_type(layout, &element, offset + place);
}

static void add_type(struct layout *layout, Dwarf_Die *type, uint64_t offset)
{
    int tag = ++layout->visits < MAX_VISITS ? dwarf_tag(type) : 0;
    layout->alignment = max_u64(layout->alignment, attribute_number(type, DW_AT_alignment, 1));
    if (tag && is_structure(type))
        add_structure(layout, type, offset);
    else if (tag == DW_TAG_array_type)
        add_array(layout, type, offset);
    else if (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type || is_pointer(type))
        add_scalar(layout, type, offset);
    else
        layout->is_in_doubt = true;
}

static enum value_type number_type(Dwarf_Die *type, uint64_t size)
{
    Dwarf_Die underlying;
    bool is_enum = dwarf_tag(type) == DW_TAG_enumeration_type;
    switch (attribute_number(is_enum && plain_type_of(type, &underlying) ? &underlying : type, DW_AT_encoding,
                             DW_ATE_signed)) {
    case DW_ATE_boolean:
        return VALUE_BOOLEAN;
    case DW_ATE_float:
        return size == sizeof(double) ? VALUE_DOUBLE : size == sizeof(float) ? VALUE_FLOAT : VALUE_UNKNOWN;
    case DW_ATE_signed_char:
    case DW_ATE_signed:
        return has_name(type, "char") ? VALUE_CHARACTER : VALUE_SIGNED;
    case DW_ATE_unsigned_char:
    case DW_ATE_unsigned:
    case DW_ATE_UTF:
        return VALUE_UNSIGNED;
    default:
        return VALUE_UNKNOWN;
    }
}

static struct value_source how_to_show(Dwarf_Die *type, uint64_t size)
{
    Dwarf_Die target;
    int tag = dwarf_tag(type);
    if (is_structure(type))
        return value_of(VALUE_AGGREGATE, 0);
    if (is_pointer(type) && tag != DW_TAG_unspecified_type)
        return pointer_value(tag == DW_TAG_pointer_type && plain_type_of(type, &target) && has_name(&target, "char")
                                 ? READ_STRING
                                 : READ_ALWAYS);
    bool is_number = (tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type) && size && size <= EIGHTBYTE;
    enum value_type shown = is_number ? number_type(type, size) : VALUE_UNKNOWN;
    return value_of(shown, shown == VALUE_UNKNOWN ? 0 : (uint8_t)size);
}

struct classified_type classify_type_of(Dwarf_Die *owner)
{
    Dwarf_Die type;
    if (!plain_type_of(owner, &type))
        return (struct classified_type){0};
    struct layout layout = {0};
    uint64_t size = size_of(&type);
    add_type(&layout, &type, 0);
    struct classified_type classified = {how_to_show(&type, size),
                                         {.size = size, .alignment = layout.alignment},
                                         .is_known = !layout.is_in_doubt && size <= MAX_TYPE_SIZE};
    if (layout.is_by_reference)
        return (struct classified_type){classified.shown, {.integers = 1, .size = EIGHTBYTE}, true, true};
    for (size_t i = 0; i < 2; i++) {
        classified.passing.integers += layout.has_integer[i];
        classified.passing.vectors += layout.has_real[i] && !layout.has_integer[i];
    }
    bool is_too_large = size > MAX_IN_REGISTERS || layout.is_misaligned;
    classified.passing.is_in_memory = is_too_large || layout.has_long_double;
    classified.is_returned_in_memory =
        is_too_large || (layout.has_long_double && classified.passing.integers + classified.passing.vectors);
    return classified;
}
