/* Logs once for a *chain* of blocks. If registers still hold all that a block's last run needs when the block ends,
 * that run gets no probe there. It goes on in each successor instead, and the number that is logged tells which way the
 * branch went:
 *
 *         cmp   %r10b, (%rax,%rsi)
 *         jne   2f                         falling through logs nothing
 *         sub   $1, %ecx
 *         jne   3f                         nor does it here
 *         mov   (%rbx), %edx               one probe logs rax, rsi and rbx for all five instructions
 *
 * That probe stands before the first instruction behind the first block that may fault. So a fault from which the
 * program never comes back loses no block that has ended.
 *
 * A successor that has other predecessors cannot take the run over. So the edge to it gets a probe of its own; or, if
 * it closes a loop, a clone of the loop's head, which takes the run over. Private to this folder. */
#pragma once

#include "rewrite/probes/runs.h"

/* The state of one function. */
struct chains {
    struct run_logger logger;
    struct chained_block *blocks;
};

void chains_init(struct run_logger logger, struct chains *chains);
void chains_deinit(struct chains *chains);

/* Logs a block's runs; see log_block. Call it for each block of the graph, in their order. */
struct logged_block chains_log_block(struct chains *chains, uint32_t block, uint8_t traits);

/* Adds the probes on edges, and the clones, which it appends to `clones`. Each of those needs a check of the
 * buffer, as the head of a loop does. */
void chains_log_edges(struct chains *chains, block_part_vector *clones);
