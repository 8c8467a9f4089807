/* Follows a thread into and out of the allocator. Returns can go missing, as after a tail call into untraced code or
 * an exception. So a call is also dropped once an event shows that its frame is gone. */
#include "report/simulate/allocator_calls.h"

#include "base/numbers.h"

enum {
    DEEPEST_NESTING = 64 << 10 /* bytes; a frame that lies further down is on another stack */
};

/* Whether `next`, which begins at this point, lies within `outer` or carries it on in the same frame. */
static bool lies_within(const struct allocator_call *outer, const struct allocator_call *next,
                        enum allocator_point point)
{
    if (!outer->function || outer->frame - next->frame > DEEPEST_NESTING)
        return false;
    if (outer->frame != next->frame)
        return outer->will_end;
    return point != POINT_CALL && (outer->will_end || (point == POINT_ENTRY && next->function != ALLOCATOR_NONE));
}

/* A function that has no result gets no probe behind its call. */
static bool is_sure_to_end(enum allocator_function function, enum allocator_point point)
{
    return point == POINT_ENTRY || (point == POINT_CALL && function != ALLOCATOR_FREE && function != ALLOCATOR_MUNMAP);
}

/* A wrapper that was entered by a tail call may end unseen, so it lends its site only once. */
static void borrow_site(struct allocator_calls *calls, struct allocator_call *call)
{
    struct allocator_call *wrapper = &calls->wrapper;
    if (!wrapper->function || (calls->has_wrapper_allocated && !wrapper->will_end))
        return;
    call->module = wrapper->module;
    call->place = wrapper->place;
    calls->has_wrapper_allocated = true;
}

static enum call_progress begin(struct allocator_calls *calls, struct allocator_call *call, enum allocator_point point)
{
    struct allocator_call *wrapper = &calls->wrapper;
    if (wrapper->frame - call->frame > DEEPEST_NESTING || (wrapper->frame == call->frame && point == POINT_CALL))
        wrapper->function = ALLOCATOR_NONE;
    if (lies_within(&calls->open, call, point)) {
        if (calls->open.frame == call->frame)
            calls->open.will_end = point == POINT_ENTRY;
        return CALL_UNCHANGED;
    }
    calls->open.function = ALLOCATOR_NONE;
    if (call->function == ALLOCATOR_NONE || call->function >= ALLOCATOR_CATCH)
        return CALL_UNCHANGED;
    if (call->function == ALLOCATOR_STRDUP || call->function == ALLOCATOR_WRAPPER) {
        if (!wrapper->function || !wrapper->will_end) {
            *wrapper = *call;
            calls->has_wrapper_allocated = false;
        }
        return CALL_UNCHANGED;
    }
    borrow_site(calls, call);
    calls->open = *call;
    return CALL_BEGINS;
}

/* Closes the call if this frame is its own or lies further out. Returns whether it is its own. */
static bool try_end(struct allocator_call *open, uint64_t frame, struct allocator_call *call)
{
    if (!open->function || frame < open->frame)
        return false;
    *call = *open;
    open->function = ALLOCATOR_NONE;
    return frame == open->frame;
}

enum call_progress allocator_calls_take(struct allocator_calls *calls, const struct trace_record *group,
                                        struct allocator_call *call, uint64_t *result)
{
    enum allocator_point point = point_of_event(group->flow);
    if (!group->size)
        return CALL_UNCHANGED;
    *call = (struct allocator_call){function_of_event(group->flow), allocator_frame(point, group[1].address),
                                    .module = (struct memory_module *)group->address, .place = group->step};
    for (size_t i = 0; i + 1 < group->size && i < COUNT_OF(call->arguments); i++)
        call->arguments[i] = group[2 + i].address;
    call->will_end = is_sure_to_end(call->function, point);
    if (point < POINT_RETURN)
        return begin(calls, call, point);
    uint64_t frame = call->frame;
    *result = call->arguments[0];
    if (try_end(&calls->open, frame, call))
        return CALL_ENDS;
    return try_end(&calls->wrapper, frame, call) && call->function == ALLOCATOR_STRDUP && !calls->has_wrapper_allocated
               ? CALL_ENDS
               : CALL_UNCHANGED;
}
