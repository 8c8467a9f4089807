/* A *track* is one thread of a trace, as a filter leaves it. Its steps nest properly too.
 *
 * With a pattern, the outermost matching calls have depth zero. A call that crosses an edge of the window is *clipped*:
 * it opens or closes at that edge, and its duration is the part within. `min_time` goes by the whole call. A track
 * needs memory for the open stack frames only. */
#pragma once

#include "report/call_trace.h"

struct track_step {
    struct timeline_step step;
    const struct call_details *details; /* of the call; those of its end come with the step that closes it */
    bool is_clipped;                    /* the step stands at an edge of the window */
    bool is_whole;                      /* track_join has made it of a call and its return, whose duration it has */
};

struct track_frame {
    struct timeline_step opening;
    struct call_details details;
};

struct track {
    const struct call_trace *trace;
    struct filter filter; /* its `min_time` may be raised at any time */
    struct function_matcher matcher;
    bool wants_details;
    void *reader; /* NULL for a thread that the filter leaves out */

    /* The open stack frames that the pattern and the depth admit, the outermost first. The first `shown` of them have
     * been opened by a step. The others wait until they reach the window, and have lasted for `min_time`. */
    VECTOR(struct track_frame) frames;
    size_t shown;
    uint32_t first_depth;       /* that the source gave the first of them */
    uint64_t paused_before;     /* the thread's pauses until the window's start */
    uint64_t paused_at_end;     /* and until its end */
    struct timeline_step ahead; /* the source's last step */
    bool has_ahead;             /* it is yet to be dealt with */
    struct call_details closed; /* of the call that the last step closed */
    struct track_step current;
    struct track_step joined; /* what track_join gave */
    bool repeats_current;     /* track_join has read `current` too early */
    struct filter_counts counts;
};

/* Opens a thread through `filter`, which need not be the trace's. Without `wants_details`, all details stay empty. The
 * track needs track_close even after a failure. */
struct error *track_open(const struct call_trace *trace, size_t thread, const struct filter *filter, bool wants_details,
                         struct track *track);

/* Returns the next step, which is valid until the next call; NULL at the end. */
const struct track_step *track_next(struct track *track);

/* Takes the track's last step, a STEP_CALL. If the call returns with no step in between, this consumes that return and
 * gives one step for the whole call. Otherwise it gives the same step again. */
const struct track_step *track_join(struct track *track);

/* Frees the track. Fails if the recording turned out to be damaged. */
struct error *track_close(struct track *track);

/* Reads every thread through the trace's filter, and adds its calls and times to the tree, under a new root. */
struct error *call_tree_add_trace(const struct call_trace *trace);

/* The same for one thread. */
struct error *call_tree_add_track(const struct call_trace *trace, size_t thread);
