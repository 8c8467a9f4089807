/* The *sharing tracker* gathers, for each thread alone, what it reads and writes and how often. shared_lines.h then
 * compares the threads. Since nothing depends on the order in which threads ran or are replayed, neither do the
 * findings. The tracker looks at the recording's modules, so it must run in the thread that decodes. */
#pragma once

#include "report/simulate/lifetimes.h"
#include "report/simulate/machine.h"
#include "report/simulate/use_counts.h"

struct thread_uses {
    struct use_table table;
    struct map blocks; /* by the start of a block that the thread has allocated: the largest size that one had there */
    uint64_t random;   /* chooses the batches of a sample */
};

struct sharing_tracker {
    struct lifetimes lifetimes;
    VECTOR(struct thread_uses) threads;      /* by the thread's number */
    uint32_t weight;                         /* how many accesses each counted one stands for */
    const struct machine *machine;           /* NULL if it is fed by sharing_tracker_take */
    struct data_place places[BATCH_RECORDS]; /* of the stores in the machine's present batch */
};

/* Makes a tracker that counts a random part of the accesses, and knows nothing of data. That is cheap, and enough to
 * notice much false sharing. It is fed with sharing_tracker_take. Returns NULL if no process has two threads. */
struct sharing_tracker *sharing_tracker_create_rough(const struct memory_recording *recording);
void sharing_tracker_take(struct sharing_tracker *tracker, const struct trace_batch *batch);

/* Makes a tracker that counts every access behind the machine's warm-up. `data` must observe the machine already. */
struct sharing_tracker *sharing_tracker_create(const struct memory_recording *recording, struct machine *machine,
                                               struct data_tracker *data);

void sharing_tracker_destroy(struct sharing_tracker *tracker);
