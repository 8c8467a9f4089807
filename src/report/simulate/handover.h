/* Mends the order of events for blocks that pass between threads.
 *
 * A replay takes threads in *turns*, each from one time marker to the next, in the order of their starts. Turns that
 * really overlapped come one after the other. So when one thread allocates and another uses and frees, either side may
 * come too early:
 *
 * - The user comes first, and touches or frees addresses that have no block yet. Those are *orphans*. The next block
 *   that another thread allocates there adopts them, up to the first free.
 * - The allocating thread comes first, and gets addresses whose block has not been freed yet. That block is
 *   *displaced*: other threads go on seeing it, until one of them frees it.
 * - The user frees a block before the allocating thread's last use of it comes up. So a block that another thread frees
 *   *lingers*: the allocating thread still sees it, until a new block takes its place.
 *
 * By the end of a thread's turn, all turns that overlap it have been replayed. So its orphans, and the blocks that it
 * displaced or left lingering, expire then. */
#pragma once

#include "report/simulate/data_owners.h"

/* Identifies a thread and its present turn. It may not move. */
struct turn {
    uint32_t thread;
    uint32_t number;
};

struct displaced_block {
    struct extent extent;
    uint32_t displacer; /* a thread's number */
};

/* The state of one process. A zeroed value is empty. */
struct handover {
    VECTOR(struct displaced_block) displaced; /* the oldest first */
    VECTOR(struct orphan *) orphan_slabs;
    size_t orphan_count;
    size_t open_from;        /* the orphans before this one may be parted from later accesses by a free */
    struct map orphan_pages; /* by a page's number: a pointer to its lists of orphans */
};

/* Counts the orphans that are left for `unknown`, and frees everything. */
void handover_finish(struct handover *handover, struct data_owner *unknown);

/* An access or a free that found no block. */
struct orphan {
    struct orphan *next; /* at the same word of memory */
    const struct turn *turn;
    uint32_t turn_number;
    uint32_t age; /* how many came before it */
    bool is_free;
    uint8_t offset;   /* in its word */
    struct miss miss; /* its `levels` are zero if it is none */
    uint64_t bytes[2];
};

/* Keeps an orphan for this address. If there are too many, all are counted for `unknown` first. */
void add_orphan(struct handover *handover, uint64_t address, struct orphan orphan, struct data_owner *unknown);

/* Counts the orphans within a new block for it, or for `unknown` if they have expired. If one of them has freed the
 * block, returns its thread; otherwise NULL. */
const struct turn *adopt_orphans(struct handover *handover, const struct extent *block, struct data_owner *unknown);

/* The displaced block that this thread sees at the address, or NULL. */
struct displaced_block *find_displaced(const struct handover *handover, uint32_t thread, uint64_t address);
void remove_displaced(struct handover *handover, struct displaced_block *block);

/* Ends a thread's turn. A block that it displaced may really be the later one; if its place is free again, it goes back
 * into `ranges`. */
void expire_displaced(struct handover *handover, uint32_t thread, struct range_set *ranges);
