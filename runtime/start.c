#include "runtime.h"

#include <linux/mman.h>
#include <linux/time_types.h>

enum {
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
    if (failure == -EPROTO)
        return "it is a recording of another kind or version";
    return failure == -ESRCH ? "/proc/self/environ cannot be read" : "a system call failed";
}

/* A write that fails may raise a deadly signal. All are blocked here, so it can be taken back, unless the program
 * had one pending already. */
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

/* An empty file needs no disk block, so even a full disk can count the loss. */
void report_loss(struct runtime_state *state, int64_t failure)
{
    struct text *text = &state->path;
    text_set(text, "graft: cannot record into ");
    text_add(text, state->folder.length ? state->folder.bytes : "$GRAFT_OUTPUT");
    text_add(text, ": ");
    text_add(text, cause_of(failure));
    text_add(text, "; the program runs on. ");
    bool is_fixed = *(const char *)config_place(graft_config.folder);
    text_add(text,
             is_fixed ? "Have Graft record where this process can write\n" : "Set GRAFT_OUTPUT to another folder\n");
    warn(text);
    if (!state->folder.length || failure == -EPROTO)
        return;

    uint64_t identity = process_identity(state, 0);
    text_set(text, state->folder.bytes);
    text_add(text, "/" RECORDING_LOSS_PREFIX);
    text_add_hex(text, identity ^ state->host ^ graft_config.key);
    int64_t descriptor = system_open(text->bytes, O_WRONLY | O_CREAT | O_EXCL);
    if (descriptor >= 0)
        system_close(descriptor);
}

static enum runtime_stage start_first_time(struct runtime_state *state)
{
    if (is_secure_process(state))
        return STAGE_OFF;
    state->host = host_identity(state);
    int64_t failure = find_folder(state);
    if (!failure)
        failure = prepare_folder(state);
    if (!failure)
        failure = begin_process(state, false);
    if (failure) {
        report_loss(state, failure);
        return STAGE_OFF;
    }
    return STAGE_RECORDING;
}

static enum runtime_stage start_after_fork(struct runtime_state *state)
{
    int64_t failure = begin_process(state, true);
    if (failure)
        report_loss(state, failure);
    return failure ? STAGE_OFF : STAGE_RECORDING;
}

/* Other threads wait, so that none counts into memory that is about to be replaced. */
void start_recording(void)
{
    struct gate *gate = module_gate();
    struct runtime_state *state = module_state();
    uint64_t mask = hold_signals();
    SYSTEM_CALL(__NR_madvise, gate, RUNTIME_PRIVATE_OFFSET, MADV_WIPEONFORK); /* a child must not inherit the lock */
    take_lock(&gate->lock);
    if (!gate->is_open && state->control.stage != STAGE_OFF)
        state->control.stage = state->control.stage == STAGE_NEW ? start_first_time(state) : start_after_fork(state);
    __atomic_store_n(&gate->is_open, 1, __ATOMIC_RELEASE);
    release_lock(&gate->lock);
    restore_signals(mask);
}
