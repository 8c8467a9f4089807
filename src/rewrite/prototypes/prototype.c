/* Builds prototypes, and places arguments as the System V ABI does. */
#include "rewrite/prototypes/prototype.h"

#include "base/numbers.h"

#include <string.h>

static bool is_real(const struct value_source *source)
{
    return source->type == VALUE_FLOAT || source->type == VALUE_DOUBLE;
}

void place_argument(struct placer *placer, const struct passing *passing, struct value_source *source)
{
    if (!passing->is_in_memory && placer->integers + passing->integers <= INTEGER_ARGUMENT_REGISTERS &&
        placer->vectors + passing->vectors <= VECTOR_ARGUMENT_REGISTERS) {
        source->place =
            (uint8_t)(passing->integers ? PLACE_INTEGER + placer->integers : PLACE_VECTOR + placer->vectors);
        placer->integers += passing->integers;
        placer->vectors += passing->vectors;
        return;
    }
    placer->stack = align_up(placer->stack, max_u64(passing->alignment, sizeof(uint64_t)));
    source->place = PLACE_STACK;
    source->number = (int32_t)placer->stack;
    placer->stack += align_up(passing->size, sizeof(uint64_t));
}

struct value_source place_scalar(struct placer *placer, struct value_source source)
{
    place_argument(placer, &(struct passing){!is_real(&source), is_real(&source), .size = source.size}, &source);
    return source;
}

void prototype_add(struct prototype *prototype, struct value_source argument)
{
    if (prototype->argument_count < MAX_ARGUMENTS)
        prototype->arguments[prototype->argument_count++] = argument;
    else
        prototype->arguments[MAX_ARGUMENTS - 1] = value_of(VALUE_MORE, 0);
}

void prototype_set_result(struct prototype *prototype, struct value_source result)
{
    if (is_scalar(&result))
        result.place = is_real(&result) ? PLACE_VECTOR : PLACE_RAX;
    prototype->result = result;
    prototype->has_result = true;
    if (result.type == VALUE_POINTER)
        prototype->failure = FAILS_WITH_NULL;
    else
        prototype->failure = result.type == VALUE_SIGNED ? FAILS_WITH_MINUS_ONE : FAILS_NEVER;
}

/* Link-time optimization only renames a static function, with a suffix of its own. */
bool is_clone_name(const char *symbol)
{
    static const char renamed[] = ".lto_priv.";
    const char *suffix = symbol + strcspn(symbol, ".@");
    if (strncmp(suffix, renamed, strlen(renamed)) == 0)
        return strchr(suffix + strlen(renamed), '.');
    return *suffix == '.';
}
