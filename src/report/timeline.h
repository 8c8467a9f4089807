/* Turns one thread's events into a *timeline*: the steps of call_trace.h, which always nest properly, as the events
 * need not. Here a step's `function` is still an index into the recording's `functions`.
 *
 * An event identifies its stack frame by its *place*, the address at which the return address is stored. An event in an
 * outer stack frame shows that the inner ones were left, by an exception, a longjmp or a switch to another stack; they
 * are closed at that time. If one of them turns up again, as a coroutine's does, it is reopened together with its
 * callers, which does not count as a call.
 *
 * A function that makes a tail call into untraced code keeps its stack frame, until an event shows that the callee has
 * returned. If the callee is a traced import, that is opened below it, at the same place. */
#pragma once

#include "recording/calls/calls.h"
#include "report/call_trace.h"

/* What ends an open stack frame. */
enum frame_end {
    END_BY_OWN_PROBE,
    END_BY_CALLER,     /* its caller's probe; or failing that, any event that shows it to be gone */
    END_BY_NEXT_EVENT, /* no probe may see it return */
};

struct open_frame {
    uint64_t place;
    uint64_t start; /* the time at which it was opened */
    uint32_t function;
    uint8_t end;     /* an enum frame_end */
    bool is_import;  /* and the function that it leads to has not reported its own entry */
    uint64_t paused; /* the thread's pauses before it was opened */
};

/* The recording must outlive the timeline. */
struct timeline {
    struct event_reader reader; /* its callers belong to the last STEP_CALL */
    const struct traced_thread_file *thread;
    VECTOR(struct open_frame) frames; /* the outermost first */
    /* The stack frames that were left, by place: (function + 1) << 32 | the distance to the caller's place. The
     * distance is zero if the caller was not left with it, or lies far away. */
    struct map left;
    VECTOR(struct timeline_step) steps; /* those that the last event gave */
    size_t next_step;
    uint64_t paused; /* as of the last event */
};

/* The timeline needs timeline_close even after a failure. */
struct error *timeline_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                            struct timeline *timeline);

/* Goes to a place before the time `from` without reading up to there, if the stream allows, and opens the stack frames
 * that are open at that place. Call it once, before the first step. */
void timeline_start(struct timeline *timeline, uint64_t from);

/* Returns the next step, which is valid until the next call; NULL at the end. */
const struct timeline_step *timeline_next(struct timeline *timeline);

/* The arguments of the last step if that was a STEP_CALL, or its result if it was a STEP_RETURN; or NULL. */
const value_words *timeline_values(const struct timeline *timeline);

/* Frees the timeline. Fails if the stream turned out to be damaged. */
struct error *timeline_close(struct timeline *timeline);
