/* Fuzzes the reader of `samples` recordings, through to the totals, the exports and the timeline. The input is what
 * follows the common header of a .samples file. */
#include "recording/samples/samples.h"
#include "base/numbers.h"
#include "fuzz.h"
#include "recording/folder.h"
#include "report/export/tree_exports.h"
#include "report/sample_trace.h"
#include "report/sample_tree.h"

#include <string.h>

enum {
    HEADER_SIZE = sizeof(struct file_header) + 2 * sizeof(uint64_t)
};

static void check_tree(struct sample_set *set)
{
    struct call_tree tree = {.kind = RECORDING_SAMPLES, .period = 1000};
    vector_for_each (file, &set->files) { /* so that no installed file is opened */
        file->path[0] = '\0';
        file->id.size = (uint8_t)min_u64(file->id.size, 1);
    }
    call_tree_add_samples(&tree, set, NULL);
    call_tree_group(&tree, GROUP_BY_PROCESS);
    function_total_vector totals = call_tree_totals(&tree, NO_INDEX);
    uint64_t sum = 0;
    vector_for_each (row, &totals) {
        require(row->self <= row->total && row->total <= tree.total, "a part is no more than its whole");
        sum += row->self;
    }
    require(sum == tree.total, "each sample is in one function");
    FILE *output = fopen("/dev/null", "w");
    export_pprof(&tree, output);
    export_folded(&tree, output);
    fclose(output);
    vector_deinit(&totals);
    call_tree_deinit(&tree);
}

static void check_steps(const struct call_trace *trace, size_t thread)
{
    struct timeline_step step;
    uint64_t time = 0;
    uint32_t depth = 0;
    void *reader;
    require(succeeds(trace->source->open(trace, thread, 0, &reader)), "a thread opens");
    for (; trace->source->next(reader, &step); time = step.time) {
        require(step.time >= time, "time does not run backwards");
        require(step.depth == (step_opens(&step) ? depth++ : --depth), "stack frames nest");
    }
    require(succeeds(trace->source->close(reader)) && !depth, "all stack frames are closed");
}

static void check_timeline(struct sample_set *set)
{
    struct call_tree tree = {.kind = RECORDING_SAMPLES};
    struct sample_trace trace;
    sample_set_clip(set, 1500, UINT64_MAX);
    sample_trace_init(&(sample_set_vector){set, 1}, &tree, &(struct filter){0}, &trace);
    for (size_t i = 0; i < trace.trace.threads.count; i++)
        check_steps(&trace.trace, i);
    sample_trace_deinit(&trace);
    call_tree_deinit(&tree);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct file_header header = file_header_create(SAMPLES_FORMAT, HEADER_SIZE);
    header.version = size % 4 ? header.version : 1; /* which ignores all that follows the four tables */
    byte_buffer file = {0};
    struct sample_set set;
    buffer_append(&file, &header, sizeof header);
    buffer_append(&file, bytes, size);
    vector_trim(&file); /* so that a read past the end is seen */
    if (succeeds(sample_set_parse(buffer_span(&file, 0), &set))) {
        check_tree(&set);
        check_timeline(&set);
    }
    sample_set_deinit(&set);
    vector_deinit(&file);
    return 0;
}
