/* A *call trace* is a recording seen as threads of *steps*, which open and close stack frames and always nest properly.
 * Views, timeline exports and the call tree of `calls` read a trace, and need not know what kind of recording is behind
 * it. Each kind supplies a step_source; track.h reads one thread through the filter. */
#pragma once

#include "base/numbers.h"
#include "report/call_tree.h"
#include "report/filter.h"

enum step_kind {
    STEP_CALL,       /* opens a stack frame */
    STEP_REOPEN,     /* opens one that had been left */
    STEP_RETURN,     /* closes one */
    STEP_UNSEEN_END, /* closes one that ended by a tail call whose return no probe saw, at an estimated time */
    STEP_LEAVE,      /* closes one that did not return */
    STEP_UNFINISHED, /* closes one that is still open when the stream or the window ends */
};

struct timeline_step {
    enum step_kind kind;
    uint32_t function; /* an index into the `functions` of the trace's tree */
    uint32_t depth;    /* of the stack frame; the outermost has zero */
    uint64_t time;     /* in nanoseconds since the recording's start */
    uint64_t duration; /* when a stack frame closes: how long it was open, without pauses */
    uint64_t paused;   /* how long the thread has waited for Graft so far, which is not the program's time */
};

static inline bool step_opens(const struct timeline_step *step)
{
    return step->kind <= STEP_REOPEN;
}

/* Copies a step that has just been written. A plain assignment reads several fields at once, which stalls the processor
 * until their stores have finished; profiles of reading a trace were full of those stalls. */
static inline void step_copy(struct timeline_step *copy, const volatile struct timeline_step *step)
{
    copy->kind = step->kind;
    copy->function = step->function;
    copy->depth = step->depth;
    copy->time = step->time;
    copy->duration = step->duration;
    copy->paused = step->paused;
}

/* The program's time from one step of a thread to a later one. */
static inline uint64_t time_between(const struct timeline_step *earlier, const struct timeline_step *later)
{
    uint64_t time = later->time - earlier->time;
    uint64_t pause = later->paused - earlier->paused;
    return time > pause ? time - pause : 0;
}

/* The thread's pauses until `time`, which lies between two steps. A pause starts right after the event that causes it.
 */
static inline uint64_t paused_until(const struct timeline_step *earlier, const struct timeline_step *later,
                                    uint64_t time)
{
    return earlier->paused + min_u64(later->paused - earlier->paused, time - earlier->time);
}

/* What was recorded of a call beyond its function and its times. It owns its texts, which are printable. */
struct call_details {
    text_vector stack; /* a line for each caller in the native stack, the innermost first */
    char *arguments;   /* separated by commas; NULL unless they were recorded */
    char *result;      /* with errno, where that applies; NULL if there is none */
};

struct track_owner {
    struct tree_thread thread; /* its texts are borrowed, as is the next one */
    const char *process_name;
};

struct call_trace;

/* How to read one kind of recording. `reader` is the source's own state for one thread. */
struct step_source {
    /* Starts at the time `from` or earlier, by opening the stack frames that are open there. Leaves nothing to close if
     * it fails. */
    struct error *(*open)(const struct call_trace *trace, size_t thread, uint64_t from, void **reader);

    /* Returns false after the last step, by which all stack frames are closed. */
    bool (*next)(void *reader, struct timeline_step *step);

    /* Adds to a call's details what came with the last step, a STEP_CALL or a STEP_RETURN. May be NULL. */
    void (*describe)(void *reader, const struct timeline_step *step, struct call_details *details);

    /* Sets the thread's `cpu_time` and `cpu_span`, from its start to as far as it has been read. May be NULL. */
    void (*note_cpu_time)(void *reader, struct tree_thread *thread);

    /* Fails if the recording turned out to be damaged. */
    struct error *(*close)(void *reader);
};

/* For one thread. All that it points to must outlive it. Its tracks count in the tree's `filtered` what they keep. */
struct call_trace {
    const struct step_source *source;
    const void *recording;  /* for the source */
    struct call_tree *tree; /* names the functions; it may gain more while steps are read */
    const struct filter *filter;
    VECTOR(struct track_owner) threads;
};

static inline const char *trace_name(const struct call_trace *trace, uint32_t function)
{
    return trace->tree->functions.items[function].name;
}
