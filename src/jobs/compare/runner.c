/* Keeps a command's standard streams in scratch files, so that input can be replayed and output hashed. */
#include "jobs/compare/runner.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

#define SIDE_VARIABLE "GRAFT_SIDE"
#define NOWHERE "/dev/null"

/* Even the shortest run is taken to use this much CPU time, so that every ratio is a number. */
static const double LEAST_CPU_SECONDS = 1e-6;

/* An output file gets this time before each run, to show whether the run wrote it. */
static const struct timespec unwritten_time = {.tv_sec = 1};

bool experiment_compares_output(const struct experiment *experiment)
{
    return !experiment->ignores_output && !experiment->metric;
}

void runner_init(const char *scratch, const struct experiment *experiment, struct runner *runner)
{
    const char *side = getenv(SIDE_VARIABLE);
    *runner = (struct runner){.experiment = experiment, .saved_side = side ? text_copy(side) : NULL};
    for (size_t stream = 0; stream < COUNT_OF(runner->paths); stream++)
        runner->paths[stream] = text_format("%s/stream-%zu", scratch, stream);
}

void runner_deinit(struct runner *runner)
{
    if (runner->saved_side)
        setenv(SIDE_VARIABLE, runner->saved_side, true);
    else
        unsetenv(SIDE_VARIABLE);
    free(runner->saved_side);
    for (size_t stream = 0; stream < COUNT_OF(runner->paths); stream++)
        free(runner->paths[stream]);
}

/* The output that is kept is the load's if there is one, and a server's own is then thrown away. */
static void connect_streams(const int *files, int nowhere, struct launch *launch)
{
    const bool has_load = launch->workload.load;
    launch->streams[STDIN_FILENO] = files[STDIN_FILENO];
    launch->load_streams[STDIN_FILENO] = nowhere;
    for (size_t stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        launch->streams[stream] = has_load ? nowhere : files[stream];
        launch->load_streams[stream] = files[stream];
    }
}

/* Closes `input`, which is negative if the saved input could not be opened. */
static struct error *run(const struct runner *runner, struct launch *launch, int input, struct outcome *outcome)
{
    struct error *error = input < 0 ? error_from_errno("%s", runner->paths[0]) : NULL;
    int files[] = {input, -1, -1, -1};
    for (size_t i = 1; !error && i < COUNT_OF(files); i++) {
        const char *path = i < COUNT_OF(runner->paths) ? runner->paths[i] : NOWHERE;
        files[i] = open(path, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
        error = files[i] < 0 ? error_from_errno("%s", path) : NULL;
    }
    connect_streams(files, files[COUNT_OF(runner->paths)], launch);
    if (!error)
        error = launch_run(launch, outcome);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    if (outcome->was_interrupted)
        raise(SIGINT);
    return error;
}

/* The error for a step that failed in the latest run. It quotes the step's last message, which is hidden otherwise. */
static struct error *step_failure(const struct runner *runner, const char *step, int status)
{
    const size_t longest_quote = 200;
    struct span messages;
    TRY(file_map(runner->paths[STDERR_FILENO], &messages));
    size_t end = messages.size;
    while (end && isspace(messages.bytes[end - 1]))
        end--;
    size_t start = end;
    while (start && end - start < longest_quote && messages.bytes[start - 1] != '\n')
        start--;
    struct error *error = end ? error_create("%s failed with status %d: %.*s", step, status, (int)(end - start),
                                             (const char *)messages.bytes + start)
                              : error_create("%s failed with status %d; run it alone to see why", step, status);
    file_unmap(messages);
    return error;
}

static struct error *prepare(const struct runner *runner, bool is_new)
{
    if (setenv(SIDE_VARIABLE, is_new ? "new" : "old", true) != 0)
        return error_from_errno(SIDE_VARIABLE);
    if (!runner->experiment->prepare)
        return NULL;
    char *const command[] = {(char *)"/bin/sh", (char *)"-c", (char *)"--", (char *)runner->experiment->prepare, NULL};
    struct launch launch = launch_of(command, NULL);
    struct outcome outcome = {0};
    TRY(run(runner, &launch, open(NOWHERE, O_RDONLY | O_CLOEXEC), &outcome));
    return outcome.status ? step_failure(runner, "--prepare", outcome.status) : NULL;
}

static struct launch launch_for(const struct runner *runner, const struct stand_ins *stand_ins)
{
    struct launch launch = launch_of_workload(&runner->experiment->workload, stand_ins);
    launch.counts_all_cpu_time = true;
    return launch;
}

__attribute__((noreturn)) static void feed(int input, int copy, int pipe)
{
    char bytes[1 << 16];
    for (ssize_t size; !isatty(input) && (size = read(input, bytes, sizeof bytes)) > 0;)
        if (write(copy, bytes, (size_t)size) != size || write(pipe, bytes, (size_t)size) != size)
            break;
    _exit(EXIT_SUCCESS);
}

/* Reading the input to its end first would hang on a pipe that stays open, though the command needs none of it. */
struct error *runner_capture_input(const struct runner *runner, const struct stand_ins *stand_ins,
                                   warning_function *warn)
{
    TRY(prepare(runner, false));
    int ends[2];
    int copy = open(runner->paths[0], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (copy < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("%s", runner->paths[0]);
    pid_t feeder = fork();
    if (feeder == 0) {
        close(ends[0]);
        feed(runner->experiment->input, copy, ends[1]);
    }
    close(copy);
    close(ends[1]);
    if (feeder < 0)
        return error_from_errno("%s: cannot run it", runner->experiment->workload.command[0]);
    struct launch launch = launch_for(runner, stand_ins);
    struct outcome outcome = {0};
    launch.warn = warn;
    struct error *error = run(runner, &launch, ends[0], &outcome);
    kill(feeder, SIGKILL);
    waitpid(feeder, NULL, 0);
    return !error && outcome.load_status ? step_failure(runner, "the load", outcome.load_status) : error;
}

static struct timespec swap_time(const char *path, struct timespec time)
{
    struct stat status = {0};
    if (stat(path, &status) == 0)
        utimensat(AT_FDCWD, path, (const struct timespec[]){{.tv_nsec = UTIME_OMIT}, time}, 0);
    return status.st_mtim;
}

static bool was_written(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_mtim.tv_sec != unwritten_time.tv_sec;
}

static struct error *add_digest(const char *path, struct run_result *result)
{
    struct span contents;
    TRY(file_map(path, &contents));
    vector_push(&result->digests, XXH3_64bits(contents.bytes, contents.size) | 1);
    result->has_output |= contents.size > 0;
    file_unmap(contents);
    return NULL;
}

static void take_measures(struct run_result *result)
{
    result->measures[MEASURE_SECONDS] = result->outcome.seconds;
    result->measures[MEASURE_CPU_SECONDS] = fmax(LEAST_CPU_SECONDS, result->outcome.cpu_seconds);
    result->measures[MEASURE_PEAK_BYTES] = (double)result->outcome.peak_resident_bytes;
    result->measures[MEASURE_PAGE_FAULTS] = (double)result->outcome.page_faults;
}

struct error *runner_run(const struct runner *runner, const struct stand_ins *stand_ins, bool is_new,
                         struct run_result *result)
{
    *result = (struct run_result){0};
    TRY(prepare(runner, is_new));
    const text_vector *files = &runner->experiment->output_files;
    struct timespec *old_times = allocate(files->count, sizeof *old_times);
    for (size_t i = 0; i < files->count; i++)
        old_times[i] = swap_time(files->items[i], unwritten_time);
    struct launch launch = launch_for(runner, stand_ins);
    struct error *error = run(runner, &launch, open(runner->paths[0], O_RDONLY | O_CLOEXEC), &result->outcome);
    take_measures(result);
    if (!experiment_compares_output(runner->experiment))
        vector_push(&result->digests, 0);
    else if (!error)
        error = add_digest(runner->paths[STDOUT_FILENO], result);
    for (size_t i = 0; i < files->count; i++) {
        if (!was_written(files->items[i])) {
            swap_time(files->items[i], old_times[i]);
            vector_push(&result->digests, 0);
        } else if (!error) {
            error = add_digest(files->items[i], result);
        }
    }
    free(old_times);
    return error;
}

struct error *runner_read_metric(const struct runner *runner, struct run_result *result)
{
    const struct experiment *experiment = runner->experiment;
    if (!experiment->metric)
        return NULL;
    struct span output;
    struct span messages;
    TRY(file_map(runner->paths[STDOUT_FILENO], &output));
    struct error *error = file_map(runner->paths[STDERR_FILENO], &messages);
    if (!error) {
        error = metric_read(experiment->metric, output, messages,
                            experiment->workload.load ? "the load" : "the command", &result->measures[MEASURE_METRIC]);
        file_unmap(messages);
    }
    file_unmap(output);
    return error;
}
