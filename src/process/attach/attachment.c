/* Checks and locks a process, runs the guardian, and finds the forked processes that have inherited implants. */
#include "process/attach/attachment.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/map.h"
#include "base/memory.h"
#include "process/attach/undo_log.h"
#include "process/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOCK_ATTEMPTS = 300, /* enough for a guardian to finish */
    LOCK_PAUSE_MICROSECONDS = 10000,
    MAX_GENERATIONS = 100, /* of processes that fork while Graft lets go */
};

static int open_in_proc(pid_t process, const char *name)
{
    char *path = text_format("/proc/%d/%s", process, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    int cause = errno;
    free(path);
    errno = cause;
    return descriptor;
}

static struct error *check_permission(pid_t process)
{
    int memory = open_in_proc(living_thread(process), "mem");
    if (memory < 0)
        return ptrace_refusal(process);
    close(memory);
    return NULL;
}

static struct error *lock_process(struct attachment *attachment)
{
    attachment->lock = open_in_proc(attachment->process, ".");
    if (attachment->lock < 0)
        return ptrace_refusal(attachment->process);
    for (uint32_t attempt = 0; flock(attachment->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; attempt++) {
        if (attempt == LOCK_ATTEMPTS)
            return error_create("process %d: another Graft is attached to it; let that one finish first",
                                attachment->process);
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return NULL;
}

static bool has_shadow_stack(pid_t thread)
{
    char *status = procfs_read_text(thread, "status");
    bool has_one = strstr(status, "x86_Thread_features:\tshstk");
    free(status);
    return has_one;
}

/* Refuses a thread that the probes could kill, or that is traced already. */
static struct error *check_thread(pid_t process, pid_t thread)
{
    if (thread_has_sandbox(thread))
        return error_create("process %d: its seccomp filter might kill it for the probes' system calls; run Graft in "
                            "the same container, or use `graft record samples`",
                            process);
    if (has_shadow_stack(thread))
        return error_create("process %d: has a shadow stack, which the probes would offend; start it under "
                            "`graft record` instead",
                            process);
    errno = EPERM;
    return procfs_status_number(thread, "TracerPid") ? ptrace_refusal(process) : NULL;
}

static struct error *check_threads(pid_t process)
{
    index_vector threads = {0};
    struct error *error = NULL;
    procfs_list_threads(process, &threads);
    vector_for_each (thread, &threads)
        error = error ? error : check_thread(process, (pid_t)*thread);
    vector_deinit(&threads);
    return error;
}

struct error *attachment_begin(pid_t process, struct attachment *attachment)
{
    *attachment = (struct attachment){process, process_identity(getpid()), .lock = -1, .lifeline = -1};
    TRY(check_permission(process));
    TRY(lock_process(attachment));
    TRY(check_threads(process));
    return implants_remove(process);
}

/* Lists the identities of the processes that are no older than this Graft, the oldest first. */
static address_vector list_younger_processes(uint64_t attacher)
{
    text_vector names = {0};
    address_vector identities = {0};
    error_destroy(folder_list("/proc", &names));
    vector_for_each (name, &names) {
        pid_t process = (pid_t)strtol(*name, NULL, 10);
        uint64_t identity = process > 0 ? process_identity(process) : 0;
        if (identity >> OWNER_PID_BITS >= attacher >> OWNER_PID_BITS)
            vector_push(&identities, identity);
    }
    texts_deinit(&names);
    addresses_sort_unique(&identities);
    return identities;
}

/* Whether a process has the implants in memory of its own. A child of vfork shares its parent's, so stopping the
 * child would not stop all who run there. */
static bool has_own_implants(const struct attachment *attachment, const implant_vector *implants, pid_t process)
{
    bool has_any = false;
    vector_for_each (implant, implants)
        has_any = has_any || undo_log_is_at(process, implant->start, attachment->attacher);
    return has_any && syscall(SYS_kcmp, process, (pid_t)procfs_status_number(process, "PPid"), KCMP_VM, 0, 0) != 0;
}

/* Forked processes are recognized by their undo logs, since their parents may have ended. Any of them may fork again
 * meanwhile, so the search repeats until it finds none. */
struct error *attachment_let_go(const struct attachment *attachment, const implant_vector *implants)
{
    struct error *error = implants_remove(attachment->process);
    struct map seen = {0};
    bool has_found_any = true;
    for (uint32_t generation = 0; has_found_any && generation < MAX_GENERATIONS; generation++) {
        address_vector identities = list_younger_processes(attachment->attacher);
        has_found_any = false;
        vector_for_each (identity, &identities) {
            pid_t process = process_of_identity(*identity);
            if (process == attachment->process || (*map_at(&seen, *identity))++ ||
                !has_own_implants(attachment, implants, process))
                continue;
            has_found_any = true;
            error = error_first(error, implants_remove(process));
        }
        vector_deinit(&identities);
    }
    map_deinit(&seen);
    return error;
}

/* Waits for Graft to die, and then detaches. The guardian calls setsid, to outlive a signal to Graft's process
 * group. It shares the lock, so no other Graft can disturb it. */
static void run_guardian(const struct attachment *attachment, const implant_vector *implants, int lifeline)
{
    char unused;
    setsid();
    prctl(PR_SET_NAME, "graft-guardian");
    while (read(lifeline, &unused, sizeof unused) < 0 && errno == EINTR) {
    }
    /* A process closes its files before it releases its tracees. */
    while (process_identity(process_of_identity(attachment->attacher)) == attachment->attacher)
        usleep(1000);
    error_destroy(attachment_let_go(attachment, implants));
}

struct error *attachment_start_guardian(struct attachment *attachment, const implant_vector *implants)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno("cannot make a pipe");
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        run_guardian(attachment, implants, ends[0]);
        _exit(EXIT_SUCCESS);
    }
    struct error *error = child < 0 ? error_from_errno("cannot start a process") : NULL;
    close(ends[0]);
    attachment->lifeline = ends[1];
    attachment->guardian = child < 0 ? 0 : child;
    return error;
}

void attachment_end(struct attachment *attachment)
{
    if (attachment->guardian && kill(attachment->guardian, SIGKILL) == 0)
        waitpid(attachment->guardian, NULL, 0);
    if (attachment->lifeline >= 0)
        close(attachment->lifeline);
    if (attachment->lock >= 0)
        close(attachment->lock);
}
