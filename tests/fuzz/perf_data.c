/* Fuzzes the reader of perf.data. Each sample of the input is looked up in its process's mappings. */
#include "fuzz.h"
#include "recording/perf/perf_file.h"

static void take_sample(void *processes, const struct perf_event_attr *attributes, const struct perf_sample *sample)
{
    const struct mapping *mapping = mapping_at(process_mappings(processes, sample->process), sample->address);
    require(!mapping || (mapping->start <= sample->address && sample->address < mapping->end), "a mapping is right");
    require(sample->branches.size % sizeof(struct perf_branch_entry) == 0, "branches are whole");
    require(sample->call_chain.size % sizeof(uint64_t) == 0, "a call chain, deferred or not, is whole");
    perf_sampling_period(attributes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct process_table processes = {0};
    succeeds(perf_file_read((struct span){bytes, size}, &(struct perf_visitor){&processes, &processes, take_sample}));
    process_table_deinit(&processes);
    return 0;
}
