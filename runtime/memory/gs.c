/* Shares the GS base with the program. The runtime takes it only while the program leaves it at zero. Once the
 * program sets it, or reaches an instruction or a system call that uses it, all probes of the process are retired
 * and the rest of the trace is lost. */
#include "memory.h"

#include <asm/prctl.h>

enum {
    /* The low bits of a GS base that points to a sink. They tell other modules that it is not the program's. */
    SINK_TAG = 0x95b,
    SINK_ROOM = 64 << 10, /* bytes that probes log into the sink before it looks full */
};

_Static_assert(BUFFER_STRIDE + 3 * SINK_ROOM <= RUNTIME_SINK_SIZE, "threads that share the sink overrun its limit");

/* gs_base and set_gs_base may run on the program's stack, so they bypass watched_system_call. */
uint64_t gs_base(void)
{
    uint64_t base = 0;
    if (module_state()->has_base_instructions)
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    else
        system_call6(__NR_arch_prctl, ARCH_GET_GS, (int64_t)&base, 0, 0, 0, 0);
    return base;
}

/* If the system call is refused, the instruction is the only hope, since probes fault without a base. */
void set_gs_base(uint64_t base)
{
    if (module_state()->has_base_instructions || system_call6(__NR_arch_prctl, ARCH_SET_GS, (int64_t)base, 0, 0, 0, 0))
        __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
}

bool is_base_of_program(uint64_t base)
{
    uint64_t hub = module_state()->control.hub;
    return base && base % PAGE_BYTES != SINK_TAG && !(hub && in_range(base, hub, CALLS_HUB_SIZE));
}

void use_sink(void)
{
    uint64_t sink = (uint64_t)config_place(graft_config.memory + RUNTIME_SINK_OFFSET);
    uint64_t cursor = align_up(sink + PAGE_BYTES + SINK_ROOM, BUFFER_STRIDE) - SINK_ROOM;
    __builtin_memcpy((void *)(sink + SINK_TAG + GS_CURSOR), &cursor, sizeof cursor);
    set_gs_base(sink + SINK_TAG);
}

void release_gs(void)
{
    uint64_t base = gs_base();
    if (base && !is_base_of_program(base))
        set_gs_base(0);
}

void yield_gs(void)
{
    struct hub *hub = process_hub();
    bool is_first = !__atomic_exchange_n(&hub->has_yielded_gs, true, __ATOMIC_RELAXED);
    bool is_yielded = retire_all_modules();
    is_yielded &= retire_probes(&graft_config);
    if (!is_first)
        return;
    take_lock(&module_gate()->lock);
    report_loss(module_state(), is_yielded ? FAILURE_GS_YIELDED : FAILURE_GS_KEPT);
    release_lock(&module_gate()->lock);
}
