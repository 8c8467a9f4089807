/* Reads and checks the values of options, in the same words for every command. */
#include "base/memory.h"
#include "base/numbers.h"
#include "base/words.h"
#include "cli/command.h"
#include "recording/calls/flight_format.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

bool option_given(const struct arguments *arguments, enum option_id id)
{
    return arguments->values[id].count;
}

const char *option_text(const struct arguments *arguments, enum option_id id, const char *fallback)
{
    return option_given(arguments, id) ? *vector_last(&arguments->values[id]) : fallback;
}

struct error *option_word(const struct arguments *arguments, enum option_id id, const char *fallback,
                          const char **value)
{
    const struct option_spelling *spelling = option_spelling(id);
    const char *dashes = spelling->letter ? "-" : "--";
    const char *name = spelling->letter ? (const char[]){spelling->letter, '\0'} : spelling->name;
    *value = option_text(arguments, id, fallback);
    if (!*value)
        return error_usage("%s%s %s is missing", dashes, name, spelling->value);
    return **value ? NULL : error_usage("%s%s needs a value", dashes, name);
}

struct error *option_number(const struct arguments *arguments, enum option_id id, uint64_t *number)
{
    const char *text = option_text(arguments, id, NULL);
    return text ? read_whole_number(option_name(id), text, number) : NULL;
}

struct error *option_count(const struct arguments *arguments, enum option_id id, uint64_t most, uint64_t *count)
{
    TRY(option_number(arguments, id, count));
    if (!option_given(arguments, id) || (*count && *count <= most))
        return NULL;
    return error_usage("--%s needs a number from 1 to %" PRIu64 ", not '%" PRIu64 "'", option_name(id), most, *count);
}

struct error *option_limit(const struct arguments *arguments, uint64_t usual, uint64_t *limit)
{
    *limit = option_given(arguments, OPTION_JSON) ? 0 : usual;
    TRY(option_number(arguments, OPTION_LIMIT, limit));
    *limit = *limit ? *limit : UINT64_MAX;
    return NULL;
}

struct error *option_choice(const struct arguments *arguments, enum option_id id, uint32_t *index)
{
    const char *text = option_text(arguments, id, NULL);
    const char *choices = option_spelling(id)->choices;
    *index = text ? find_choice(choices, text, strlen(text)) : 0;
    return *index == NO_INDEX ? error_usage("--%s '%s': choose from %s", option_name(id), text, choices) : NULL;
}

bool parse_size(const char **text, uint64_t *size)
{
    static const char units[] = "KkMmGg";
    char *end;
    errno = 0;
    uint64_t number = strtoull(*text, &end, 10);
    bool is_number = **text >= '0' && **text <= '9' && !errno;
    const char *unit = *end ? strchr(units, *end) : NULL;
    *text = end + (unit != NULL);
    return is_number && !__builtin_mul_overflow(number, unit ? 1024 << (unit - units) / 2 * 10 : 1, size);
}

struct error *option_size(const struct arguments *arguments, enum option_id id, uint64_t *size)
{
    const char *text = option_text(arguments, id, NULL);
    const char *rest = text;
    if (text && (!parse_size(&rest, size) || *rest || !*size))
        return error_usage("--%s needs a size above zero, such as 4096, 64K or 2M, not '%s'", option_name(id), text);
    return NULL;
}

/* Digits below a nanosecond are dropped. */
static bool parse_time(const char *text, uint64_t *nanoseconds)
{
    size_t whole = strspn(text, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    size_t places = strspn(fraction, "0123456789");
    uint32_t unit = find_choice("ns,us,ms,s", fraction + places, strlen(fraction + places));
    bool is_valid = whole + places && unit != NO_INDEX;
    *nanoseconds = 0;
    for (size_t i = 0; is_valid && i < whole + 3 * (size_t)unit; i++) {
        int digit = i < whole ? text[i] - '0' : (i - whole < places ? fraction[i - whole] - '0' : 0);
        is_valid = !__builtin_mul_overflow(*nanoseconds, 10, nanoseconds) &&
                   !__builtin_add_overflow(*nanoseconds, digit, nanoseconds);
    }
    return is_valid;
}

struct error *option_time(const struct arguments *arguments, enum option_id id, uint64_t *nanoseconds)
{
    const char *text = option_text(arguments, id, NULL);
    if (text && !parse_time(text, nanoseconds))
        return error_usage("--%s needs a time with its unit, such as 500ns, 20us, 1.5ms or 2s, not '%s'",
                           option_name(id), text);
    return NULL;
}

struct error *option_pattern(struct arguments *arguments, enum option_id id, const regex_t **pattern)
{
    if (!option_given(arguments, id))
        return NULL;
    byte_buffer text = {0};
    vector_for_each (value, &arguments->values[id])
        buffer_print(&text, "%s%s", text.count ? "|" : "", *value);
    buffer_u8(&text, 0);
    regex_t *expression = allocate(1, sizeof *expression);
    struct error *error = NULL;
    int failure = regcomp(expression, (char *)text.items, REG_EXTENDED | REG_NOSUB);
    if (failure) {
        char cause[128];
        regerror(failure, expression, cause, sizeof cause);
        error = error_usage("--%s '%s': %s; give an extended regular expression", option_name(id), (char *)text.items,
                            cause);
        free(expression);
    } else {
        *pattern = arguments->patterns[id] = expression;
    }
    vector_deinit(&text);
    return error;
}

struct error *option_only_if(const struct arguments *arguments, enum option_id id, bool applies, const char *where)
{
    return applies || !option_given(arguments, id) ? NULL : error_usage("--%s goes with %s", option_name(id), where);
}

struct error *operand_kind(const struct arguments *arguments, enum recording_kind *kind)
{
    const char *name = arguments->operands.items[0];
    for (*kind = RECORDING_COUNTS; *kind < RECORDING_KINDS; ++*kind)
        if (strcmp(name, recording_kind_name(*kind)) == 0)
            return NULL;
    return error_usage("unknown kind '%s'; the kinds are `counts`, `calls`, `memory` and `samples`", name);
}

struct error *check_probe_options(const struct arguments *arguments, enum recording_kind kind)
{
    if ((arguments->selection.given >> RULE_STACKS & 1) && kind != RECORDING_CALLS)
        return error_usage("--stacks goes with `calls`");
    if ((arguments->selection.given >> RULE_VALUES & 1) && kind != RECORDING_CALLS)
        return error_usage("--values goes with `calls`");
    if (selection_has_regions(&arguments->selection) && kind != RECORDING_CALLS && kind != RECORDING_MEMORY)
        return error_usage("--within goes with `calls` or `memory`");
    TRY(option_only_if(arguments, OPTION_IMPORTS, kind == RECORDING_CALLS, "`calls`"));
    return option_only_if(arguments, OPTION_EXACT, kind == RECORDING_COUNTS, "`counts`");
}

struct error *read_memory_options(const struct arguments *arguments, enum recording_kind kind,
                                  struct memory_options *options)
{
    for (enum option_id id = OPTION_PHYSICAL; id < OPTION_MAX_SIZE; id++)
        TRY(option_only_if(arguments, id, kind == RECORDING_MEMORY, "`memory`"));
    options->has_pages = option_given(arguments, OPTION_PHYSICAL);
    TRY(option_number(arguments, OPTION_START_AFTER, &options->skip));
    TRY(option_number(arguments, OPTION_STOP_AFTER, &options->limit));
    if (option_given(arguments, OPTION_STOP_AFTER) && options->skip + options->limit <= options->skip)
        return error_usage("--stop-after needs a number of instructions above zero");
    TRY(option_only_if(arguments, OPTION_MAX_SIZE, kind == RECORDING_MEMORY || kind == RECORDING_CALLS,
                       "`memory` or `calls`"));
    return kind == RECORDING_MEMORY ? option_size(arguments, OPTION_MAX_SIZE, &options->max_size) : NULL;
}

struct error *read_call_options(const struct arguments *arguments, enum recording_kind kind,
                                struct call_options *options)
{
    TRY(option_only_if(arguments, OPTION_SUMMARY, kind == RECORDING_CALLS, "`calls`"));
    TRY(option_only_if(arguments, OPTION_MIN_TIME, kind == RECORDING_CALLS, "`calls`"));
    if (kind != RECORDING_CALLS)
        return NULL;
    options->is_summary = option_given(arguments, OPTION_SUMMARY);
    TRY(option_time(arguments, OPTION_MIN_TIME, &options->min_time));
    TRY(option_size(arguments, OPTION_MAX_SIZE, &options->max_size));
    if (option_given(arguments, OPTION_MAX_SIZE) && options->max_size < FLIGHT_MIN_SIZE)
        return error_usage("--max-size needs at least %dK for calls", FLIGHT_MIN_SIZE >> 10);
    if (options->is_summary && options->max_size)
        return error_usage("--max-size bounds a timeline, which --summary does not keep; a summary is bounded anyway");
    if (options->is_summary && (arguments->selection.given & (1U << RULE_STACKS | 1U << RULE_VALUES)))
        return error_usage("--stacks and --values add to a timeline, which --summary does not keep");
    return NULL;
}

const char *operand_recording(const struct arguments *arguments)
{
    return arguments->operands.count ? arguments->operands.items[0] : RECORDING_DEFAULT_FOLDER;
}
