/* Samples and trains an application; the header gives the plan. */
#include "jobs/application/runs.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "jobs/files/input.h"
#include "process/launch/loaded_files.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A file is counted within the first run once it has had this much time, and this share of all so far. */
static const uint64_t EARLY_NANOSECONDS = NANOSECONDS / 50;
static const double EARLY_SHARE = 0.05;

/* If the first run has counted this share of each file's time, no second run is needed. */
static const double WELL_COUNTED = 0.8;

/* A second run that takes less than this share of the first one's CPU time has not done the same work. */
static const double LITTLE_WORK = 0.5;

/* Where samples cannot tell which files matter, those up to this size are simply counted. */
static const uint64_t CHEAP_SIZE = 8 << 20;

static const struct training *training_of(const struct runs *runs)
{
    return &runs->files->options->training;
}

static bool is_before(struct timespec time, struct timespec other)
{
    return time.tv_sec != other.tv_sec ? time.tv_sec < other.tv_sec : time.tv_nsec < other.tv_nsec;
}

/* Files get their times from a clock that advances in ticks. This waits for the next one, so that the result is later
 * than the time of any file there is, and no later than that of any file to come. */
static struct timespec next_file_time(void)
{
    struct timespec now;
    struct timespec tick;
    clock_gettime(CLOCK_REALTIME, &now);
    while (clock_gettime(CLOCK_REALTIME_COARSE, &tick) == 0 && !is_before(now, tick) && now.tv_sec - tick.tv_sec < 2)
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS / 1000}, NULL);
    return tick;
}

static bool is_since_start(const struct runs *runs, struct statx_timestamp time)
{
    return !is_before((struct timespec){time.tv_sec, time.tv_nsec}, runs->start);
}

/* A file that the command builds would be stale at once. A new link or mode alone does not make a file new. */
static void leave_if_made_by_command(const struct runs *runs, struct application_file *file)
{
    struct statx status;
    if (file->is_named || file->path[0] != '/')
        return;
    if (statx(AT_FDCWD, file->path, 0, STATX_CTIME | STATX_MTIME | STATX_BTIME, &status) != 0)
        leave_file(file, "is gone: the command deleted it, or has it in a root of its own");
    else if (is_since_start(runs, status.stx_ctime) &&
             (!(status.stx_mask & STATX_BTIME) || is_since_start(runs, status.stx_btime) ||
              is_since_start(runs, status.stx_mtime)))
        leave_file(file, "is created or changed by the command itself");
}

static struct error *add_counting_copy(struct runs *runs, struct application_file *file)
{
    struct image image;
    TRY(open_input(file->path, &image));
    training_of(runs)->listener->note("instrumenting %s", image.path);
    struct error *error = trainer_add_image(&runs->trainer, &image);
    image_close(&image);
    release_free_memory();
    training_of(runs)->listener->progress(NULL, NULL, 0, 0);
    file->has_stand_in = !error;
    return error;
}

static struct error *add_counting_copies(struct runs *runs)
{
    vector_for_each (file, &runs->files->all)
        if (!file->reason && !file->has_stand_in)
            TRY(leave_file_on_error(file, add_counting_copy(runs, file)));
    return NULL;
}

/* Runs in the request server's thread, while a process of the first run waits to load the file. No other thread uses
 * the list of files meanwhile. */
static void count_if_hot(void *context, const char *path)
{
    struct runs *runs = context;
    double share;
    if (time_sampler_peek(&runs->times, path, &share) < EARLY_NANOSECONDS || share < EARLY_SHARE)
        return;
    struct application_file *file = application_file_at(runs->files, path);
    leave_if_made_by_command(runs, file);
    judge_kind(runs->files, file);
    if (!file->reason && !file->has_stand_in)
        error_destroy(leave_file_on_error(file, add_counting_copy(runs, file)));
    if (file->has_stand_in)
        time_sampler_expect_stand_in(&runs->times, path);
}

/* The run decides the shares, whatever earlier profiles have said. */
static void take_shares(struct runs *runs)
{
    runs->has_run = true;
    runs->first = runs->trainer.outcome;
    vector_for_each (file, &runs->files->all) {
        file->share = 0;
        file->was_counted_first = file->has_stand_in;
    }
    vector_for_each (timed, &runs->times.files)
        application_file_at(runs->files, timed->path)->share = timed->share;
}

static void leave_files_of_command(struct runs *runs)
{
    vector_for_each (file, &runs->files->all)
        leave_if_made_by_command(runs, file);
}

static uint64_t counted_instructions(const struct runs *runs, const struct application_file *file)
{
    struct image image;
    struct profile profile = {0};
    struct error *error = open_input(file->path, &image);
    error_destroy(error ? error : trainer_read(&runs->trainer, &image, &profile));
    uint64_t instructions = profile.instructions;
    profile_deinit(&profile);
    image_close(&image);
    return instructions;
}

/* Gives a share to each counted file that no sample has hit. */
static void estimate_missing_shares(struct runs *runs)
{
    double total = 0;
    vector_for_each (file, &runs->files->all) {
        if (file->has_stand_in && file->share == 0)
            file->share = estimate_share(counted_instructions(runs, file), runs->first.cpu_seconds);
        total += file->share;
    }
    vector_for_each (file, &runs->files->all)
        file->share /= total > 1 ? total : 1;
}

/* A very short run is mostly the start of a process, whose time hides that of the program's own work. */
static void mark_busiest_file(struct runs *runs)
{
    struct application_file *busiest = NULL;
    uint64_t most = 0;
    vector_for_each (file, &runs->files->all) {
        uint64_t instructions = file->has_stand_in && !file->reason ? counted_instructions(runs, file) : 0;
        busiest = instructions > most ? file : busiest;
        most = max_u64(most, instructions);
    }
    if (busiest)
        busiest->is_busiest = true;
}

static struct error *train_named_files(struct runs *runs)
{
    const struct training *training = training_of(runs);
    TRY(add_counting_copies(runs));
    if (runs->files->options->tune) {
        TRY(replayed_input_init(runs->trainer.scratch, &runs->input));
        runs->trainer.launch.streams[0] = runs->input.descriptor;
    }
    TRY(prepare_training(runs->files->options));
    training->listener->note("running %s, to train", training->workload.command[0]);
    struct error *failure = time_sampler_run(&runs->times, &runs->trainer, false);
    take_shares(runs);
    if (!time_sampler_has_enough(&runs->times))
        estimate_missing_shares(runs);
    judge_files(runs->files, 0);
    runs->has_counted_all = true;
    return failure;
}

static struct error *sample_first_run(struct runs *runs)
{
    const struct training *training = training_of(runs);
    training->listener->note("running %s, to find where its time goes; it may run twice, since training comes next",
                             training->workload.command[0]);
    TRY(replayed_input_init(runs->trainer.scratch, &runs->input));
    runs->trainer.launch.streams[0] = runs->input.descriptor;
    TRY(prepare_training(runs->files->options));
    runs->start = next_file_time();
    /* A server's second run does the same work, and holding up one of its processes could make the load fail. */
    if (!workload_is_server(&training->workload)) {
        TRY(request_server_start(&runs->trainer.stand_ins, count_if_hot, runs, &runs->server));
        runs->server.asks_again = true;
    }
    runs->trainer.launch.finds_files = true;
    struct error *failure = time_sampler_run(&runs->times, &runs->trainer, true);
    runs->trainer.launch.finds_files = false;
    request_server_stop(&runs->server);
    take_shares(runs);
    leave_files_of_command(runs);
    return failure;
}

static void add_if_cheap(struct application_files *files, const char *name)
{
    struct stat status;
    char *path = realpath(name, NULL);
    if (path && stat(path, &status) == 0 && (uint64_t)status.st_size <= CHEAP_SIZE)
        application_file_at(files, path);
    free(path);
}

/* Adds the command's program and its libraries, for a run that gave too few samples to go by. */
static void add_files_of_program(struct runs *runs)
{
    char *program = NULL;
    struct image image = {0};
    text_vector libraries = {0};
    struct error *error = find_program(training_of(runs)->workload.command[0], &program);
    if (!error)
        error = image_open(program, &image);
    if (!error) {
        add_if_cheap(runs->files, program);
        error = find_libraries(&image, &libraries);
    }
    vector_for_each (library, &libraries)
        add_if_cheap(runs->files, *library);
    error_destroy(error);
    texts_deinit(&libraries);
    image_close(&image);
    free(program);
}

/* The share of the file's time in the first run that went to its counting copy. */
static double counted_early(const struct runs *runs, const struct application_file *file)
{
    const struct timed_file *timed = time_sampler_find(&runs->times, file->path);
    return timed && timed->samples ? (double)timed->stand_in_samples / (double)timed->samples : 0;
}

static bool needs_second_run(const struct runs *runs)
{
    vector_for_each (file, &runs->files->all)
        if (!file->reason && counted_early(runs, file) < WELL_COUNTED)
            return true;
    return false;
}

/* Copies from the first run can be put in force only by the loader. The others are mounted where that is allowed,
 * which also reaches static programs and those that clear their environment. While the loader has copies, the request
 * server must run, since it lets a program in the mirror see its real path. */
static struct error *add_remaining_copies(struct runs *runs)
{
    struct stand_ins *stand_ins = &runs->trainer.stand_ins;
    bool has_early_copies = stand_ins->files.count;
    stand_ins->takes_requests &= !stand_ins->uses_mounts;
    TRY(add_counting_copies(runs));
    stand_ins->takes_requests |= has_early_copies;
    return stand_ins->takes_requests ? request_server_start(stand_ins, count_if_hot, runs, &runs->server) : NULL;
}

/* Says what is lacking if the second run has not repeated the first one's work. */
static void assess_second_run(struct runs *runs, const struct error *failure)
{
    const struct training *training = training_of(runs);
    const struct outcome *second = &runs->trainer.outcome;
    bool did_little =
        time_sampler_has_enough(&runs->times) && second->cpu_seconds < LITTLE_WORK * runs->first.cpu_seconds;
    runs->has_counted_all = !failure && !did_little;
    if (!runs->has_counted_all && !second->was_interrupted)
        training->listener->warn("%s %s the second time, so the profiles come from its first run; for the full gain, "
                                 "give a command that can be repeated (as `make -B` can), or name the files with --in",
                                 training->workload.command[0], failure ? "failed" : "did little work");
}

static struct error *count_second_run(struct runs *runs)
{
    const struct training *training = training_of(runs);
    TRY(replayed_input_rewind(&runs->input));
    TRY(prepare_training(runs->files->options));
    TRY(add_remaining_copies(runs));
    training->listener->note("running %s a second time, to train", training->workload.command[0]);
    runs->trainer.launch.streams[0] = runs->input.descriptor;
    struct error *failure = trainer_run(&runs->trainer);
    request_server_stop(&runs->server);
    assess_second_run(runs, failure);
    error_destroy(failure);
    leave_files_of_command(runs);
    return NULL;
}

static struct error *find_and_train_files(struct runs *runs)
{
    const struct training *training = training_of(runs);
    struct error *failure = sample_first_run(runs);
    bool may_repeat = !failure && !runs->first.was_interrupted;
    bool goes_by_counts = may_repeat && !time_sampler_has_enough(&runs->times);
    if (goes_by_counts) {
        training->listener->warn("%s gave too few samples, so the shares are rough; train on more work if you can",
                                 training->workload.command[0]);
        add_files_of_program(runs);
    }
    judge_files(runs->files, goes_by_counts ? 0 : MIN_SHARE);
    if (!may_repeat || !needs_second_run(runs))
        return failure;
    TRY(count_second_run(runs));
    if (goes_by_counts) {
        estimate_missing_shares(runs);
        mark_busiest_file(runs);
        judge_files(runs->files, MIN_SHARE);
    }
    return NULL;
}

struct error *runs_perform(struct application_files *files, struct runs *runs)
{
    *runs = (struct runs){files};
    TRY(trainer_init(training_of(runs), &runs->trainer));
    return files->named_count ? train_named_files(runs) : find_and_train_files(runs);
}

void runs_deinit(struct runs *runs)
{
    if (!runs->files)
        return;
    request_server_stop(&runs->server);
    replayed_input_deinit(&runs->input);
    time_sampler_deinit(&runs->times);
    trainer_deinit(&runs->trainer);
}

struct error *runs_add_profile(const struct runs *runs, struct application_file *file, const struct program *program,
                               struct profile *profile)
{
    struct error *no_counts = trainer_read(&runs->trainer, program->image, profile);
    const struct timed_file *timed = time_sampler_find(&runs->times, file->path);
    bool has_counts = !no_counts && (runs->has_counted_all || counted_early(runs, file) >= LITTLE_WORK);
    if (has_counts || file->is_named || !timed)
        return no_counts;
    error_destroy(no_counts);
    file->used_samples = true;
    return time_sampler_add_profile(&runs->times, timed, program, profile);
}
