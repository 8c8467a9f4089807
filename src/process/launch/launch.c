/* Forks and execs a command, relays signals to it, and waits for it. A socket pair holds the child back until Graft
 * is ready, and carries the reason if the exec fails. */
#include "process/launch/launch.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/numbers.h"
#include "process/launch/exec_tracer.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const int relayed_signals[] = {SIGINT, SIGTERM, SIGHUP};

static volatile sig_atomic_t running_child;
static volatile sig_atomic_t received_signal;

struct signal_state {
    struct sigaction actions[COUNT_OF(relayed_signals)];
    sigset_t mask;
};

/* Why the child never became the command. */
struct start_failure {
    int error_number;
    bool was_standing_in;
};

/* glibc takes this signal over when a second thread starts, and hides it from sigaction. The command must get it as
 * Graft inherited it, so the action is saved at start-up. */
enum {
    SIGNAL_OF_LIBC = 33
};

static uint64_t inherited_action[4];

__attribute__((constructor)) static void remember_inherited_action(void)
{
    syscall(SYS_rt_sigaction, SIGNAL_OF_LIBC, NULL, inherited_action, sizeof(uint64_t));
}

/* Passes a signal on to the command. The terminal sends its signals to the whole process group, so those have
 * reached the command already. */
static void relay_signal(int number, siginfo_t *details, void *context)
{
    (void)context;
    int saved_errno = errno;
    if (received_signal == 0 || received_signal == SIGINT)
        received_signal = number;
    if (details->si_code != SI_KERNEL && running_child > 0)
        kill(running_child, number);
    errno = saved_errno;
}

/* Installs relay_signal, and leaves its signals blocked; the caller unblocks them once the child's ID is known. */
static void take_signals(struct signal_state *saved)
{
    struct sigaction relay = {.sa_sigaction = relay_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        sigaddset(&relay.sa_mask, relayed_signals[i]);
    sigprocmask(SIG_BLOCK, &relay.sa_mask, &saved->mask);
    received_signal = 0;
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        if (sigaction(relayed_signals[i], NULL, &saved->actions[i]) == 0 && saved->actions[i].sa_handler != SIG_IGN)
            sigaction(relayed_signals[i], &relay, NULL);
}

static void give_back_signals(const struct signal_state *saved)
{
    for (size_t i = 0; i < COUNT_OF(relayed_signals); i++)
        sigaction(relayed_signals[i], &saved->actions[i], NULL);
    sigprocmask(SIG_SETMASK, &saved->mask, NULL);
}

struct launch launch_of_workload(const struct workload *workload, const struct stand_ins *stand_ins)
{
    return (struct launch){*workload,
                           stand_ins,
                           {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO},
                           {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}};
}

struct launch launch_of(char *const *command, const struct stand_ins *stand_ins)
{
    return launch_of_workload(&(struct workload){command}, stand_ins);
}

static bool uses_loader(const struct launch *launch)
{
    return launch->stand_ins && !launch->stand_ins->uses_mounts;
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
__attribute__((noreturn)) static void become_command(const struct launch *launch, int channel)
{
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

/* A process that a signal has ended still shows its seccomp mode, until it is reaped. */
static bool ended_in_strict_mode(pid_t child, const siginfo_t *ending)
{
    const uint64_t strict = 1;
    const uint64_t killed_by_seccomp = 3;
    bool was_killed = ending->si_pid == child && (ending->si_code == CLD_KILLED || ending->si_code == CLD_DUMPED);
    uint64_t mode = was_killed ? procfs_status_number(child, "Seccomp") : 0;
    return mode == strict || mode == killed_by_seccomp;
}

static int wait_for(const struct launch *launch, pid_t child, bool is_traced, struct outcome *outcome)
{
    for (;;) {
        int status = 0;
        siginfo_t next = {0};
        if (waitid(is_traced ? P_ALL : P_PID, (id_t)child, &next, WEXITED | WNOWAIT | __WALL) != 0 && errno == EINTR)
            continue;
        outcome->was_in_strict_mode = ended_in_strict_mode(child, &next);
        pid_t process = waitpid(next.si_pid ? next.si_pid : child, &status, __WALL);
        if (process > 0 && WIFSTOPPED(status))
            exec_tracer_resume(launch->stand_ins, process, status);
        else if (process == child || (process < 0 && errno != EINTR))
            return status;
    }
}

static struct error *supervise(const struct launch *launch, pid_t child, int channel, struct outcome *outcome)
{
    char word = 0;
    bool is_traced = read(channel, &word, 1) == 1 && launch->stand_ins && stand_ins_need_tracer(launch->stand_ins) &&
                     exec_tracer_attach(child);
    const struct companion *companion = launch->companion;
    struct error *error = companion ? companion->start(companion->context, child) : NULL;
    if (error) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        return error;
    }
    uint64_t start = monotonic_nanoseconds();
    send(channel, &word, 1, MSG_NOSIGNAL);
    struct watch watch = watch_of_child(child);
    if (companion)
        companion->run(companion->context, &watch);
    int status = companion ? watch.status : wait_for(launch, child, is_traced, outcome);
    outcome->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    outcome->seconds = (double)(monotonic_nanoseconds() - start) / NANOSECONDS;

    struct start_failure failure;
    if (recv(channel, &failure, sizeof failure, MSG_DONTWAIT) != sizeof failure)
        return NULL;
    errno = failure.error_number;
    return error_from_errno("%s: cannot %s", launch->workload.command[0],
                            failure.was_standing_in ? "set up its stand-ins" : "run it");
}

struct error *launch_run(const struct launch *launch, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    int channel[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
        return error_from_errno("%s: cannot run it", launch->workload.command[0]);
    struct signal_state saved;
    signal(SIGCHLD, SIG_DFL); /* if it is ignored, the status is lost */
    take_signals(&saved);
    pid_t child = fork();
    if (child == 0) {
        close(channel[0]);
        give_back_signals(&saved);
        syscall(SYS_rt_sigaction, SIGNAL_OF_LIBC, inherited_action, NULL, sizeof(uint64_t));
        become_command(launch, channel[1]);
    }
    running_child = child;
    struct error *error = child < 0 ? error_from_errno("%s: cannot run it", launch->workload.command[0]) : NULL;
    sigprocmask(SIG_SETMASK, &saved.mask, NULL);
    close(channel[1]);
    if (!error)
        error = supervise(launch, child, channel[0], outcome);
    close(channel[0]);
    running_child = 0;
    give_back_signals(&saved);
    outcome->was_interrupted = received_signal == SIGINT;
    if (received_signal && received_signal != SIGINT)
        raise(received_signal);
    return error;
}
