/* Prints the records of a `memory` recording, with each instruction disassembled from the module's description. */
#include "report/memory_view.h"

#include "base/files/procfs.h"
#include "binary/x86/format.h"
#include "recording/memory/excerpt.h"
#include "recording/memory/replay.h"
#include "report/attribution.h"
#include "report/json.h"
#include "report/names.h"

#include <inttypes.h>

struct viewer {
    const struct memory_recording *recording;
    const struct view_options *options;
    uint64_t skip;           /* how many records are still to be skipped */
    uint64_t number;         /* of the next record that is printed */
    uint64_t left;           /* how many more may be printed */
    struct step_place named; /* a place in the last function that was shown */
    char *name;              /* that function's */
};

static const char *const words[RECORD_TYPES] = {[ACCESS_FETCH] = "fetch",          [ACCESS_LOAD] = "load",
                                                [ACCESS_STORE] = "store",          [ACCESS_PREFETCH] = "prefetch",
                                                [ACCESS_UNKNOWN] = "gap accesses", [RECORD_GAP] = "gap code",
                                                [RECORD_SIGNAL] = "signal",        [RECORD_TIME] = "time",
                                                [RECORD_PAGE] = "physical"};

/* Finds the place of a record's instruction, and makes `name` that of its function. */
static struct step_place name_place(struct viewer *viewer, const struct trace_record *record)
{
    struct step_place place = place_of_step(viewer->recording, record->step);
    if (place.code != viewer->named.code || place.function != viewer->named.function) {
        char *name = readable_name(place.name, place.function);
        free(viewer->name);
        viewer->name = printable(name);
        viewer->named = place;
        free(name);
    }
    return place;
}

static void print_instruction(struct viewer *viewer, const struct trace_record *record)
{
    struct step_place place = name_place(viewer, record);
    bool is_before = place.address < place.function; /* a cold fragment may lie before its function */
    printf("  %s%c0x%" PRIx64 "  %s", viewer->name, is_before ? '-' : '+',
           is_before ? place.function - place.address : place.address - place.function,
           x86_format(place.code->code, place.address, record->address).letters);
}

static void print_record(struct viewer *viewer, const struct trace_batch *batch, const struct trace_record *record)
{
    uint64_t time = record->address - viewer->recording->start_time;
    printf("%10" PRIu64 " %7" PRIu32 "  %s", viewer->number++, batch->thread->owner.thread, words[record->type]);
    if (record->type <= ACCESS_PREFETCH)
        printf(" 0x%" PRIx64 " %" PRIu16, record->address, record->size);
    if (record->type == ACCESS_FETCH)
        print_instruction(viewer, record);
    if (record->type == RECORD_TIME)
        printf(" %" PRIu64 ".%09" PRIu64 " cpu %" PRIu32, time / NANOSECONDS, time % NANOSECONDS, record->step);
    if (record->type == RECORD_PAGE && batch->physicals.items[record->step] == PAGE_UNAVAILABLE)
        printf(" 0x%" PRIx64 " unavailable", record->address);
    else if (record->type == RECORD_PAGE)
        printf(" 0x%" PRIx64 " 0x%" PRIx64, record->address, batch->physicals.items[record->step]);
    putchar('\n');
}

static json_t *operands_json(struct viewer *viewer, const struct trace_batch *batch, const struct trace_record *record)
{
    if (record->type == RECORD_TIME)
        return json_pack("{so so}", "time_ns", json_count(record->address - viewer->recording->start_time), "cpu",
                         json_count(record->step));
    if (record->type == RECORD_PAGE) {
        uint64_t physical = batch->physicals.items[record->step];
        return json_pack("{so so}", "address", json_address(record->address), "physical",
                         physical == PAGE_UNAVAILABLE ? json_null() : json_address(physical));
    }
    if (record->type > ACCESS_PREFETCH)
        return json_object();
    json_t *object = json_pack("{so so}", "address", json_address(record->address), "size", json_count(record->size));
    if (record->type == ACCESS_FETCH) {
        struct step_place place = name_place(viewer, record);
        json_object_set_new(object, "name", json_text(viewer->name));
        json_object_set_new(object, "instruction",
                            json_text(x86_format(place.code->code, place.address, record->address).letters));
    }
    return object;
}

static void print_json(struct viewer *viewer, const struct trace_batch *batch, const struct trace_record *record)
{
    json_t *object = json_pack("{so so ss}", "number", json_count(viewer->number), "thread",
                               json_count(batch->thread->owner.thread), "type", words[record->type]);
    json_object_update_new(object, operands_json(viewer, batch, record));
    json_print_element(object, viewer->number++ == viewer->options->skip);
}

static bool print_batch(void *context, const struct trace_batch *batch)
{
    struct viewer *viewer = context;
    size_t next = viewer->skip < batch->count ? viewer->skip : batch->count;
    viewer->skip -= next;
    for (; next < batch->count && viewer->left; viewer->left--)
        (viewer->options->as_json ? print_json : print_record)(viewer, batch, &batch->records[next++]);
    return viewer->left && !ferror(stdout);
}

struct error *print_memory_records(struct memory_recording *recording, const struct view_options *options)
{
    struct viewer viewer = {recording, options, options->skip, options->skip, options->limit};
    if (options->as_json)
        json_begin_list(json_pack("{ss so}", "kind", "memory", "lost", json_count(recording->lost)), "records");
    const struct trace_sink sink = {&viewer, print_batch};
    struct error *error = excerpt_is_set(&recording->excerpt) ? replay_excerpt(recording, NULL, sink, NULL)
                                                              : trace_replay_from(recording, &viewer.skip, sink);
    if (!error && options->as_json)
        json_end_list();
    free(viewer.name);
    return error;
}
