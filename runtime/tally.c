/* The tally is a page of the recording that stays mapped, also in forked children. Writing there takes no system call,
 * so it can tell what a sandbox did: losses are counted in it, and each system call of the runtime is marked in it for
 * as long as the call lasts. A breadcrumb that outlives its process names the call for which seccomp killed it. */
#include "runtime.h"

#include <linux/mman.h>
#include <linux/prctl.h>

static int64_t map_tally(struct runtime_state *state, int64_t descriptor)
{
    void *place = config_place(graft_config.memory + RUNTIME_TALLY_OFFSET);
    int64_t result = SYSTEM_CALL(__NR_mmap, place, sizeof(struct tally), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                                 descriptor, 0);
    if (result < 0)
        return result;
    fill_file_header(place, TALLY_FORMAT, offsetof(struct tally, breadcrumbs));
    __atomic_store_n(&state->tally, (struct tally *)place, __ATOMIC_RELEASE);
    return 0;
}

static int64_t open_tally(struct runtime_state *state, uint64_t key, int32_t flags)
{
    start_path(state, key);
    text_add(&state->path, TALLY_SUFFIX);
    return system_open(state->path.bytes, O_RDWR | O_NOFOLLOW | flags);
}

void join_tally_of_graft(struct runtime_state *state)
{
    int64_t descriptor = graft_config.packer ? open_tally(state, graft_config.packer, 0) : -ENOENT;
    if (descriptor < 0)
        return;
    map_tally(state, descriptor);
    system_close(descriptor);
}

void make_tally(struct runtime_state *state)
{
    int64_t descriptor = open_tally(state, state->host ^ (uint64_t)SYSTEM_CALL(__NR_geteuid), O_CREAT);
    if (descriptor < 0)
        return;
    if (system_file_size(descriptor) == sizeof(struct tally) || !reserve_space(descriptor, 0, sizeof(struct tally)))
        map_tally(state, descriptor);
    system_close(descriptor);
}

bool tally_loss(void)
{
    struct tally *tally = module_state()->tally;
    if (tally)
        __atomic_fetch_add(&tally->lost, 1, __ATOMIC_RELAXED);
    return tally;
}

/* The top of the private stack on which this runs, or NULL on the program's stack. */
static struct private_stack_top *own_stack_top(void)
{
    uint64_t stacks = (uint64_t)config_place(graft_config.memory + RUNTIME_STACKS_OFFSET);
    uint64_t index = ((uint64_t)__builtin_frame_address(0) - stacks) / PRIVATE_STACK_SIZE;
    return index < PRIVATE_STACK_COUNT ? (struct private_stack_top *)(stacks + (index + 1) * PRIVATE_STACK_SIZE) - 1
                                       : NULL;
}

static int64_t call_with_breadcrumb(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f)
{
    uint16_t *breadcrumb = own_breadcrumb();
    *breadcrumb = (uint16_t)(number + 1);
    int64_t result = system_call6(number, a, b, c, d, e, f);
    *breadcrumb = 0;
    return result;
}

static bool is_brief(int64_t number)
{
    return number == __NR_gettid || number == __NR_clock_gettime || number == __NR_arch_prctl;
}

static void note_refusal(int64_t number)
{
    struct tally *tally = module_state()->tally;
    if (tally && !tally->refused_call && number != __NR_prctl) /* no record is lost without prctl */
        tally->refused_call = (uint64_t)number + 1;
}

void note_forbidden_slow_path(void)
{
    note_refusal(__NR_rt_sigprocmask);
}

/* Any kill during a system call leaves the breadcrumb behind, which would then blame seccomp. So before its first call
 * that may take long, a slow path asks whether the thread has a filter at all, and stops marking if it has none. */
int64_t watched_system_call(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f)
{
    const struct runtime_state *state = module_state();
    if (state->filters && filters_would_kill(state->filters, number, (const int64_t[]){a, b, c, d, e, f})) {
        note_refusal(number);
        return -ENOSYS;
    }
    struct private_stack_top *top = state->tally ? own_stack_top() : NULL;
    if (top && top->sandbox == SANDBOX_UNKNOWN && !is_brief(number)) {
        top->sandbox = SANDBOX_PRESENT;
        if (SYSTEM_CALL(__NR_prctl, PR_GET_SECCOMP) == 0)
            top->sandbox = SANDBOX_ABSENT;
    }
    return top && top->sandbox != SANDBOX_ABSENT ? call_with_breadcrumb(number, a, b, c, d, e, f)
                                                 : system_call6(number, a, b, c, d, e, f);
}
