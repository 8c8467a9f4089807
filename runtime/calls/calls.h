/* The runtime that traces calls. Each thread writes its events, one 64-bit word each, into a buffer that is a shared
 * mapping of the start of its own .calls file. So a kill loses nothing, and nothing has to be done at exit.
 * src/recording/calls/calls_format.h has the format, and hub/hub.h tells how a probe finds its thread.
 *
 * The fast path is graft_trace_event in helpers.S. It commits the event by one compare-and-swap of the word at the
 * cursor from zero. If a signal handler has taken that word meanwhile, the swap fails and the slow path finds the next
 * free one. The cursor is therefore only a hint: no word before it is free.
 *
 * When the buffer is full, the helper finds the cursor at the limit and takes the slow path (slow_path.h). On a private
 * stack and with signals blocked, the thread itself makes room, in make_room. It does the first of these that fits:
 *
 * 1. With no buffer yet, it creates the file and maps it, with one page to use.
 * 2. If the second half of the buffer is still stale from the last flush, it zeroes that and raises the limit.
 * 3. If the buffer is smaller than CALLS_BUFFER_SIZE (128 KiB), it reserves disk space and doubles it.
 * 4. Otherwise it flushes: it appends the buffer to the same file, zeroes the first half, and starts again at the top.
 *    The second half stays stale, so that a probe which a signal interrupted cannot commit at its old cursor.
 *
 * The file is open only for that moment. Then the event is written, and the traced function goes on with its registers
 * and flags unchanged. Other threads keep recording meanwhile, and Graft takes no part.
 *
 * If there is no room to be had, as on a full disk, the process warns once and the program runs on. The thread counts
 * its events as dropped, and tries again after every 4096 of them.
 *
 * The slow path also serves a thread's first event, an event that takes a native stack, and one whose time or stack
 * address is too far from the stream's current base for the few bits that an event has. */
#pragma once

#include "../hub/hub.h"

#ifndef __ASSEMBLER__
/* Appends a word to the stream, making room if need be. Returns false if the stream has failed, or has been replaced
 * by a new one that has no bases yet. Only for slow paths, with the thread locked. */
bool append_word(struct stream *stream, uint64_t word);

/* Ends a slow path that has appended words. If one of them had to wait for room, this marks that time as a
 * pause. Otherwise the call that it fell into would seem slow, to --min-time and in the percentiles. */
void append_pause_for_room(struct stream *stream);

/* Unwinds the program's stack from a function's entry, and appends a word for each caller. `frame` points to that
 * function's return address, and `saved` holds rbx, rbp and r12 to r15 as they are at the entry. */
void append_stack(struct stream *stream, const uint64_t *frame, const uint64_t *saved);

_Static_assert(offsetof(struct runtime_config, function_count) == CONFIG_FUNCTION_COUNT &&
                   offsetof(struct runtime_config, copies) == CONFIG_COPIES &&
                   offsetof(struct runtime_config, copies_size) == CONFIG_COPIES_SIZE &&
                   offsetof(struct runtime_control, hub) == CONTROL_HUB &&
                   offsetof(struct runtime_control, attacher) == CONTROL_ATTACHER && EVENT_EXIT == PROBE_KIND_EXIT &&
                   EVENT_UNWATCHED == PROBE_KIND_UNWATCHED && EVENT_TAIL_CALL == PROBE_KIND_TAIL_CALL,
               "tail_calls.S knows these");

/* What the helpers have on the stack when they take the slow path. */
struct pushed_event {
    uint64_t registers[7]; /* r9, r8, rdi, rsi, rdx, rcx and rax */
    uint64_t return_address;
    uint64_t probe; /* the probe's word: the function's number in the module, the event's kind, and PROBE_* flags */
};
#endif
