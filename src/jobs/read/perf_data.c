#include "jobs/read/perf_data.h"

#include "base/files/file.h"
#include "process/sample/stacks.h"
#include "recording/perf/perf_file.h"
#include "symbolize/source.h"

#include <sys/stat.h>

enum {
    MAX_RUN_SIZE = 1 << 16,
    USUAL_INSTRUCTION_SIZE = 4,
    /* Nanoseconds for an instruction in a branch stack. Only the ratio to other profiles is at stake. */
    INSTRUCTION_WEIGHT = 1000,
};

struct perf_job {
    struct stack_collector collector;
    struct raw_profile *evidence; /* NULL if branch stacks are not wanted */
    struct build_id id;
    VECTOR(bool) is_wanted;   /* by the collector's files */
    struct map lone_branches; /* those that end no known run, by raw_profile_key */
    uint64_t lone_count;
    uint64_t run_count;
    bool has_rewritten_runs;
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

/* In a rewritten file, branches are not the original's. What ran is known; the rest follows as from samples. */
static void add_rewritten_run(struct raw_profile *evidence, struct place start, uint64_t end, struct place target)
{
    for (struct place place = start; place.address <= end; place.address += USUAL_INSTRUCTION_SIZE)
        raw_profile_add_samples(evidence, original_address(place), 1, INSTRUCTION_WEIGHT);
    ++*map_at(&evidence->callees,
              raw_profile_key(evidence, original_address((struct place){start.file, end}), original_address(target)));
}

static uint64_t address_unless_rewritten(struct place place)
{
    return place.file && !place.file->origins.count ? place.address : 0;
}

/* A branch counts with the run that it ends, which starts where the branch before it went. */
static void add_branch(struct perf_job *job, struct place start, struct place end, struct place target)
{
    struct raw_profile *evidence = job->evidence;
    bool is_run = start.file && start.file == end.file && in_range(end.address, start.address, MAX_RUN_SIZE);
    uint64_t branch = raw_profile_key(evidence, address_unless_rewritten(end), address_unless_rewritten(target));
    if (is_run && start.file->origins.count) {
        add_rewritten_run(evidence, start, end.address, target);
        job->has_rewritten_runs = true;
    } else if (is_run) {
        ++*map_at(&evidence->runs, raw_profile_key(evidence, start.address, end.address));
        ++*map_at(&evidence->branches, branch);
        job->run_count++;
    } else if (branch) {
        ++*map_at(&job->lone_branches, branch);
        job->lone_count += end.file != NULL;
    }
}

/* The latest branch is first. */
static void add_branch_stack(struct perf_job *job, const struct perf_sample *sample)
{
    struct cursor entries = cursor_over(sample->branches);
    struct perf_branch_entry entry;
    cursor_read(&entries, &entry, sizeof entry);
    for (struct place target = locate(job, sample->process, entry.to); !entries.failed;) {
        struct place end = locate(job, sample->process, entry.from);
        struct place start =
            cursor_read(&entries, &entry, sizeof entry) ? locate(job, sample->process, entry.to) : (struct place){0};
        add_branch(job, start, end, target);
        target = start;
    }
}

/* Stacks of one or two entries hold too few runs. What fell through then has to follow from the branches alone. */
static void make_up_for_short_stacks(struct perf_job *job)
{
    if (job->lone_count < job->run_count)
        return;
    map_deinit(&job->evidence->runs);
    map_for_each (slot, &job->lone_branches)
        *map_at(&job->evidence->branches, slot->key_plus_one - 1) += slot->value;
}

/* A stack of only some kinds, such as calls, tells nothing of what lies between its entries. */
static bool lists_every_branch(const struct perf_event_attr *attributes)
{
    const uint64_t kinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |
                           PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_IND_JUMP |
                           PERF_SAMPLE_BRANCH_CALL | PERF_SAMPLE_BRANCH_ABORT_TX;
    return (attributes->branch_sample_type & PERF_SAMPLE_BRANCH_ANY) || !(attributes->branch_sample_type & kinds);
}

static void take_sample(void *context, const struct perf_event_attr *attributes, const struct perf_sample *sample)
{
    struct perf_job *job = context;
    struct stack_collector *collector = &job->collector;
    collect_files(collector);
    collector->samples.period = perf_sampling_period(attributes);
    collect_perf_sample(collector, attributes, sample);
    if (!job->evidence || !sample->branches.size || !lists_every_branch(attributes))
        return;
    while (job->is_wanted.count < collector->files.count) {
        const struct image *image = &collector->files.items[job->is_wanted.count].image;
        struct build_id id = image->path ? image_original_id(image) : (struct build_id){0};
        vector_push(&job->is_wanted, build_ids_equal(&id, &job->id));
    }
    add_branch_stack(job, sample);
}

static struct error *run(struct perf_job *job, const char *path, const text_vector *spare_files,
                         struct sample_set *samples)
{
    struct stack_collector *collector = &job->collector;
    struct span file;
    struct stat status;
    TRY(file_map_finished(path, &file));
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

struct error *read_perf_raw_profile(const char *path, const text_vector *spare_files, struct raw_profile *evidence,
                                    struct sample_set *samples)
{
    struct perf_job job = {.evidence = evidence, .id = image_build_id(evidence->image)};
    struct error *error = run(&job, path, spare_files, samples);
    make_up_for_short_stacks(&job);
    if (evidence->branches.count || job.has_rewritten_runs)
        samples->nodes.count = 0;
    map_deinit(&job.lone_branches);
    return error;
}

struct error *read_samples(const char *path, sample_set_vector *sets)
{
    if (!is_perf_file(path))
        return sample_sets_read(path, sets);
    vector_push(sets, (struct sample_set){0});
    return run(&(struct perf_job){0}, path, NULL, vector_last(sets));
}

bool samples_mix_units(const sample_set_vector *sets)
{
    bool has_timed = false;
    bool has_untimed = false;
    vector_for_each (set, sets) {
        has_timed |= set->period != 0;
        has_untimed |= !set->period && set->nodes.count;
    }
    return has_timed && has_untimed;
}

struct error *source_kind_of(const char *path, enum recording_kind *kind)
{
    struct stat status;
    *kind = RECORDING_SAMPLES;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return error_create("%s: is a pipe; save what it carries to a file, and name that", path);
    return is_perf_file(path) ? NULL : recording_kind_of(path, kind);
}
