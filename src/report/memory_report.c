/* Builds the report of a `memory` recording. The replay only counts how often each step ran, and tracks reuse
 * distances. Functions, opcodes and the code's footprint are worked out afterwards, from the steps' counts. */
#include "report/memory_report.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "binary/x86/accesses.h"
#include "recording/memory/excerpt.h"
#include "report/attribution.h"
#include "report/json.h"
#include "report/names.h"
#include "report/sharing_report.h"
#include "report/simulate/machine.h"
#include "report/simulate/reuse.h"
#include "report/table.h"

#include <inttypes.h>

enum {
    LINE_BYTES = 64,
    LINES_IN_PAGE = PAGE_BYTES / LINE_BYTES,
};

struct opcode_count {
    uint64_t rank; /* the sort key: the count's complement, so that the highest count sorts first */
    const char *name;
};

/* How many distinct cache lines and pages were touched. */
struct footprint {
    uint64_t lines;
    uint64_t pages;
};

struct memory_report {
    const struct memory_recording *recording;
    uint64_t totals[RECORD_TYPES]; /* how many records there were of each type */
    uint64_t unavailable_pages;
    uint64_t *step_counts;          /* by the recording's step */
    struct map thread_instructions; /* by the thread's number */
    struct reuse_stack reuse;       /* of data */
    struct footprint code;
    struct footprint data;
    struct figure_table functions; /* its figures are indexed by enum step_type */
    VECTOR(struct opcode_count) opcodes;
    struct sharing_tracker *sharing; /* for the note on false sharing, or NULL */
};

static const char *const figure_names[MAX_FIGURES] = {"instructions", "loads", "stores"};

static bool take_batch(void *context, const struct trace_batch *batch)
{
    struct memory_report *report = context;
    const uint64_t space = address_space_of(batch->thread);
    const uint64_t fetches_before = report->totals[ACCESS_FETCH];
    for (const struct trace_record *record = batch->records; record < batch->records + batch->count; record++) {
        report->totals[record->type]++;
        if (record->type <= ACCESS_STORE)
            report->step_counts[record->step]++;
        if (record->type != ACCESS_LOAD && record->type != ACCESS_STORE)
            continue;
        uint64_t address = record->address ^ space;
        for (uint64_t line = address / LINE_BYTES; line <= (address + record->size - 1) / LINE_BYTES; line++)
            reuse_add(&report->reuse, line);
    }
    if (report->sharing)
        sharing_tracker_take(report->sharing, batch);
    vector_for_each (physical, &batch->physicals)
        report->unavailable_pages += *physical == PAGE_UNAVAILABLE;
    *map_at(&report->thread_instructions, batch->thread->number) += report->totals[ACCESS_FETCH] - fetches_before;
    return true;
}

static void add_footprint(const struct map *lines, struct footprint *footprint)
{
    struct map pages = {0};
    map_for_each (bucket, lines)
        map_at(&pages, (bucket->key_plus_one - 1) / LINES_IN_PAGE);
    footprint->lines += lines->count;
    footprint->pages += pages.count;
    map_deinit(&pages);
}

static void add_module(struct memory_report *report, const struct memory_module *module, struct map *opcodes)
{
    struct map lines = {0};
    for (uint32_t i = 0; i < module->code.step_count; i++) {
        uint64_t count = report->step_counts[module->first_step + i];
        if (!count)
            continue;
        const struct trace_step *step = &module->code.steps[i];
        struct step_place place = place_of_step(report->recording, module->first_step + i);
        figures_of_function(&report->functions, place)[step->type] += count;
        if (step->type != ACCESS_FETCH)
            continue;
        *map_at(opcodes, (uintptr_t)x86_mnemonic(module->code.code, place.address)) += count;
        map_at(&lines, place.address / LINE_BYTES);
        map_at(&lines, (place.address + step->size - 1) / LINE_BYTES);
    }
    add_footprint(&lines, &report->code);
    map_deinit(&lines);
}

static void add_up(struct memory_report *report)
{
    struct map opcodes = {0};
    vector_for_each (module, &report->recording->modules)
        add_module(report, *module, &opcodes);
    figure_table_sort(&report->functions, 1);
    add_footprint(&report->reuse.places, &report->data);
    map_for_each (bucket, &opcodes)
        vector_push(&report->opcodes,
                    (struct opcode_count){bucket->key_plus_one, (const char *)(bucket->key_plus_one - 1)});
    vector_sort_by_key(&report->opcodes); /* so that ties come out the same each time */
    vector_for_each (opcode, &report->opcodes)
        opcode->rank = ~*map_at(&opcodes, (uintptr_t)opcode->name);
    vector_sort_by_key(&report->opcodes);
    map_deinit(&opcodes);
}

static size_t used_buckets(const struct reuse_stack *reuse)
{
    size_t count = REUSE_BUCKETS;
    while (count && !reuse->counts[count - 1])
        count--;
    return count;
}

static void print_reuse(const struct reuse_stack *reuse)
{
    uint64_t total = reuse->nodes.count;
    uint64_t below = 0;
    for (size_t bucket = 0; bucket < REUSE_BUCKETS; bucket++)
        total += reuse->counts[bucket];
    printf("\n%22s %14s %8s %11s\n", "reuse distance, lines", "uses of data", "share", "cumulative");
    for (size_t bucket = 0; bucket < used_buckets(reuse); bucket++)
        printf("%9s %12" PRIu64 " %14" PRIu64 " %7.2f%% %10.2f%%\n", "below", UINT64_C(1) << bucket,
               reuse->counts[bucket], percent(reuse->counts[bucket], total),
               percent(below += reuse->counts[bucket], total));
    printf("%22s %14zu %7.2f%%\n", "first use", reuse->nodes.count, percent(reuse->nodes.count, total));
}

static void print_threads(struct memory_report *report, size_t limit)
{
    printf("\n%14s %8s %8s  %s\n", "instructions", "process", "thread", "name");
    for (size_t i = 0; i < min_u64(limit, report->recording->threads.count); i++) {
        const struct memory_thread *thread = &report->recording->threads.items[i];
        char *name = printable(thread->owner.name);
        printf("%14" PRIu64 " %8" PRIu32 " %8" PRIu32 "  %s\n", *map_at(&report->thread_instructions, thread->number),
               thread->process->header.process, thread->owner.thread, name);
        free(name);
    }
    print_limit_note(limit, report->recording->threads.count);
}

static void print_opcodes(const struct memory_report *report, size_t limit)
{
    printf("\n%7s %14s  %s\n", "share", "instructions", "opcode");
    for (size_t i = 0; i < min_u64(limit, report->opcodes.count); i++) {
        const struct opcode_count *opcode = &report->opcodes.items[i];
        printf("%6.2f%% %14" PRIu64 "  %s\n", percent(~opcode->rank, report->totals[ACCESS_FETCH]), ~opcode->rank,
               opcode->name);
    }
    print_limit_note(limit, report->opcodes.count);
}

static void print_totals(const struct memory_report *report)
{
    const uint64_t *totals = report->totals;
    size_t threads = report->recording->threads.count;
    printf("%" PRIu64 " instructions, %" PRIu64 " loads, %" PRIu64 " stores and %" PRIu64
           " prefetches in %zu thread%s\n",
           totals[ACCESS_FETCH], totals[ACCESS_LOAD], totals[ACCESS_STORE], totals[ACCESS_PREFETCH], threads,
           plural(threads));
    printf("Footprint: code %" PRIu64 " KiB on %" PRIu64 " pages, data %" PRIu64 " KiB on %" PRIu64 " pages\n",
           align_up(report->code.lines * LINE_BYTES, 1024) / 1024, report->code.pages,
           align_up(report->data.lines * LINE_BYTES, 1024) / 1024, report->data.pages);
    printf("Gaps: %" PRIu64 " in the code, and %" PRIu64 " instructions with accesses that are not known\n",
           totals[RECORD_GAP], totals[ACCESS_UNKNOWN]);
    if (totals[RECORD_PAGE])
        printf("Physical addresses: %" PRIu64 " markers, %" PRIu64 " of them unavailable\n", totals[RECORD_PAGE],
               report->unavailable_pages);
    if (report->recording->lost)
        printf("%" PRIu64 " lost: runs of instructions that found no room, and processes that could not record\n",
               report->recording->lost);
}

static void print_text(struct memory_report *report, size_t limit)
{
    print_totals(report);
    if (report->sharing)
        print_false_sharing_note(report->sharing, LINE_BYTES,
                                 report->totals[ACCESS_LOAD] + report->totals[ACCESS_STORE]);
    figure_table_print(&report->functions, figure_names, limit);
    print_threads(report, limit);
    print_reuse(&report->reuse);
    print_opcodes(report, limit);
}

static json_t *footprint_json(struct footprint footprint)
{
    return json_pack("{so so so}", "bytes", json_count(footprint.lines * LINE_BYTES), "lines",
                     json_count(footprint.lines), "pages", json_count(footprint.pages));
}

static void add_lists(struct memory_report *report, json_t *object)
{
    json_t *threads = json_array();
    json_t *reuse = json_array();
    json_t *opcodes = json_object();
    vector_for_each (thread, &report->recording->threads)
        json_array_append_new(
            threads, json_pack("{so so so so}", "process", json_count(thread->process->header.process), "thread",
                               json_count(thread->owner.thread), "name", json_text(thread->owner.name), "instructions",
                               json_count(*map_at(&report->thread_instructions, thread->number))));
    for (size_t bucket = 0; bucket < used_buckets(&report->reuse); bucket++)
        json_array_append_new(reuse, json_pack("{so so}", "below", json_count(UINT64_C(1) << bucket), "uses",
                                               json_count(report->reuse.counts[bucket])));
    vector_for_each (opcode, &report->opcodes)
        json_object_set_new(opcodes, opcode->name, json_count(~opcode->rank));
    json_object_update_new(object,
                           json_pack("{so so so}", "threads", threads, "reuse_distances", reuse, "opcodes", opcodes));
}

static json_t *report_json(struct memory_report *report, size_t limit)
{
    static const char *const keys[RECORD_TYPES] = {"instructions", "loads", "stores",  "prefetches",
                                                   "access_gaps",  "gaps",  "signals", [RECORD_PAGE] = "pages"};
    json_t *object = json_pack("{ss so}", "kind", "memory", "lost", json_count(report->recording->lost));
    for (size_t type = 0; type < RECORD_TYPES; type++)
        if (keys[type])
            json_object_set_new(object, keys[type], json_count(report->totals[type]));
    json_object_update_new(object, json_pack("{so s{so so} so}", "unavailable_pages",
                                             json_count(report->unavailable_pages), "footprint", "code",
                                             footprint_json(report->code), "data", footprint_json(report->data),
                                             "functions", figure_table_json(&report->functions, figure_names, limit)));
    add_lists(report, object);
    return object;
}

/* The report needs report_deinit even after a failure. */
static struct error *report_init(struct memory_recording *recording, bool as_json, struct memory_report *report)
{
    *report = (struct memory_report){recording, .step_counts = allocate(recording->step_count, sizeof(uint64_t))};
    report->sharing = as_json ? NULL : sharing_tracker_create_rough(recording);
    TRY(replay_excerpt(recording, NULL, (struct trace_sink){report, take_batch}, NULL));
    add_up(report);
    return NULL;
}

static void report_deinit(struct memory_report *report)
{
    free(report->step_counts);
    map_deinit(&report->thread_instructions);
    reuse_deinit(&report->reuse);
    figure_table_deinit(&report->functions);
    vector_deinit(&report->opcodes);
    sharing_tracker_destroy(report->sharing);
}

struct error *print_memory_report(struct memory_recording *recording, size_t limit, bool as_json)
{
    struct memory_report report;
    struct error *error = report_init(recording, as_json, &report);
    if (!error && as_json)
        json_print(report_json(&report, limit));
    else if (!error)
        print_text(&report, limit);
    report_deinit(&report);
    return error;
}

struct error *memory_report_json(struct memory_recording *recording, size_t limit, json_t **json)
{
    struct memory_report report;
    struct error *error = report_init(recording, true, &report);
    *json = error ? NULL : report_json(&report, limit);
    report_deinit(&report);
    return error;
}
