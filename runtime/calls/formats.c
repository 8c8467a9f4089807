/* Works out from a format of printf which arguments follow it, and where they are. */
#include "values.h"

#include "base/numbers.h"

struct lister {
    const char *next; /* in the format */
    struct value_source *sources;
    uint32_t count;
    uint32_t integers; /* the registers and stack bytes that are taken */
    uint32_t vectors;
    int32_t stack;
};

static struct value_source *add_argument(struct lister *lister, enum value_type type, uint8_t size)
{
    struct value_source *source = &lister->sources[lister->count++];
    *source = (struct value_source){(uint8_t)type, size, PLACE_STACK, .number = lister->stack};
    if (type == VALUE_DOUBLE && lister->vectors < VECTOR_ARGUMENT_REGISTERS)
        source->place = (uint8_t)(PLACE_VECTOR + lister->vectors++);
    else if (type != VALUE_DOUBLE && lister->integers < INTEGER_ARGUMENT_REGISTERS)
        source->place = (uint8_t)(PLACE_INTEGER + lister->integers++);
    else
        lister->stack += 8;
    return source;
}

static bool is_one_of(char letter, const char *letters)
{
    while (*letters && *letters != letter)
        letters++;
    return *letters;
}

/* Steps over the next letter, if it is one of these. */
static bool take(struct lister *lister, const char *letters)
{
    bool is_there = is_one_of(*lister->next, letters);
    lister->next += is_there;
    return is_there;
}

/* Takes a width or a precision. Returns how a string is to be read if that is its precision. */
static struct value_source take_count(struct lister *lister)
{
    if (take(lister, "*")) {
        add_argument(lister, VALUE_SIGNED, sizeof(int32_t));
        return (struct value_source){.reading = READ_COUNTED_STRING};
    }
    struct value_source string = {.reading = READ_STRING_START};
    while (take(lister, "0123456789"))
        string.limit = (uint32_t)min_u64(string.limit * 10 + (uint32_t)(lister->next[-1] - '0'), PAGE_BYTES);
    return string;
}

static enum value_type integer_type(char conversion)
{
    if (is_one_of(conversion, "di"))
        return VALUE_SIGNED;
    if (is_one_of(conversion, "xX"))
        return VALUE_HEX;
    return conversion == 'o' ? VALUE_OCTAL : VALUE_UNSIGNED;
}

/* Takes what follows a percent sign. Returns false for what it cannot follow: numbered arguments, long doubles, and
 * conversions that the program has registered. */
static bool take_conversion(struct lister *lister)
{
    while (take(lister, "#0- +'I"))
        ;
    take_count(lister);
    struct value_source string = take(lister, ".") ? take_count(lister) : (struct value_source){.reading = READ_STRING};
    uint8_t size = sizeof(int32_t);
    while (take(lister, "hljztq"))
        size = lister->next[-1] == 'h' ? size : sizeof(int64_t);
    if (take(lister, "diuxXo")) {
        add_argument(lister, integer_type(lister->next[-1]), size);
    } else if (take(lister, "eEfFgGaA")) {
        add_argument(lister, VALUE_DOUBLE, sizeof(double));
    } else if (take(lister, "c")) {
        add_argument(lister, VALUE_CHARACTER, sizeof(int32_t));
    } else if (take(lister, "spn")) {
        struct value_source *pointer = add_argument(lister, VALUE_POINTER, sizeof(void *));
        pointer->reading = lister->next[-1] == 's' && size == sizeof(int32_t) ? string.reading : READ_ALWAYS;
        pointer->limit = string.limit;
    } else {
        return take(lister, "%m");
    }
    return true;
}

uint32_t list_format_arguments(const char *format, bool is_cut, uint32_t place, struct value_source *sources)
{
    const uint32_t most_for_one = 3; /* a width, a precision and the value */
    struct lister lister = {format, sources, .integers = place - PLACE_INTEGER + 1};
    bool is_known = true;
    while (is_known && *lister.next)
        if (*lister.next++ == '%')
            is_known = lister.count + most_for_one < MAX_ARGUMENTS && take_conversion(&lister);
    if (!is_known || is_cut)
        sources[lister.count++] = (struct value_source){VALUE_MORE};
    return lister.count;
}
