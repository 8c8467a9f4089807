/* Writes patches and trampolines over the original code of a frozen process, and restores that code.
 *
 * A list of changes is ordered so that the code is sound after each one. They are made in that order and undone in
 * reverse, so Graft may be killed half-way. Addresses are the process's. */
#pragma once

#include "process/attach/frozen.h"

/* One jump that replaces original bytes. It never crosses a page's end. The undo log holds these as they are. */
struct change {
    uint64_t address;
    uint64_t reached_from; /* for a trampoline, the address of the short jump that leads to it; otherwise zero */
    uint64_t dead_from;    /* no thread may resume from here up to the change's end: that code can no longer run */
    uint8_t size;
    uint8_t old_bytes[7];
    uint8_t new_bytes[8];
};

typedef VECTOR(struct change) change_vector;

/* Writes `new_bytes` wherever the process has `old_bytes`. */
struct error *make_changes(const struct frozen_process *process, const change_vector *changes);

/* Writes `old_bytes` wherever the process has `new_bytes`, the last change first. Other bytes mean that the change was
 * never made, or that its library has been unloaded; they are left alone. */
struct error *undo_changes(const struct frozen_process *process, const change_vector *changes);
