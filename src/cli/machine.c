/* Reads and checks the options of a simulated machine. */
#include "cli/machine.h"

#include "base/numbers.h"
#include "base/words.h"

enum {
    MAX_LINES = 1 << 26,
    MAX_LINE_SIZE = 1 << 30,
    MAX_CORES = 4096,
};

/* Returns false unless the text is just so many sizes, with commas between. */
static bool parse_sizes(const char *text, uint64_t *const *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!parse_size(&text, sizes[i]) || *text++ != (i + 1 < count ? ',' : '\0'))
            return false;
    return true;
}

static bool is_line_size(uint64_t size)
{
    return size >= 4 && size <= MAX_LINE_SIZE && !(size & (size - 1));
}

static struct error *read_cache(const struct arguments *arguments, enum option_id id, struct cache_shape *shape)
{
    const char *text = option_text(arguments, id, NULL);
    if (!text)
        return NULL;
    if (!parse_sizes(text, (uint64_t *const[]){&shape->size, &shape->ways, &shape->line}, 3))
        return error_usage("--%s needs SIZE,WAYS,LINE, such as 32K,8,64, not '%s'", option_name(id), text);
    if (!is_line_size(shape->line) || !shape->size || !shape->ways || shape->size % shape->line ||
        shape->size / shape->line % shape->ways)
        return error_usage(
            "--%s %s: the line must be a power of two from 4 up, and the size a multiple of ways times line",
            option_name(id), text);
    return shape->size / shape->line <= MAX_LINES
               ? NULL
               : error_usage("--%s %s: a cache has at most %d lines", option_name(id), text, MAX_LINES);
}

static struct error *read_tlb(const struct arguments *arguments, enum option_id id, uint64_t page,
                              struct cache_shape *shape)
{
    const char *text = option_text(arguments, id, NULL);
    uint64_t entries = shape->size / shape->line;
    if (text && (!parse_sizes(text, (uint64_t *const[]){&entries, &shape->ways}, 2) || !entries ||
                 entries > MAX_LINES || !shape->ways || entries % shape->ways))
        return error_usage("--%s needs ENTRIES,WAYS, such as 64,4, with the first a multiple of the second, not '%s'",
                           option_name(id), text);
    *shape = (struct cache_shape){entries * page, shape->ways, page};
    return NULL;
}

static struct error *read_shapes(const struct arguments *arguments, struct cache_shape *shapes)
{
    uint64_t page = PAGE_BYTES;
    TRY(read_cache(arguments, OPTION_L1I, &shapes[LEVEL_L1I]));
    TRY(read_cache(arguments, OPTION_L1D, &shapes[LEVEL_L1D]));
    TRY(read_cache(arguments, OPTION_L2, &shapes[LEVEL_L2]));
    TRY(read_cache(arguments, OPTION_LL, &shapes[LEVEL_LL]));
    TRY(option_size(arguments, OPTION_PAGE_SIZE, &page));
    if (!is_line_size(page) || page < max_u64(shapes[LEVEL_L1I].line, shapes[LEVEL_L1D].line))
        return error_usage("--page-size needs a power of two, from the size of a line up to 1G");
    TRY(read_tlb(arguments, OPTION_ITLB, page, &shapes[LEVEL_ITLB]));
    TRY(read_tlb(arguments, OPTION_DTLB, page, &shapes[LEVEL_DTLB]));
    return read_tlb(arguments, OPTION_STLB, page, &shapes[LEVEL_STLB]);
}

struct error *read_machine(const struct arguments *arguments, struct machine_options *machine)
{
    uint32_t policy;
    uint32_t prefetch;
    *machine = default_machine;
    TRY(option_choice(arguments, OPTION_POLICY, &policy));
    TRY(option_choice(arguments, OPTION_PREFETCH, &prefetch));
    machine->policy = policy;
    machine->prefetches_next_line = prefetch;
    machine->is_physical = option_given(arguments, OPTION_PHYSICAL);
    TRY(option_number(arguments, OPTION_WARM_UP, &machine->warm_up));
    TRY(option_count(arguments, OPTION_CORES, MAX_CORES, &machine->cores));
    return read_shapes(arguments, machine->shapes);
}

struct error *machine_options_only_if(const struct arguments *arguments, bool condition, const char *what)
{
    static const struct option_use options[] = {MACHINE_OPTIONS("")};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        TRY(option_only_if(arguments, options[i].id, condition, what));
    return NULL;
}
