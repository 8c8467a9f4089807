/* The files of threads. No descriptor stays open. */
#include "hub.h"

/* The caller holds the gate's lock. */
static int64_t open_file(const struct stream *stream, const char *suffix)
{
    struct runtime_state *state = module_state();
    start_path(state, process_hub()->key);
    text_add(&state->path, "-");
    text_add_decimal(&state->path, stream->number);
    text_add(&state->path, suffix);
    return system_open(state->path.bytes, O_RDWR | O_CREAT | O_NOFOLLOW);
}

int64_t open_stream(const struct stream *stream, const char *suffix)
{
    take_lock(&module_gate()->lock);
    int64_t descriptor = open_file(stream, suffix);
    release_lock(&module_gate()->lock);
    return descriptor;
}

int64_t borrow_descriptor(const struct stream *stream, const char *suffix)
{
    uint32_t *open_streams = &process_hub()->open_streams;
    for (;; SYSTEM_CALL(__NR_sched_yield)) {
        take_lock(&module_gate()->lock);
        bool may_come_free = __atomic_load_n(open_streams, __ATOMIC_ACQUIRE);
        int64_t descriptor = open_file(stream, suffix);
        __atomic_fetch_add(open_streams, descriptor >= 0, __ATOMIC_RELEASE);
        release_lock(&module_gate()->lock);
        if (descriptor != -EMFILE || !may_come_free)
            return descriptor;
    }
}

void return_descriptor(int64_t descriptor)
{
    if (descriptor < 0)
        return;
    system_close(descriptor);
    __atomic_fetch_sub(&process_hub()->open_streams, 1, __ATOMIC_RELEASE);
}

void give_up_stream(struct stream *stream, uint64_t *dropped, int64_t failure)
{
    struct hub *hub = process_hub();
    stream->dropped = dropped ? dropped : &hub->dropped;
    take_lock(&module_gate()->lock);
    if (!__atomic_exchange_n(&hub->has_warned, true, __ATOMIC_RELAXED))
        report_loss(module_state(), failure);
    release_lock(&module_gate()->lock);
}
