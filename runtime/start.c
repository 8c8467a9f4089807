/* Starts recording in a process, and warns of what cannot be recorded. */
#include "runtime.h"

#include <linux/auxvec.h>
#include <linux/mman.h>
#include <linux/time_types.h>

enum {
    HAS_BASE_INSTRUCTIONS = 2, /* in AT_HWCAP2 */
    STANDARD_ERROR = 2,
    SIGNAL_BROKEN_PIPE = 13,
    SIGNAL_FILE_TOO_LARGE = 25,
};

static const char *cause_of(int64_t failure)
{
    if (failure == -ENOENT || failure == -ENOTDIR)
        return "no such folder";
    if (failure == -EACCES || failure == -EPERM || failure == -EROFS)
        return "it is not writable";
    if (failure == -ENOSPC || failure == -EDQUOT || failure == -EFBIG)
        return "no space left";
    if (failure == -E2BIG)
        return "the process has more traced functions than events can number";
    if (failure == -ENOMEM)
        return "the process has no address space to spare";
    if (failure == -EMFILE)
        return "the process has no free descriptor";
    if (failure == -ENOSYS)
        return "a system call is forbidden, perhaps by seccomp";
    if (failure == -EPROTO)
        return "it is a recording of another kind or version";
    return failure == -ESRCH ? "/proc/self/environ cannot be read" : "a system call failed";
}

/* A write that fails may raise a deadly signal. All signals are blocked here, so it can be consumed, unless the
 * program had the same one pending already. */
void warn(const struct text *message)
{
    uint64_t pending = 0;
    SYSTEM_CALL(__NR_rt_sigpending, &pending, sizeof pending);
    int64_t result = SYSTEM_CALL(__NR_write, STANDARD_ERROR, message->bytes, message->length);
    if (result != -EPIPE && result != -EFBIG)
        return;
    uint64_t raised = UINT64_C(1) << ((result == -EPIPE ? SIGNAL_BROKEN_PIPE : SIGNAL_FILE_TOO_LARGE) - 1);
    const struct __kernel_timespec at_once = {0};
    if (!(pending & raised))
        SYSTEM_CALL(__NR_rt_sigtimedwait, &raised, NULL, &at_once, sizeof raised);
}

static const char *remedy_for(int64_t failure)
{
    if (failure == -ENOMEM)
        return "Raise `ulimit -v`\n";
    if (failure == -EMFILE)
        return "Raise `ulimit -n`\n";
    if (failure == -ENOSYS)
        return "Turn the program's sandbox off\n";
    bool is_fixed = *(const char *)config_place(graft_config.folder);
    return is_fixed ? "Have Graft record where this process can write\n" : "Set GRAFT_OUTPUT to another folder\n";
}

static void describe_loss(struct runtime_state *state, int64_t failure, struct text *text)
{
    if (failure == FAILURE_GS_YIELDED || failure == FAILURE_GS_KEPT) {
        text_set(text, "graft: the program uses the GS register, which memory traces need too; ");
        text_add(text, failure == FAILURE_GS_YIELDED
                           ? "the trace of this process ends here, and the program runs on\n"
                           : "the probes cannot be taken out, so it may go wrong. Record calls or counts instead\n");
        return;
    }
    text_set(text, "graft: cannot record into ");
    text_add(text, state->folder.length ? state->folder.bytes : "$GRAFT_OUTPUT");
    text_add(text, ": ");
    text_add(text, cause_of(failure));
    text_add(text, "; the program runs on. ");
    text_add(text, remedy_for(failure));
}

/* Counts a loss by creating an empty file. That needs no disk block, so it works even on a full disk. */
static bool leave_loss_file(struct runtime_state *state)
{
    uint64_t identity = process_identity(state, 0);
    text_set(&state->path, state->folder.bytes);
    text_add(&state->path, "/" RECORDING_LOSS_PREFIX);
    text_add_hex(&state->path, identity ^ state->host ^ graft_config.key);
    int64_t descriptor = create_file(state->path.bytes, O_WRONLY | O_EXCL, false);
    if (descriptor >= 0)
        system_close(descriptor);
    return descriptor >= 0;
}

/* Counts a loss by reading one byte from Graft's FIFO; Graft counts the bytes that are missing. A process that was
 * started inside a sandbox may be unable to write anywhere, but it can read, or it could not have been loaded. */
static void read_from_loss_pipe(void)
{
    const char *path = config_place(graft_config.loss_pipe);
    int64_t descriptor = *path ? system_open(path, O_RDONLY | O_NONBLOCK) : -ENOENT;
    if (descriptor < 0)
        return;
    SYSTEM_CALL(__NR_read, descriptor, &(char){0}, 1);
    system_close(descriptor);
}

void report_loss(struct runtime_state *state, int64_t failure)
{
    describe_loss(state, failure, &state->path);
    warn(&state->path);
    if (state->folder.length && failure != -EPROTO && !leave_loss_file(state) && !tally_loss())
        read_from_loss_pipe();
}

/* Graft's tally is mapped first, so that it shows if a sandbox kills the process for any later system call. */
static enum runtime_stage start_first_time(struct runtime_state *state)
{
    if (graft_config.packer && !find_folder(state))
        join_tally_of_graft(state);
    state->has_base_instructions = auxiliary_value(state, AT_HWCAP2) & HAS_BASE_INSTRUCTIONS;
    if (is_secure_process(state)) {
        if (!tally_loss())
            read_from_loss_pipe();
        return STAGE_OFF;
    }
    state->host = host_identity(state);
    state->is_private = graft_config.is_private || is_private_program();
    int64_t failure = find_folder(state);
    if (!failure)
        failure = prepare_folder(state);
    if (!failure)
        failure = begin_process(state, false);
    if (failure)
        report_loss(state, failure);
    return failure ? STAGE_OFF : STAGE_RECORDING;
}

static enum runtime_stage start_after_fork(struct runtime_state *state)
{
    int64_t failure = begin_process(state, true);
    if (failure)
        report_loss(state, failure);
    return failure ? STAGE_OFF : STAGE_RECORDING;
}

/* Other threads wait at the lock, so that none counts into memory that is about to be replaced by a file. */
void start_recording(void)
{
    struct gate_page *gate = module_gate();
    struct runtime_state *state = module_state();
    if (__atomic_load_n(&gate->is_open, __ATOMIC_ACQUIRE))
        return;
    if (!state->host) /* a child must not inherit the locks; the advice itself is inherited */
        SYSTEM_CALL(__NR_madvise, gate, RUNTIME_PRIVATE_OFFSET, MADV_WIPEONFORK);
    take_lock(&gate->lock);
    if (!gate->is_open && state->control.stage != STAGE_OFF)
        state->control.stage = state->control.stage == STAGE_NEW ? start_first_time(state) : start_after_fork(state);
    __atomic_store_n(&gate->is_open, 1, __ATOMIC_RELEASE);
    release_lock(&gate->lock);
}
