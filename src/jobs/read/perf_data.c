/* Feeds the events of perf.data to the code that collects Graft's own samples, and to the reader of branch stacks. */
#include "jobs/read/perf_data.h"

#include "base/files/file.h"
#include "base/numbers.h"
#include "process/sample/stacks.h"
#include "recording/perf/perf_file.h"
#include "rewrite/profile/branch_stacks.h"
#include "symbolize/source.h"

#include <sys/stat.h>

struct perf_job {
    struct stack_collector collector;
    struct branch_stack_reader *branch_stacks; /* NULL if they are not wanted */
    struct build_id id;                        /* of the file whose branches are wanted */
    VECTOR(bool) is_wanted;                    /* for each of the collector's files: it is that file, or its rewrite */
};

static struct branch_place locate(void *context, uint32_t process, uint64_t address)
{
    struct perf_job *job = context;
    uint64_t bias;
    const struct code_file *file = collected_file_at(&job->collector, process, address, &bias);
    bool is_wanted = file && job->is_wanted.items[file - job->collector.files.items];
    return is_wanted ? (struct branch_place){&file->origins, address - bias} : (struct branch_place){0};
}

static void take_sample(void *context, const struct perf_event_attr *attributes, const struct perf_sample *sample)
{
    struct perf_job *job = context;
    struct stack_collector *collector = &job->collector;
    collect_files(collector);
    collector->samples.period = max_u64(collector->samples.period, perf_sampling_period(attributes));
    if (!collector->samples.nodes.count) {
        collector->samples.has_times = attributes->sample_type & PERF_SAMPLE_TIME;
        collector->started_at = sample->time - min_u64(sample->time, collector->samples.period);
        collector->samples.start = min_u64(collector->started_at, INT64_MAX / 2);
    }
    collect_perf_sample(collector, attributes, sample);
    if (!job->branch_stacks || !sample->branches.size)
        return;
    while (job->is_wanted.count < collector->files.count) {
        const struct image *image = &collector->files.items[job->is_wanted.count].image;
        struct build_id id = image->path ? image_original_id(image) : (struct build_id){0};
        vector_push(&job->is_wanted, build_ids_equal(&id, &job->id));
    }
    branch_stack_reader_add(job->branch_stacks, attributes, sample);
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
    if (!error && !job->branch_stacks)
        collect_functions(collector);
    *samples = collector->samples;
    collector->samples = (struct sample_set){0};
    stack_collector_deinit(collector);
    vector_deinit(&job->is_wanted);
    file_unmap(file);
    return error_about(path, error);
}

struct error *read_perf_raw_profile(const char *path, const text_vector *spare_files, struct raw_profile *raw,
                                    struct sample_set *samples)
{
    struct branch_stack_reader reader;
    struct perf_job job = {.branch_stacks = &reader, .id = image_build_id(raw->image)};
    branch_stack_reader_init(raw, locate, &job, &reader);
    struct error *error = run(&job, path, spare_files, samples);
    if (branch_stack_reader_finish(&reader))
        samples->nodes.count = 0;
    return error;
}

struct error *read_samples_with_spares(const char *path, const text_vector *spare_files, sample_set_vector *sets)
{
    if (!is_perf_file(path))
        return sample_sets_read(path, sets);
    vector_push(sets, (struct sample_set){0});
    return run(&(struct perf_job){0}, path, spare_files, vector_last(sets));
}

struct error *read_samples(const char *path, sample_set_vector *sets)
{
    return read_samples_with_spares(path, NULL, sets);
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
