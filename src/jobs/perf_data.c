#include "jobs/perf_data.h"

#include "base/file.h"
#include "launch/stacks.h"
#include "recording/perf_file.h"
#include "symbolize/source.h"

#include <sys/stat.h>

enum {
    MAX_RUN_SIZE = 1 << 16,
    USUAL_INSTRUCTION_SIZE = 4,
    /* The nanoseconds that an instruction in a branch stack is taken for. Only the ratio to other profiles is at stake.
     */
    INSTRUCTION_WEIGHT = 1000,
};

struct perf_job {
    struct stack_collector collector;
    struct evidence *evidence; /* NULL if branch stacks are not wanted */
    struct build_id id;
    VECTOR(bool) is_wanted; /* by the collector's files */
    bool has_branches;
};

/* Zeroed unless the address is in the evidence's file, or in Graft's rewrite of that. */
struct place {
    const struct code_file *file;
    uint64_t address;
};

static struct place locate(struct perf_job *job, uint32_t process, uint64_t address)
{
    uint64_t bias;
    const struct code_file *file = collected_file_at(&job->collector, process, address, &bias);
    return file && job->is_wanted.items[file - job->collector.files.items] ? (struct place){file, address - bias}
                                                                           : (struct place){0};
}

static uint64_t original_address(struct place place)
{
    uint64_t original = place.file ? origin_of(&place.file->origins, place.address) : 0;
    return original ? original : place.address;
}

/* In a rewritten file, branches are not the original's. What ran is still known, and the rest follows as from samples.
 */
static void add_rewritten_run(struct evidence *evidence, struct place start, uint64_t end, struct place target)
{
    for (struct place place = start; place.address <= end; place.address += USUAL_INSTRUCTION_SIZE)
        evidence_add_samples(evidence, original_address(place), 1, INSTRUCTION_WEIGHT);
    ++*map_at(&evidence->callees,
              evidence_key(evidence, original_address((struct place){start.file, end}), original_address(target)));
}

/* A branch counts with the run that it ends, so the oldest is left out. */
static void add_branch_stack(struct perf_job *job, const struct perf_sample *sample)
{
    struct evidence *evidence = job->evidence;
    struct cursor entries = cursor_over(sample->branches);
    struct perf_branch_entry later;
    cursor_read(&entries, &later, sizeof later);
    for (struct perf_branch_entry earlier; cursor_read(&entries, &earlier, sizeof earlier); later = earlier) {
        struct place start = locate(job, sample->process, earlier.to);
        struct place end = locate(job, sample->process, later.from);
        struct place target = locate(job, sample->process, later.to);
        bool is_run = start.file && start.file == end.file && in_range(end.address, start.address, MAX_RUN_SIZE);
        if (is_run && start.file->origins.count) {
            add_rewritten_run(evidence, start, end.address, target);
        } else if (is_run) {
            ++*map_at(&evidence->runs, evidence_key(evidence, start.address, end.address));
            ++*map_at(&evidence->branches, evidence_key(evidence, end.address, target.address));
        }
    }
}

static void take_sample(void *context, const struct perf_event_attr *attributes, const struct perf_sample *sample)
{
    struct perf_job *job = context;
    struct stack_collector *collector = &job->collector;
    collect_files(collector);
    collector->samples.period = perf_sampling_period(attributes);
    collect_perf_sample(collector, attributes, sample);
    if (!job->evidence || !sample->branches.size || !(attributes->branch_sample_type & PERF_SAMPLE_BRANCH_ANY))
        return;
    while (job->is_wanted.count < collector->files.count) {
        const struct image *image = &collector->files.items[job->is_wanted.count].image;
        struct build_id id = image->path ? image_original_id(image) : (struct build_id){0};
        vector_push(&job->is_wanted, build_ids_equal(&id, &job->id));
    }
    add_branch_stack(job, sample);
    job->has_branches = true;
}

static struct error *run(struct perf_job *job, const char *path, const text_vector *spare_files,
                         struct sample_set *samples)
{
    struct stack_collector *collector = &job->collector;
    struct span file;
    struct stat status;
    TRY(file_map(path, &file));
    stack_collector_init(collector);
    collector->is_live = false;
    collector->spare_files = spare_files;
    collector->recorded_at = stat(path, &status) == 0 ? status.st_mtime : 0;
    struct error *error = perf_file_read(file, &(struct perf_visitor){&collector->processes, job, take_sample});
    if (!error && !job->evidence)
        collect_functions(collector);
    *samples = collector->samples;
    collector->samples = (struct sample_set){0};
    stack_collector_deinit(collector);
    vector_deinit(&job->is_wanted);
    file_unmap(file);
    return error_about(path, error);
}

struct error *read_perf_evidence(const char *path, const text_vector *spare_files, struct evidence *evidence,
                                 struct sample_set *samples)
{
    struct perf_job job = {.evidence = evidence, .id = image_build_id(evidence->image)};
    TRY(run(&job, path, spare_files, samples));
    if (job.has_branches)
        samples->nodes.count = 0;
    return NULL;
}

struct error *read_samples(const char *path, sample_set_vector *sets)
{
    if (!is_perf_file(path))
        return sample_sets_read(path, sets);
    vector_push(sets, (struct sample_set){0});
    return run(&(struct perf_job){0}, path, NULL, vector_last(sets));
}

struct error *source_kind_of(const char *path, enum recording_kind *kind)
{
    *kind = RECORDING_SAMPLES;
    return is_perf_file(path) ? NULL : recording_kind_of(path, kind);
}
