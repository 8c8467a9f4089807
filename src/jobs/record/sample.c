/* Records samples of a command that Graft starts, or of a running process. */
#include "jobs/record/record.h"
#include "process/launch/loaded_files.h"
#include "process/sample/sampler.h"
#include "recording/folder.h"

struct sampling {
    const struct record_options *options;
    struct sampler sampler;
};

static struct error *start(struct sampling *sampling, pid_t process, bool awaits_exec)
{
    const struct record_options *options = sampling->options;
    TRY(sampler_start(&sampling->sampler, process, awaits_exec));
    return recording_start(options->output, RECORDING_SAMPLES, options->append);
}

static struct error *start_child(void *sampling, pid_t child)
{
    return start(sampling, child, true);
}

static void run_sampler(void *sampling, struct watch *watch)
{
    sampler_run(&((struct sampling *)sampling)->sampler, watch);
}

static struct error *save(struct sampling *sampling)
{
    const struct record_options *options = sampling->options;
    struct stack_collector *stacks = &sampling->sampler.stacks;
    collect_functions(stacks);
    if (!stacks->samples.nodes.count)
        options->instrument.listener->warn("%s: holds no samples, since the program hardly ran; let it work longer, or "
                                           "raise --frequency",
                                           options->output);
    if (sampling->sampler.wall.was_forbidden)
        options->instrument.listener->warn("%s: lacks the stacks of some waits, since reading them needs the right to "
                                           "trace the process; run Graft as root",
                                           options->output);
    return sample_set_write(&stacks->samples, options->output);
}

static struct error *sample_command(struct sampling *sampling, struct outcome *outcome)
{
    char *program = NULL;
    struct error *error = find_program(sampling->options->workload.command[0], &program);
    free(program);
    struct launch launch = launch_for_recording(sampling->options, NULL);
    launch.companion = &(struct companion){sampling, start_child, run_sampler};
    if (!error)
        error = launch_run(&launch, outcome);
    return error ? error : save(sampling);
}

static struct error *sample_process(struct sampling *sampling)
{
    struct watch watch;
    TRY(watch_begin(sampling->options->process, &watch));
    struct error *error = start(sampling, watch.process, false);
    if (!error) {
        watch_set_duration(&watch, sampling->options->workload.duration);
        sampler_run(&sampling->sampler, &watch);
        error = save(sampling);
    }
    watch_finish(&watch);
    return error;
}

struct error *record_samples(const struct record_options *options, struct outcome *outcome)
{
    TRY(recording_check_place(options->output, RECORDING_SAMPLES, options->append));
    struct sampling sampling = {.options = options};
    sampler_init(options->frequency, &sampling.sampler);
    if (options->is_wall)
        sampler_use_wall_clock(&sampling.sampler);
    struct error *error = options->workload.command ? sample_command(&sampling, outcome) : sample_process(&sampling);
    sampler_deinit(&sampling.sampler);
    return error;
}
