/* Finds the cache lines that one thread writes while another may use them, and tells false sharing from true.
 *
 * A line can move between two cores only as often as the less busy one uses it. So the *contention* of two threads is
 * the smaller of two counts: how often one writes a byte, and how often the other uses a byte of that line. It is true
 * sharing where those are the same byte, and false sharing where the other thread hardly uses the written byte. Going
 * by counts keeps a thread that merely initializes or sums up from changing the verdict. */
#pragma once

#include "report/simulate/sharing.h"

enum {
    MIN_CONTENTION = 100 /* a line with less is not listed */
};

/* What one thread does with one line in one phase. */
struct line_user {
    const struct lifetime *thread;
    uint32_t phase;
    uint64_t reads;
    uint64_t writes;
    VECTOR(const struct use_count *) uses;
};

struct shared_line {
    uint64_t rank; /* the sort key */
    const struct memory_process *process;
    uint64_t address;
    uint64_t writes;           /* by its users */
    uint64_t false_contention; /* that of the worst pair of threads, added up over the phases */
    uint64_t true_contention;
    VECTOR(struct line_user) users; /* of the phases with contention, in the order of the threads' start */
};

typedef VECTOR(struct shared_line) shared_line_vector;

/* Call it once the trace has ended. The lines come with the most written first, and point into the tracker. */
shared_line_vector find_shared_lines(struct sharing_tracker *tracker, uint64_t line_size);
void shared_lines_deinit(shared_line_vector *lines);

/* Whether moving the threads' bytes apart would end most of the line's contention. */
static inline bool is_falsely_shared(const struct shared_line *line)
{
    return line->false_contention > 2 * line->true_contention;
}
