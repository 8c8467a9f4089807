/* An event is committed by one compare-and-swap of its own word from zero, so a signal handler that comes between
 * merely makes the probe try again. The cursor is only a hint: no word before it is free. */
#pragma once

#include "../hub/hub.h"

#ifndef __ASSEMBLER__
bool append_word(struct stream *stream, uint64_t word);

/* `saved` has rbx, rbp and r12 to r15 as they are at the entry whose return address lies at `frame`. */
void append_stack(struct stream *stream, const uint64_t *frame, const uint64_t *saved);

/* What the helpers have on the stack. */
struct event_frame {
    uint64_t registers[7];
    uint64_t return_address;
    uint64_t probe;
};
#endif
