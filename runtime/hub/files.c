/* The files of threads. No descriptor stays open. */
#include "hub.h"

int64_t open_stream(const struct stream *stream, const char *suffix)
{
    struct runtime_state *state = module_state();
    take_lock(&module_gate()->lock);
    start_path(state, process_hub()->key);
    text_add(&state->path, "-");
    text_add_decimal(&state->path, stream->number);
    text_add(&state->path, suffix);
    int64_t descriptor = system_open(state->path.bytes, O_RDWR | O_CREAT | O_NOFOLLOW);
    release_lock(&module_gate()->lock);
    return descriptor;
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
