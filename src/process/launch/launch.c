/* Forks and execs a command, and waits for it. A plain command is Graft's own child. A server or a training command,
 * whose daemons must be followed, is the child of a keeper, and a supervisor sees it through.
 *
 * A socket pair holds the child back until Graft is ready, and carries the reason if the exec fails. */
#include "process/launch/launch.h"

#include "base/clock.h"
#include "base/files/file.h"
#include "process/launch/cpu_clock.h"
#include "process/launch/ending.h"
#include "process/launch/exec_tracer.h"
#include "process/launch/signals.h"
#include "process/launch/supervisor.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MILLISECONDS_FOR_EXEC = 1000
};

struct launcher {
    const struct launch *launch;
    int own_end; /* of the socket pair */
    int child_end;
    int cpu_clock;
    uint64_t start_time;
    struct rusage usage;
};

/* Why the child never became the command. */
struct start_failure {
    int error_number;
    bool was_standing_in;
};

struct launch launch_of_workload(const struct workload *workload, const struct stand_ins *stand_ins)
{
    return (struct launch){*workload, stand_ins, .streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
                           .load_streams = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}};
}

struct launch launch_of(char *const *command, const struct stand_ins *stand_ins)
{
    return launch_of_workload(&(struct workload){command}, stand_ins);
}

static bool uses_loader(const struct launch *launch)
{
    return launch->stand_ins && !launch->stand_ins->uses_mounts;
}

static const struct stand_ins *traced_stand_ins(const struct launch *launch)
{
    return launch->stand_ins && stand_ins_need_tracer(launch->stand_ins) ? launch->stand_ins : NULL;
}

static const char *program_to_run(const struct launch *launch)
{
    char *path = uses_loader(launch) ? path_search(launch->workload.command[0]) : NULL;
    const struct stand_in *file = path ? stand_in_for(launch->stand_ins, path) : NULL;
    free(path);
    return file ? file->replacement : launch->workload.command[0];
}

/* Runs in the child. It sets up the stand-ins, says so on the channel, and waits for Graft's answer before the exec,
 * so that the set-up is not timed. */
__attribute__((noreturn)) static void become_command(const void *context)
{
    const struct launcher *launcher = context;
    const struct launch *launch = launcher->launch;
    int channel = launcher->child_end;
    close(launcher->own_end);
    launch_signals_restore_in_child();
    struct start_failure failure = {.was_standing_in = launch->stand_ins && !stand_ins_apply(launch->stand_ins)};
    failure.error_number = errno;
    const char *program = program_to_run(launch);
    char word = 0;
    if (write(channel, &word, 1) == 1 && read(channel, &word, 1) == 1 && !failure.was_standing_in) {
        for (int stream = 0; stream < 3; stream++)
            dup2(launch->streams[stream], stream);
        execvp(program, launch->workload.command);
        failure.error_number = errno;
    }
    send(channel, &failure, sizeof failure, MSG_NOSIGNAL);
    _exit(EXIT_FAILURE);
}

static struct error *cannot_run(const struct launch *launch)
{
    return error_from_errno("%s: cannot run it", launch->workload.command[0]);
}

/* Waits for the child's set-up, starts what is to watch it, and lets it exec. After a failure, the child exits. */
static struct error *release_child(struct launcher *launcher, pid_t child)
{
    const struct launch *launch = launcher->launch;
    const struct companion *companion = launch->companion;
    char word = 0;
    close(launcher->child_end);
    launcher->child_end = -1;
    bool is_set_up = read(launcher->own_end, &word, 1) == 1;
    struct error *error = companion ? companion->start(companion->context, child) : NULL;
    if (is_set_up && launch->counts_all_cpu_time)
        launcher->cpu_clock = cpu_clock_open(child);
    launcher->start_time = monotonic_nanoseconds();
    if (error)
        shutdown(launcher->own_end, SHUT_WR);
    else
        send(launcher->own_end, &word, 1, MSG_NOSIGNAL);
    return error;
}

/* Returns the reason if the exec has failed. A successful one closes the child's end of the socket pair. */
static struct error *check_exec(const struct launcher *launcher)
{
    struct start_failure failure;
    poll(&(struct pollfd){launcher->own_end, POLLIN}, 1, MILLISECONDS_FOR_EXEC);
    if (recv(launcher->own_end, &failure, sizeof failure, MSG_DONTWAIT) != sizeof failure)
        return NULL;
    errno = failure.error_number;
    return failure.was_standing_in
               ? error_from_errno("%s: cannot set up its stand-ins", launcher->launch->workload.command[0])
               : cannot_run(launcher->launch);
}

static struct ending wait_for_child(const struct launch *launch, pid_t child, const struct stand_ins *traced)
{
    struct ending ending = {0};
    if (launch->companion) {
        struct watch watch = watch_of_child(child);
        launch->companion->run(launch->companion->context, &watch);
        ending.status = shell_status(watch.status);
        return ending;
    }
    for (pid_t process = 0; process != child && process >= 0;)
        process = take_ending(traced ? ANY_CHILD : child, 0, traced, &ending);
    return ending;
}

static struct error *run_as_child(struct launcher *launcher, struct outcome *outcome)
{
    const struct launch *launch = launcher->launch;
    pid_t child = fork();
    if (child == 0)
        become_command(launcher);
    if (child < 0)
        return cannot_run(launch);
    launch_signals_relay_to(child);
    const struct stand_ins *traced = traced_stand_ins(launch);
    traced = traced && exec_tracer_attach(child) ? traced : NULL;
    struct error *error = release_child(launcher, child);
    if (error) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        return error;
    }
    struct ending ending = wait_for_child(launch, child, traced);
    outcome->seconds = (double)(monotonic_nanoseconds() - launcher->start_time) / NANOSECONDS;
    outcome->status = ending.status;
    outcome->was_in_strict_mode = ending.was_in_strict_mode;
    launcher->usage = ending.usage;
    return check_exec(launcher);
}

static struct error *supervise(struct launcher *launcher, struct supervisor *supervisor)
{
    const struct companion *companion = launcher->launch->companion;
    pid_t child = supervisor->server.report.command;
    launch_signals_relay_to(0);
    TRY(release_child(launcher, child));
    supervisor->error = check_exec(launcher);
    supervisor_begin(supervisor, launcher->start_time);
    if (companion) {
        struct watch watch = watch_decided_by(child, supervisor_step, supervisor);
        companion->run(companion->context, &watch);
    }
    while (supervisor_step(supervisor))
        supervisor_wait(supervisor);
    return NULL;
}

static struct error *run_under_keeper(struct launcher *launcher, struct outcome *outcome)
{
    const struct launch *launch = launcher->launch;
    struct supervisor supervisor;
    TRY(supervisor_init(launch, &supervisor));
    const struct keeper_task task = {become_command, launcher, traced_stand_ins(launch),
                                     workload_is_server(&launch->workload), supervisor.grace};
    struct error *error =
        keeper_start(&task, &supervisor.server) ? supervise(launcher, &supervisor) : cannot_run(launch);
    error = error_first(error, supervisor_finish(&supervisor, outcome));
    launcher->usage = supervisor.server.report.usage;
    return error;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* Each source of CPU time can only miss some: the clock stops at a set-user-ID program. So the larger is taken. */
static void note_usage(const struct launcher *launcher, struct outcome *outcome)
{
    const struct rusage *usage = &launcher->usage;
    double reaped = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    double counted = cpu_clock_close(launcher->cpu_clock);
    outcome->cpu_seconds = counted > reaped ? counted : reaped;
    outcome->peak_resident_bytes = (uint64_t)usage->ru_maxrss * 1024;
    outcome->page_faults = (uint64_t)(usage->ru_minflt + usage->ru_majflt);
}

struct error *launch_run(const struct launch *launch, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_run(launch);
    struct launcher launcher = {launch, ends[0], ends[1], .cpu_clock = -1};
    bool needs_keeper = launch->is_training || workload_is_server(&launch->workload);
    launch_signals_take();
    struct error *error = (needs_keeper ? run_under_keeper : run_as_child)(&launcher, outcome);
    note_usage(&launcher, outcome);
    close(launcher.own_end);
    if (launcher.child_end >= 0)
        close(launcher.child_end);
    outcome->was_interrupted = launch_signals_give_back(launch->is_training);
    return error;
}
