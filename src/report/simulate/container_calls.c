/* Keeps the stack of calls. As in allocator_calls.c, a call ends once an event shows that its frame is gone. */
#include "report/simulate/container_calls.h"

#include "recording/memory/data_format.h"

static void end_calls_below(container_call_vector *calls, uint64_t frame)
{
    while (calls->count && vector_last(calls)->frame < frame)
        calls->count--;
}

void container_calls_take(container_call_vector *calls, struct data_owners *owners, const struct trace_record *group)
{
    if (!group->size)
        return;
    enum allocator_point point = point_of_event(group->flow);
    uint64_t frame = allocator_frame(point, group[1].address);
    end_calls_below(calls, frame + (point == POINT_CALL || point == POINT_AFTER_CALL));
    if (function_of_event(group->flow) != ALLOCATOR_CONTAINER)
        return;
    struct data_owner *site = owner_of_call(owners, (struct memory_module *)group->address, group->step);
    if (site->is_in_library && calls->count)
        return;
    end_calls_below(calls, frame + 1);
    vector_push(calls, (struct container_call){frame, site, point == POINT_TAIL_CALL});
}

struct data_owner *container_calls_claim(container_call_vector *calls, struct data_owners *owners,
                                         struct data_owner *site)
{
    if (!calls->count || !site->is_in_library)
        return site;
    const struct container_call call = *vector_last(calls);
    calls->count -= call.is_tail_call;
    return owner_of_container(owners, call.site, site);
}
