/* Opens the files of threads' streams, each only for a moment, and gives up a stream that cannot be written. */
#include "hub.h"

static const char *path_of_stream(struct text *path, uint32_t number, const char *suffix)
{
    text_set(path, module_state()->folder.bytes);
    text_add(path, "/");
    text_add_hex(path, process_hub()->key);
    text_add(path, "-");
    text_add_decimal(path, number);
    text_add(path, suffix);
    return path->bytes;
}

void remove_stream_file(const struct stream *stream, const char *suffix)
{
    struct text path;
    SYSTEM_CALL(__NR_unlink, path_of_stream(&path, stream->number, suffix));
}

void make_files_private(struct runtime_state *state, struct hub *hub)
{
    static const char suffixes[][8] = {CALLS_SUFFIX, RING_SUFFIX, TRACE_SUFFIX, PAGES_SUFFIX};
    hub->is_private = true;
    for (uint32_t number = 0; number < hub->stream_count; number++)
        for (size_t i = 0; i < sizeof suffixes / sizeof *suffixes; i++)
            SYSTEM_CALL(__NR_chmod, path_of_stream(&state->path, number, suffixes[i]), 0600);
}

int64_t borrow_descriptor(const struct stream *stream, const char *suffix)
{
    uint32_t *open_streams = &process_hub()->open_streams;
    for (;; SYSTEM_CALL(__NR_sched_yield)) {
        take_lock(&module_gate()->lock);
        bool may_come_free = __atomic_load_n(open_streams, __ATOMIC_ACQUIRE);
        int64_t descriptor = create_file(path_of_stream(&module_state()->path, stream->number, suffix), O_RDWR,
                                         process_hub()->is_private);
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
    else if (!dropped)
        tally_loss();
    release_lock(&module_gate()->lock);
}
