/* Reads and checks the options of a filter. */
#include "cli/filter.h"

#include "base/numbers.h"
#include "jobs/kinds/kinds.h"

struct error *read_window(const struct arguments *arguments, struct filter *filter)
{
    TRY(option_time(arguments, OPTION_FROM, &filter->from));
    TRY(option_time(arguments, OPTION_UNTIL, &filter->until));
    if (option_given(arguments, OPTION_UNTIL) && filter->until <= filter->from)
        return error_usage("--until needs a time after %s", filter->from ? "that of --from" : "the start");
    return NULL;
}

struct error *read_filter(struct arguments *arguments, enum recording_kind kind, struct filter *filter)
{
    static const enum option_id of_stacks[] = {OPTION_FUNCTION, OPTION_MIN_TIME, OPTION_DEPTH};
    static const enum option_id of_traces[] = {OPTION_THREAD, OPTION_FROM, OPTION_UNTIL};
    for (size_t i = 0; i < COUNT_OF(of_stacks); i++)
        TRY(option_only_if(arguments, of_stacks[i], jobs_of_kind(kind)->has_stacks,
                           "a `calls` or `samples` recording"));
    for (size_t i = 0; i < COUNT_OF(of_traces); i++)
        TRY(option_only_if(arguments, of_traces[i], kind != RECORDING_COUNTS,
                           "a `calls`, `samples` or `memory` recording"));
    TRY(option_number(arguments, OPTION_THREAD, &filter->thread));
    TRY(option_pattern(arguments, OPTION_FUNCTION, &filter->function));
    TRY(read_window(arguments, filter));
    TRY(option_time(arguments, OPTION_MIN_TIME, &filter->min_time));
    return option_count(arguments, OPTION_DEPTH, UINT32_MAX, &filter->depth);
}
