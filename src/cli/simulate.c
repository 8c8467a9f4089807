/* The command line of `graft simulate`: its options, its help, and the job that it runs. */
#include "jobs/report/simulate.h"
#include "base/files/mapped_file.h"
#include "base/numbers.h"
#include "base/words.h"
#include "cli/command.h"
#include "cli/filter.h"
#include "cli/messages.h"

#include <string.h>

enum {
    DEFAULT_ROWS = 10,
    DEFAULT_DEPTH = 5,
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

static struct error *read_machine(const struct arguments *arguments, struct machine_options *machine)
{
    uint32_t policy;
    uint32_t prefetch;
    TRY(option_choice(arguments, OPTION_POLICY, &policy));
    TRY(option_choice(arguments, OPTION_PREFETCH, &prefetch));
    machine->policy = policy;
    machine->prefetches_next_line = prefetch;
    machine->is_physical = option_given(arguments, OPTION_PHYSICAL);
    TRY(option_number(arguments, OPTION_WARM_UP, &machine->warm_up));
    TRY(option_count(arguments, OPTION_CORES, MAX_CORES, &machine->cores));
    return read_shapes(arguments, machine->shapes);
}

static struct error *read_groups(const struct arguments *arguments, bool groups[MISS_GROUPS])
{
    const char *choices = option_spelling(OPTION_BY_SUBJECT)->choices;
    vector_for_each (text, &arguments->values[OPTION_BY_SUBJECT]) {
        uint32_t group = find_choice(choices, *text, strlen(*text));
        if (group == NO_INDEX)
            return error_usage("--by '%s': choose from %s", *text, choices);
        groups[group] = true;
    }
    return NULL;
}

/* Reads the options that say what is to be shown. */
static struct error *read_tables(const struct arguments *arguments, struct simulation_options *options)
{
    TRY(read_groups(arguments, options->groups));
    options->lists_sharing = option_given(arguments, OPTION_SHARING);
    options->notes_false_sharing = !option_given(arguments, OPTION_JSON);
    options->depth = option_given(arguments, OPTION_JSON) ? UINT32_MAX : DEFAULT_DEPTH;
    TRY(option_only_if(arguments, OPTION_DEPTH, options->groups[GROUP_CALLER], "--by caller"));
    TRY(option_count(arguments, OPTION_DEPTH, UINT32_MAX, &options->depth));
    return option_limit(arguments, DEFAULT_ROWS, &options->limit);
}

static struct error *run_live(struct arguments *arguments, const struct simulate_options *options, int *status)
{
    struct record_options record = {.instrument = {RECORDING_MEMORY, &arguments->selection, &terminal_listener},
                                    .workload = {arguments->command},
                                    .files = &arguments->values[OPTION_IN],
                                    .quiets_output = options->as_json};
    struct outcome outcome;
    if (arguments->operands.count)
        return error_usage("give either a recording, or a command after --");
    TRY(read_memory_options(arguments, RECORDING_MEMORY, &record.instrument.memory));
    vector_for_each (pattern, &arguments->values[OPTION_WITHIN])
        TRY(selection_add(&arguments->selection, RULE_WITHIN, *pattern));
    mapped_files_tolerate_changes();
    TRY(simulate_command_run(&record, options, &outcome));
    if (outcome.status)
        terminal_listener.warn("%s: ended with status %d", arguments->command[0], outcome.status);
    *status = outcome.status ? EXIT_FAILED : EXIT_DONE;
    return NULL;
}

static struct error *run(struct arguments *arguments, int *status)
{
    static const enum option_id live_options[] = {OPTION_IN, OPTION_WITHIN, OPTION_START_AFTER, OPTION_STOP_AFTER};
    static const enum option_id stored_options[] = {OPTION_THREAD, OPTION_FROM, OPTION_UNTIL};
    struct simulate_options options = {{default_machine}, .as_json = option_given(arguments, OPTION_JSON)};
    struct recording_source source = {operand_recording(arguments), .listener = &terminal_listener};
    TRY(read_machine(arguments, &options.simulation.machine));
    TRY(read_tables(arguments, &options.simulation));
    TRY(read_window(arguments, &source.filter));
    TRY(option_number(arguments, OPTION_THREAD, &source.filter.thread));
    for (size_t i = 0; i < COUNT_OF(stored_options); i++)
        TRY(option_only_if(arguments, stored_options[i], !arguments->command, "a recording"));
    if (arguments->command)
        return run_live(arguments, &options, status);
    for (size_t i = 0; i < COUNT_OF(live_options); i++)
        TRY(option_only_if(arguments, live_options[i], false, "a command after --"));
    *status = EXIT_DONE;
    return simulate_recording(&source, &options);
}

const struct command simulate_command = {
    .name = "simulate",
    .summary = "find cache and TLB misses, their causes, and false sharing",
    .usage = "graft simulate [REC]\n"
             "       graft simulate -- COMMAND...",
    .description =
        "Prints the misses of each level, and the functions and source lines that have the most. Given a COMMAND,\n"
        "it simulates while that runs, and keeps no trace. Sizes may end in K, M or G.\n"
        "Code without debug information is listed by instruction, in the place of source lines.",
    .example = "graft record memory -- gzip -k big.tar && graft simulate --l1d 48K,12,64 --l2 1M,8,64",
    .options = {{OPTION_BY_SUBJECT, "also add up the misses by data, caller or instruction; may be repeated"},
                {OPTION_DEPTH, "with --by caller: cut chains to N functions (default 5, and no cut with --json)"},
                {OPTION_SHARING, "list the cache lines that threads contend for, and tell false sharing from true"},
                {OPTION_L1I, "each core's cache for instructions (default 32K,8,64)"},
                {OPTION_L1D, "each core's cache for data (default 32K,8,64)"},
                {OPTION_L2, "give each core a second level"},
                {OPTION_LL, "the last level, which is shared (default 8M,16,64)"},
                {OPTION_ITLB, "each core's TLB for instructions (default 32,32)"},
                {OPTION_DTLB, "each core's TLB for data (default 32,32)"},
                {OPTION_STLB, "the TLB behind those two (default 1024,4)"},
                {OPTION_PAGE_SIZE, "for the TLBs (default 4K)"},
                {OPTION_CORES, "threads take them in turn (default 4)"},
                {OPTION_POLICY, "lru (the default), fifo or lfu"},
                {OPTION_PREFETCH, "none (the default), or nextline: after a miss of data"},
                {OPTION_WARM_UP, "count nothing for the first N instructions"},
                {OPTION_PHYSICAL, "let the caches see physical addresses"},
                {OPTION_THREAD, "take only this thread of the recording"},
                {OPTION_FROM, "start this long after the recording did, as in 1.5s"},
                {OPTION_UNTIL, "stop this long after the recording started"},
                {OPTION_IN, "with a command: trace just this file; may be repeated"},
                {OPTION_WITHIN, "with a command: take only the calls of matching functions"},
                {OPTION_START_AFTER, "with a command: leave out each process's first N instructions"},
                {OPTION_STOP_AFTER, "with a command: take only N instructions of each process"},
                {OPTION_LIMIT, "show N rows of each table; 0 shows all (default 10, and all with --json)"},
                {OPTION_JSON, "print JSON; COMMAND's output goes to standard error"}},
    .max_operands = 1,
    .takes_command = true,
    .run = run,
};
