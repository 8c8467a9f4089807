/* Looks names up in the table of signatures, and turns a signature into a prototype. */
#include "rewrite/prototypes/built_in.h"

#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

static uint64_t key_of(const char *name, size_t length)
{
    return XXH3_64bits(name, length) >> 1;
}

void built_in_prototypes_init(bool has_integer_handles, struct built_in_prototypes *known)
{
    *known = (struct built_in_prototypes){.has_integer_handles = has_integer_handles};
    for (size_t row = 0; row < signature_count; row++) {
        for (const char *name = signatures[row].names; *name; name += strspn(name, " ")) {
            size_t length = strcspn(name, " ");
            *map_at(&known->rows, key_of(name, length)) = row;
            name += length;
        }
    }
}

void built_in_prototypes_deinit(struct built_in_prototypes *known)
{
    map_deinit(&known->rows);
}

static struct value_source type_of(const struct built_in_prototypes *known, char letter)
{
    static const struct value_source types[] = {
        ['i'] = {VALUE_SIGNED, 4},
        ['u'] = {VALUE_UNSIGNED, 4},
        ['l'] = {VALUE_SIGNED, 8},
        ['z'] = {VALUE_UNSIGNED, 8},
        ['x'] = {VALUE_HEX, 4},
        ['o'] = {VALUE_OCTAL, 4},
        ['m'] = {VALUE_OCTAL, 4, .reading = READ_AFTER_CREATING},
        ['c'] = {VALUE_CHARACTER, 4},
        ['d'] = {VALUE_DOUBLE, 8},
        ['f'] = {VALUE_FLOAT, 4},
        ['p'] = {VALUE_POINTER, 8},
        ['h'] = {VALUE_POINTER, 8},
        ['s'] = {VALUE_POINTER, 8, .reading = READ_STRING},
        ['b'] = {VALUE_POINTER, 8, .reading = READ_BUFFER},
        ['B'] = {VALUE_POINTER, 8, .reading = READ_ITEMS},
        ['F'] = {VALUE_POINTER, 8, .reading = READ_FORMAT},
        ['.'] = {VALUE_MORE},
        ['?'] = {VALUE_UNKNOWN},
    };
    return types[(uint8_t)(letter == 'h' && known->has_integer_handles ? 'x' : letter)];
}

static void read_signature(const struct built_in_prototypes *known, const char *types, struct prototype *prototype)
{
    struct placer placer = {0};
    *prototype = (struct prototype){0};
    for (const char *letter = strchr(types, '(') + 1; *letter != ')'; letter++) {
        struct value_source type = type_of(known, *letter);
        prototype_add(prototype, is_scalar(&type) ? place_scalar(&placer, type) : type);
    }
    if (types[0] != 'v')
        prototype_set_result(prototype, type_of(known, types[0]));
    if (types[1] == '(' || types[1] == '#')
        prototype->failure = types[1] == '#' ? FAILS_WITH_MINUS_ONE : FAILS_NEVER;
    prototype->always_sets_errno = types[1] != '~';
}

bool find_built_in_prototype(const struct built_in_prototypes *known, const char *symbol, struct prototype *prototype)
{
    symbol += strncmp(symbol, "PMPI_", strlen("PMPI_")) == 0;
    uint64_t row = 0;
    bool is_known = map_find(&known->rows, key_of(symbol, strcspn(symbol, "@")), &row);
    if (is_known)
        read_signature(known, signatures[row].types, prototype);
    return is_known;
}
