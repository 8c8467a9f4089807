/* The stages of a workload, with one function for each. */
#include "process/launch/supervisor.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "process/launch/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define READY_VARIABLE "GRAFT_READY_SECONDS"
#define GRACE_VARIABLE "GRAFT_GRACE_SECONDS"
#define TIME_BETWEEN_TRIES (NANOSECONDS / 20)

enum {
    USUAL_READY_SECONDS = 60,
    USUAL_GRACE_SECONDS = 15,
    MILLISECONDS_BETWEEN_STEPS = 20,
    STATUS_CANNOT_RUN = 127,
};

struct shell_command {
    const char *text;
    const int *streams;
};

static double in_seconds(uint64_t nanoseconds)
{
    return (double)nanoseconds / NANOSECONDS;
}

static struct error *read_limit(const char *variable, uint64_t usual_seconds, uint64_t *limit)
{
    const char *text = getenv(variable);
    *limit = usual_seconds * NANOSECONDS;
    return text && *text ? parse_seconds(variable, text, limit) : NULL;
}

struct error *supervisor_init(const struct launch *launch, struct supervisor *supervisor)
{
    *supervisor = (struct supervisor){launch, .probe_output = -1};
    TRY(read_limit(READY_VARIABLE, USUAL_READY_SECONDS, &supervisor->ready_limit));
    return read_limit(GRACE_VARIABLE, USUAL_GRACE_SECONDS, &supervisor->grace);
}

static void fail(struct supervisor *supervisor, struct error *error)
{
    supervisor->error = error_first(supervisor->error, error);
    supervisor->stage = SUPERVISION_ENDING;
}

__attribute__((noreturn)) static void become_shell(const void *context)
{
    const struct shell_command *command = context;
    launch_signals_restore_in_child();
    for (int stream = 0; stream < 3; stream++)
        dup2(command->streams[stream], stream);
    execl("/bin/sh", "sh", "-c", "--", command->text, (char *)NULL);
    _exit(STATUS_CANNOT_RUN);
}

static void start_shell(struct supervisor *supervisor, const char *text, const int streams[3], struct keeper *keeper)
{
    const struct shell_command command = {text, streams};
    const struct keeper_task task = {become_shell, &command, .ends_with_graft = true, .grace = supervisor->grace};
    if (!keeper_start(&task, keeper))
        fail(supervisor, error_from_errno("cannot run `%s`", text));
}

static void start_serving(struct supervisor *supervisor)
{
    const struct launch *launch = supervisor->launch;
    uint64_t now = monotonic_nanoseconds();
    supervisor->stage = SUPERVISION_SERVING;
    supervisor->deadline = launch->workload.duration ? now + launch->workload.duration : 0;
    if (launch->workload.load) {
        supervisor->start_time = now;
        start_shell(supervisor, launch->workload.load, launch->load_streams, &supervisor->load);
    }
}

void supervisor_begin(struct supervisor *supervisor, uint64_t start_time)
{
    const struct launch *launch = supervisor->launch;
    supervisor->start_time = start_time;
    supervisor->daemons = (struct daemon_watch){supervisor->server.process, launch->workload.command[0],
                                                launch->recording, launch->finds_files};
    if (supervisor->error) {
        supervisor->stage = SUPERVISION_ENDING;
    } else if (!workload_is_server(&launch->workload)) {
        supervisor->stage = SUPERVISION_TRAINING;
    } else if (launch->workload.ready) {
        supervisor->stage = SUPERVISION_GETTING_READY;
        supervisor->deadline = start_time + supervisor->ready_limit;
    } else {
        start_serving(supervisor);
    }
}

static bool is_past_deadline(const struct supervisor *supervisor)
{
    return supervisor->deadline && monotonic_nanoseconds() >= supervisor->deadline;
}

/* The orphans of a command that is no server may fail as they like: the command answers for them. */
static int server_status(const struct supervisor *supervisor)
{
    const struct keeper_report *report = &supervisor->server.report;
    return report->status || !workload_is_server(&supervisor->launch->workload) ? report->status
                                                                                : report->daemon_status;
}

/* Each try writes over the output of the one before, so that a try which is cut short leaves some. */
static void try_ready(struct supervisor *supervisor)
{
    if (supervisor->probe_output < 0)
        supervisor->probe_output = memfd_create("ready", MFD_CLOEXEC);
    lseek(supervisor->probe_output, 0, SEEK_SET);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int streams[] = {nothing, supervisor->probe_output, supervisor->probe_output};
    start_shell(supervisor, supervisor->launch->workload.ready, streams, &supervisor->probe);
    if (nothing >= 0)
        close(nothing);
}

static struct error *never_ready(const struct supervisor *supervisor)
{
    const struct workload *workload = &supervisor->launch->workload;
    char line[160] = {0};
    bool has_output = pread(supervisor->probe_output, line, sizeof line - 1, 0) > 0;
    return error_create("%s: the server was not ready after %g seconds, since `%s` never succeeded%s%.*s%s; check that "
                        "command, or raise " READY_VARIABLE,
                        workload->command[0], in_seconds(supervisor->ready_limit), workload->ready,
                        has_output ? " (" : "", (int)strcspn(line, "\n"), line, has_output ? ")" : "");
}

static void step_getting_ready(struct supervisor *supervisor)
{
    const struct workload *workload = &supervisor->launch->workload;
    struct keeper *probe = &supervisor->probe;
    if (server_status(supervisor) || !keeper_is_busy(&supervisor->server)) {
        fail(supervisor, error_create("%s: the server ended with status %d before it was ready; make it start first",
                                      workload->command[0], server_status(supervisor)));
    } else if (probe->process && probe->report.command_has_ended) {
        keeper_dismiss(probe);
        supervisor->next_try = monotonic_nanoseconds() + TIME_BETWEEN_TRIES;
        if (probe->report.status == 0)
            start_serving(supervisor);
    } else if (is_past_deadline(supervisor)) {
        fail(supervisor, never_ready(supervisor));
    } else if (!probe->process && monotonic_nanoseconds() >= supervisor->next_try) {
        try_ready(supervisor);
    }
}

/* A server that ends well does not cut its load short, since the load may be what told it to end. */
static void step_serving(struct supervisor *supervisor)
{
    const struct keeper *load = &supervisor->load;
    bool is_done = load->process ? load->report.command_has_ended : !keeper_is_busy(&supervisor->server);
    supervisor->load_status = load->report.status;
    if (is_done || server_status(supervisor) || is_past_deadline(supervisor))
        supervisor->stage = SUPERVISION_ENDING;
}

static void pass_over_idle_processes(struct supervisor *supervisor)
{
    const struct launch *launch = supervisor->launch;
    char *name = daemons_name_one(&supervisor->daemons);
    if (launch->warn && !launch->finds_files)
        launch->warn("%s still runs, but none of the counted files, so Graft does not wait for it", name);
    else if (launch->warn)
        launch->warn("%s still runs, but is idle, so Graft ends it; if it is a server, give --load or --duration",
                     name);
    free(name);
    supervisor->stage = launch->finds_files ? SUPERVISION_ENDING : SUPERVISION_OVER;
}

static void step_training(struct supervisor *supervisor)
{
    const struct keeper *server = &supervisor->server;
    if (launch_signals_take_interrupt())
        keeper_relay(server, SIGINT);
    if (keeper_is_busy(server) && !server->report.command_has_ended)
        return;
    if (!keeper_is_busy(server) || server->report.status || launch_signals_received())
        supervisor->stage = SUPERVISION_ENDING;
    else if (!daemons_are_at_work(&supervisor->daemons, supervisor->launch->warn))
        pass_over_idle_processes(supervisor);
}

/* The clients go first, so that they do not complain of the server's end, nor the server wait for them. */
static void step_ending(struct supervisor *supervisor)
{
    keeper_end_processes(&supervisor->probe);
    keeper_end_processes(&supervisor->load);
    if (keeper_is_busy(&supervisor->probe) || keeper_is_busy(&supervisor->load))
        return;
    keeper_end_processes(&supervisor->server);
    if (!keeper_is_busy(&supervisor->server))
        supervisor->stage = SUPERVISION_OVER;
}

/* A command that is no server may take Ctrl-C for its own purposes, as an interpreter's prompt does, and go on. */
static bool is_ended_by_signal(const struct supervisor *supervisor)
{
    int number = launch_signals_received();
    return number && (number != SIGINT || supervisor->stage != SUPERVISION_TRAINING);
}

static void update_keepers(struct supervisor *supervisor)
{
    struct keeper *const keepers[] = {&supervisor->probe, &supervisor->load, &supervisor->server};
    for (size_t i = 0; i < COUNT_OF(keepers); i++) {
        keeper_update(keepers[i]);
        if (keepers[i]->was_lost && !supervisor->error)
            fail(supervisor, error_create("graft-keeper was killed, so process %d may still run; end it, and try again",
                                          keepers[i]->report.command));
    }
}

bool supervisor_step(void *context)
{
    struct supervisor *supervisor = context;
    if (supervisor->stage == SUPERVISION_OVER)
        return false;
    update_keepers(supervisor);
    if (is_ended_by_signal(supervisor))
        supervisor->stage = SUPERVISION_ENDING;
    if (supervisor->stage == SUPERVISION_GETTING_READY)
        step_getting_ready(supervisor);
    if (supervisor->stage == SUPERVISION_SERVING)
        step_serving(supervisor);
    if (supervisor->stage == SUPERVISION_TRAINING)
        step_training(supervisor);
    if (supervisor->stage == SUPERVISION_ENDING)
        step_ending(supervisor);
    return supervisor->stage != SUPERVISION_OVER;
}

static struct pollfd wait_for_keeper(const struct keeper *keeper)
{
    return (struct pollfd){keeper_is_busy(keeper) ? keeper->channel : -1, POLLIN};
}

void supervisor_wait(const struct supervisor *supervisor)
{
    struct pollfd waits[] = {wait_for_keeper(&supervisor->server), wait_for_keeper(&supervisor->probe),
                             wait_for_keeper(&supervisor->load)};
    poll(waits, COUNT_OF(waits), MILLISECONDS_BETWEEN_STEPS);
}

static void dismiss(const struct supervisor *supervisor, struct keeper *keeper, const char *name)
{
    warning_function *warn = supervisor->launch->warn;
    keeper_dismiss(keeper);
    if (warn && keeper->report.has_survivors)
        warn("%s: some of its processes could not be ended, perhaps since they are another user's; end them yourself",
             name);
    else if (warn && keeper->report.needed_sigkill)
        warn("%s: still ran %g seconds after SIGTERM, so it was killed with SIGKILL; " GRACE_VARIABLE
             " gives it longer",
             name, in_seconds(supervisor->grace));
}

struct error *supervisor_finish(struct supervisor *supervisor, struct outcome *outcome)
{
    const struct workload *workload = &supervisor->launch->workload;
    dismiss(supervisor, &supervisor->probe, workload->ready);
    dismiss(supervisor, &supervisor->load, workload->load);
    dismiss(supervisor, &supervisor->server, workload->command[0]);
    if (supervisor->probe_output >= 0)
        close(supervisor->probe_output);
    uint64_t end_time = workload->load ? supervisor->load.report.end_time : supervisor->server.report.end_time;
    outcome->seconds = end_time ? in_seconds(end_time - supervisor->start_time) : 0;
    outcome->status = server_status(supervisor);
    outcome->load_status = supervisor->load_status;
    outcome->was_in_strict_mode = supervisor->server.report.was_in_strict_mode;
    return supervisor->error;
}
