/* Keeps a command's standard streams in scratch files, so that input can be replayed and output hashed. */
#include "jobs/compare/runner.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <xxhash.h>

/* An output file gets this time before each run, to show whether the run wrote it. */
static const struct timespec unwritten_time = {.tv_sec = 1};

void runner_init(const char *scratch, char *const *command, const text_vector *output_files, struct runner *runner)
{
    *runner = (struct runner){.command = command, .output_files = output_files};
    for (size_t stream = 0; stream < COUNT_OF(runner->paths); stream++)
        runner->paths[stream] = text_format("%s/stream-%zu", scratch, stream);
}

void runner_deinit(struct runner *runner)
{
    for (size_t stream = 0; stream < COUNT_OF(runner->paths); stream++)
        free(runner->paths[stream]);
}

static struct error *run(const struct runner *runner, const struct stand_ins *stand_ins, int input,
                         struct outcome *outcome)
{
    struct launch launch = {{runner->command}, stand_ins, {input}};
    struct error *error = input < 0 ? error_from_errno("%s", runner->paths[0]) : NULL;
    for (size_t stream = 1; stream < COUNT_OF(launch.streams); stream++) {
        launch.streams[stream] = open(runner->paths[stream], O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
        if (launch.streams[stream] < 0 && !error)
            error = error_from_errno("%s", runner->paths[stream]);
    }
    if (!error)
        error = launch_run(&launch, outcome);
    for (size_t stream = 0; stream < COUNT_OF(launch.streams); stream++)
        if (launch.streams[stream] >= 0)
            close(launch.streams[stream]);
    if (!error && outcome->was_interrupted)
        raise(SIGINT);
    return error;
}

__attribute__((noreturn)) static void feed(int copy, int pipe)
{
    char bytes[1 << 16];
    for (ssize_t size; !isatty(STDIN_FILENO) && (size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
        if (write(copy, bytes, (size_t)size) != size || write(pipe, bytes, (size_t)size) != size)
            break;
    _exit(EXIT_SUCCESS);
}

/* Reading the input to its end first would hang on a pipe that stays open, though the command needs none of it. */
struct error *runner_capture_input(const struct runner *runner, const struct stand_ins *stand_ins)
{
    int ends[2];
    int copy = open(runner->paths[0], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (copy < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("%s", runner->paths[0]);
    pid_t feeder = fork();
    if (feeder == 0) {
        close(ends[0]);
        feed(copy, ends[1]);
    }
    close(copy);
    close(ends[1]);
    if (feeder < 0)
        return error_from_errno("%s: cannot run it", runner->command[0]);
    struct outcome outcome;
    struct error *error = run(runner, stand_ins, ends[0], &outcome);
    kill(feeder, SIGKILL);
    waitpid(feeder, NULL, 0);
    return error;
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

struct error *runner_run(const struct runner *runner, const struct stand_ins *stand_ins, struct run_result *result)
{
    *result = (struct run_result){0};
    const text_vector *files = runner->output_files;
    struct timespec *old_times = allocate(files->count, sizeof *old_times);
    for (size_t i = 0; i < files->count; i++)
        old_times[i] = swap_time(files->items[i], unwritten_time);
    struct error *error = run(runner, stand_ins, open(runner->paths[0], O_RDONLY | O_CLOEXEC), &result->outcome);
    if (!error)
        error = add_digest(runner->paths[1], result);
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
