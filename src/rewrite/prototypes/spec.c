/* Reads a SPEC from its end, since only there is it clear which parentheses are meant. */
#include "rewrite/prototypes/spec.h"

#include "base/numbers.h"
#include "base/words.h"

#include <string.h>

#define TYPE_NAMES "int,uint,long,ulong,hex,ptr,str,double,void"

/* In the order of TYPE_NAMES. */
static const struct value_source types[] = {
    {VALUE_SIGNED, 4},
    {VALUE_UNSIGNED, 4},
    {VALUE_SIGNED, 8},
    {VALUE_UNSIGNED, 8},
    {VALUE_HEX, 8},
    {VALUE_POINTER, 8},
    {VALUE_POINTER, 8, .reading = READ_STRING},
    {VALUE_DOUBLE, 8},
    {VALUE_UNKNOWN, 0},
};

static struct error *parse_type(const char *spec, const char *start, const char *end, struct value_source *type)
{
    start += min_u64(strspn(start, " "), (uint64_t)(end - start));
    while (end > start && end[-1] == ' ')
        end--;
    uint32_t index = find_choice(TYPE_NAMES, start, (size_t)(end - start));
    if (index == NO_INDEX)
        return error_usage("--values '%s': '%.*s' is no type; choose from " TYPE_NAMES, spec, (int)(end - start),
                           start);
    *type = types[index];
    return NULL;
}

/* The types lie between `open` and `close`, which are parentheses. */
static struct error *parse_arguments(const char *spec, const char *open, const char *close, struct prototype *prototype)
{
    struct placer placer = {0};
    if (open + 1 + strspn(open + 1, " ") == close)
        return NULL;
    for (const char *comma = open, *end; comma != close; comma = end) {
        struct value_source type = {0};
        end = comma + 1 + strcspn(comma + 1, ",)");
        TRY(parse_type(spec, comma + 1, end, &type));
        if (!is_scalar(&type))
            return comma == open && end == close
                       ? NULL
                       : error_usage("--values '%s': void stands for no arguments, and so must be alone", spec);
        if (prototype->argument_count == MAX_ARGUMENTS)
            return error_usage("--values '%s': give at most %d arguments", spec, MAX_ARGUMENTS);
        prototype_add(prototype, place_scalar(&placer, type));
    }
    return NULL;
}

struct error *parse_value_spec(const char *spec, struct prototype *prototype, size_t *regex_length)
{
    *prototype = (struct prototype){0};
    const char *open = strrchr(spec, '(');
    const char *close = open ? strchr(open, ')') : NULL;
    const char *equals = close ? close + 1 + strspn(close + 1, " ") : NULL;
    if (!equals || *equals != '=' || open == spec)
        return error_usage(
            "--values '%s': give `" AUTOMATIC_VALUES "`, or REGEX(TYPE,...)=TYPE as in '^open$(str,int)=int'", spec);
    *regex_length = (size_t)(open - spec);
    struct value_source result = {0};
    TRY(parse_arguments(spec, open, close, prototype));
    TRY(parse_type(spec, equals + 1, equals + strlen(equals), &result));
    if (is_scalar(&result))
        prototype_set_result(prototype, result);
    return NULL;
}
