/* Both ends of a keeper's socket. The keeper sends a whole report whenever that changes. Graft sends single numbers:
 * a signal for the command, or END_ALL. */
#include "process/launch/keeper.h"

#include "base/files/procfs.h"
#include "base/map.h"
#include "base/numbers.h"
#include "process/launch/ending.h"
#include "process/launch/exec_tracer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_AFTER_SIGKILL (5 * NANOSECONDS)

enum {
    END_ALL = 0,
    MILLISECONDS_BETWEEN_LOOKS = 50,
};

/* The state inside the keeper's process. */
struct keeping {
    const struct keeper_task *task;
    pid_t graft;
    int channel; /* -1 once Graft has closed its end */
    int signals;
    uint64_t ending_since; /* on the monotonic clock; zero until the processes are to end */
    struct map asked;      /* the identities of the processes that have had SIGTERM */
    int last_orphan_status;
    struct keeper_report report;
};

static void send_report(struct keeping *keeping)
{
    getrusage(RUSAGE_CHILDREN, &keeping->report.usage);
    send(keeping->channel, &keeping->report, sizeof keeping->report, MSG_NOSIGNAL);
}

static void note_end_of_command(struct keeping *keeping, const struct ending *ending)
{
    struct keeper_report *report = &keeping->report;
    bool was_ended = (keeping->ending_since && ending->status == status_of_signal(SIGTERM)) ||
                     (report->needed_sigkill && ending->status == status_of_signal(SIGKILL));
    report->command_has_ended = true;
    report->status = was_ended ? 0 : ending->status;
    report->was_in_strict_mode = ending->was_in_strict_mode;
    report->end_time = monotonic_nanoseconds();
    keeping->last_orphan_status = 0;
    send_report(keeping);
}

static void note_end_of_orphan(struct keeping *keeping, const struct ending *ending)
{
    keeping->last_orphan_status = keeping->ending_since ? 0 : ending->status;
    if (ending->is_crash && !keeping->report.daemon_status) {
        keeping->report.daemon_status = ending->status;
        send_report(keeping);
    }
}

/* Returns whether any process is left. */
static bool reap(struct keeping *keeping)
{
    struct ending ending;
    pid_t process;
    while ((process = take_ending(ANY_CHILD, WNOHANG, keeping->task->traced, &ending)) > 0) {
        if (process == keeping->report.command && !keeping->report.command_has_ended)
            note_end_of_command(keeping, &ending);
        else if (ending.is_of_child)
            note_end_of_orphan(keeping, &ending);
    }
    return process == 0;
}

/* A stopped process needs SIGCONT to act on SIGTERM. */
static void ask_to_end(struct keeping *keeping, pid_t process)
{
    uint64_t identity = process_identity(process);
    if (identity && !(*map_at(&keeping->asked, identity))++) {
        kill(process, SIGTERM);
        kill(process, SIGCONT);
    }
}

/* Sends the signals that are due. Returns false when it is time to give up. */
static bool press_for_end(struct keeping *keeping)
{
    uint64_t waited = monotonic_nanoseconds() - keeping->ending_since;
    uint64_t grace = keeping->task->grace;
    index_vector processes = {0};
    (waited < grace / 3 ? procfs_list_children : procfs_list_descendants)(getpid(), &processes);
    keeping->report.needed_sigkill = waited >= grace;
    vector_for_each (process, &processes) {
        if (keeping->report.needed_sigkill)
            kill((pid_t)*process, SIGKILL);
        else
            ask_to_end(keeping, (pid_t)*process);
    }
    vector_deinit(&processes);
    keeping->report.has_survivors = waited >= grace + PATIENCE_AFTER_SIGKILL;
    return !keeping->report.has_survivors;
}

static void take_request(struct keeping *keeping)
{
    int request = END_ALL;
    bool is_dismissed = recv(keeping->channel, &request, sizeof request, 0) != sizeof request;
    if (is_dismissed)
        keeping->channel = -1;
    if (request == END_ALL && !keeping->ending_since && (!is_dismissed || keeping->task->ends_with_graft))
        keeping->ending_since = monotonic_nanoseconds();
    if (request != END_ALL && !keeping->report.command_has_ended)
        kill(keeping->report.command, request);
}

/* The keeper has a process group of its own, so a signal that reaches it was meant for the command's parent, which
 * the sender takes to be Graft. */
static void take_signal(const struct keeping *keeping)
{
    struct signalfd_siginfo details;
    if (read(keeping->signals, &details, sizeof details) == sizeof details && details.ssi_signo != SIGCHLD &&
        getppid() == keeping->graft)
        kill(keeping->graft, (int)details.ssi_signo);
}

/* Waits for a request, a signal or the time for the next look. Returns false when the keeper's work is done. */
static bool wait_for_news(struct keeping *keeping)
{
    struct pollfd waits[] = {{keeping->channel, POLLIN}, {keeping->signals, POLLIN}};
    poll(waits, COUNT_OF(waits), keeping->ending_since ? MILLISECONDS_BETWEEN_LOOKS : -1);
    if (waits[0].revents)
        take_request(keeping);
    if (waits[1].revents)
        take_signal(keeping);
    return keeping->channel >= 0 || keeping->ending_since;
}

/* Leaves Graft's process group, so as to outlive a SIGKILL of it, and closes Graft's descriptors, so as to hold no
 * lock and no pipe that someone waits for. */
static void stand_apart(struct keeping *keeping)
{
    static const int watched[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP};
    setpgid(0, 0);
    prctl(PR_SET_NAME, "graft-keeper");
    keeping->channel = dup2(keeping->channel, 0);
    closefrom(1);
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(watched); i++)
        sigaddset(&signals, watched[i]);
    keeping->signals = signalfd(-1, &signals, 0);
}

__attribute__((noreturn)) static void keep(struct keeping *keeping)
{
    const struct keeper_task *task = keeping->task;
    struct keeper_report *report = &keeping->report;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || (report->command = fork()) < 0)
        _exit(errno);
    if (report->command == 0)
        task->become_command(task->context);
    if (task->traced)
        exec_tracer_attach(report->command);
    stand_apart(keeping);
    send_report(keeping);
    while (reap(keeping) && (!keeping->ending_since || press_for_end(keeping)) && wait_for_news(keeping))
        ;
    report->daemon_status = report->daemon_status ? report->daemon_status : keeping->last_orphan_status;
    report->is_over = true;
    send_report(keeping);
    _exit(EXIT_SUCCESS);
}

static ssize_t receive_report(struct keeper *keeper, int flags)
{
    ssize_t size;
    /* A keeper that ends with a request unread causes one ECONNRESET, after which its last reports can be read. */
    while ((size = recv(keeper->channel, &keeper->report, sizeof keeper->report, flags)) < 0 &&
           (errno == EINTR || errno == ECONNRESET))
        ;
    return size;
}

bool keeper_start(const struct keeper_task *task, struct keeper *keeper)
{
    int ends[2];
    *keeper = (struct keeper){0};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    struct keeping keeping = {task, getpid(), ends[1]};
    *keeper = (struct keeper){fork(), ends[0]};
    if (keeper->process == 0) {
        close(ends[0]);
        keep(&keeping);
    }
    int cause = errno;
    close(ends[1]);
    if (keeper->process > 0 && receive_report(keeper, 0) > 0)
        return true;
    int status;
    if (keeper->process > 0 && waitpid(keeper->process, &status, 0) > 0)
        cause = WEXITSTATUS(status);
    close(ends[0]);
    *keeper = (struct keeper){0};
    errno = cause;
    return false;
}

bool keeper_is_busy(const struct keeper *keeper)
{
    return keeper->process && !keeper->report.is_over && !keeper->was_lost;
}

void keeper_update(struct keeper *keeper)
{
    for (ssize_t size; keeper_is_busy(keeper) && (size = receive_report(keeper, MSG_DONTWAIT)) >= 0;)
        keeper->was_lost = size == 0;
}

void keeper_relay(const struct keeper *keeper, int signal)
{
    if (keeper_is_busy(keeper))
        send(keeper->channel, &signal, sizeof signal, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void keeper_end_processes(struct keeper *keeper)
{
    if (!keeper->was_asked_to_end)
        keeper_relay(keeper, END_ALL);
    keeper->was_asked_to_end = true;
}

void keeper_dismiss(struct keeper *keeper)
{
    if (!keeper->process)
        return;
    shutdown(keeper->channel, SHUT_WR);
    while (receive_report(keeper, 0) > 0)
        ;
    close(keeper->channel);
    waitpid(keeper->process, NULL, 0);
    keeper->process = 0;
}
