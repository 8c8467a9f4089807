/* Replays the *excerpt* of a `memory` recording: the part that the user has chosen by time, or by a count. An excerpt
 * starts and ends between instructions. A trace has times only at its time markers, so a window of time takes each
 * stretch between two markers whole, if the stretch starts in the window. */
#pragma once

#include "recording/memory/records.h"

struct replay_progress {
    void *context;
    void (*show)(void *context, double share_done);
    bool has_instructions; /* the replay sets this: whether the excerpt had any */
};

/* Replays the recording's `excerpt`, of one thread or, if `thread` is NULL, of all. The sink also gets the earlier
 * records that later ones depend on: those of pages and of data. Where there are none, whole chunks are left out
 * undecoded. `progress` may be NULL. */
struct error *replay_excerpt(struct memory_recording *recording, const struct memory_thread *thread,
                             struct trace_sink sink, struct replay_progress *progress);

/* About how many records the thread has in the excerpt's window of time. */
uint64_t estimate_records(const struct memory_recording *recording, const struct memory_thread *thread);
