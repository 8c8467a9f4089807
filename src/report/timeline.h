/* One thread's events, made into frames that nest.
 *
 * An event names its frame by the place of the return address. An event in an outer frame shows that the inner ones
 * were left, by an exception, a longjmp or a switch to another stack; they are closed there. If one of them turns up
 * again, as a coroutine's does, it is opened again with its callers, which counts as no call. */
#pragma once

#include "recording/calls/calls.h"
#include "report/trace_names.h"

#include <stdio.h>

enum step_kind {
    STEP_CALL,
    STEP_REOPEN,
    STEP_RETURN,
    STEP_LEAVE,      /* without returning */
    STEP_UNFINISHED, /* the stream ends inside it */
};

struct timeline_step {
    enum step_kind kind;
    uint32_t function;
    uint32_t depth; /* of the frame; the outermost has zero */
    uint64_t time;
    uint64_t duration; /* of a frame that closes */
};

struct open_frame {
    uint64_t place;
    uint64_t start;
    uint32_t function;
};

struct timeline {
    struct event_reader reader; /* its callers belong to the last STEP_CALL */
    const struct traced_thread_file *thread;
    VECTOR(struct open_frame) frames;
    struct map left; /* by place: the function plus one, times 2^32, plus the distance to its caller's place */
    VECTOR(struct timeline_step) steps; /* of the event at hand */
    size_t next_step;
};

/* The timeline needs timeline_close even after a failure. */
struct error *timeline_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                            struct timeline *timeline);

/* NULL at the end. The step holds until the next call. */
const struct timeline_step *timeline_next(struct timeline *timeline);

/* Fails if the stream turned out to be damaged. */
struct error *timeline_close(struct timeline *timeline);

static inline bool step_opens(const struct timeline_step *step)
{
    return step->kind <= STEP_REOPEN;
}

/* Prints all threads' steps in the order of time, one a line. */
struct error *print_timeline(const struct trace_names *names, uint64_t skip, uint64_t limit);

struct error *export_chrome(const struct trace_names *names, FILE *output);
struct error *export_perfetto(const struct trace_names *names, FILE *output);
