/* The files of a `memory` recording. Freestanding.
 *
 * Code is cut into runs: runs of instructions whose addresses all follow from a few register values. A module's
 * description lists each segment's steps. A thread then logs only an entry for each segment that it runs: a word with
 * the segment's number, and those values.
 *
 * A thread logs into the slots of a ring, which is a file. A full slot goes on to the thread's trace file as a frame:
 * packed by Graft under `record`, and otherwise as it is. What is left in the ring is the end of the trace. */
#pragma once

#include "base/cursor.h"
#include "recording/calls/calls_format.h"

enum {
    ENTRY_COUNT_BITS = 3, /* the low bits of an entry's word: how many values follow it */
    ENTRY_MAX_VALUES = 6,
    ENTRY_MAX_SIZE = 4 + 8 * ENTRY_MAX_VALUES,
    ENTRY_NUMBER_LIMIT = 1 << 29,
};

/* Entries with these numbers are no runs. A zero word ends a slot. */
enum entry_marker {
    MARKER_TIME = 1, /* nanoseconds since the process's start, and the CPU */
    MARKER_CONTEXT,  /* how many of the process's modules apply, and the FS base */
    MARKER_SIGNAL,   /* a handler starts */
    MARKER_PART,     /* a window keeps only some of the next segment's instructions: the first, and the end */
    FIRST_RUN_NUMBER = 16,
};

enum step_type {
    ACCESS_FETCH,
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_PREFETCH,
    ACCESS_UNKNOWN, /* the instruction before made accesses that are not known */
    ACCESS_TYPES,
};

enum fetch_flow {
    FETCH_PLAIN,
    FETCH_JUMP,
    FETCH_BRANCH,
    FETCH_CALL,
    FETCH_INDIRECT_JUMP,
    FETCH_INDIRECT_CALL,
    FETCH_RETURN,
    FETCH_SYSTEM_CALL,
    FETCH_FLOWS,
};

/* A step's terms are places in this list, which the entry's own values continue. */
enum term {
    TERM_ZERO,
    TERM_MODULE, /* its lowest address in the process */
    TERM_FS,
    TERM_FIRST_VALUE,
    TERM_PLACES = 16,
};

struct trace_step {
    int32_t displacement;
    uint16_t size;
    uint8_t type;
    uint8_t flow; /* of a fetch */
    uint8_t base;
    uint8_t index;
    uint8_t shift;
    uint8_t segment;
};

enum run_trait {
    RUN_IS_ENTRY = 1, /* a call may come here */
    RUN_FOLLOWS_CALL = 2,
    RUN_STARTS_REPEAT = 4,   /* no steps; its values are rcx, rsi and rdi before a `rep` instruction */
    RUN_ENDS_REPEAT = 8,     /* the same behind it; its steps are those of one round */
    RUN_IS_JUMP_TARGET = 16, /* of an indirect jump in its function */
    RUN_SWITCHES_STACK = 32, /* as longjmp does, so that its jump or return may go anywhere */
};

struct trace_run {
    uint32_t first_step;
    uint32_t target; /* of a direct branch at its end; as all addresses here, from the module's lowest */
    uint32_t last_fetch;
    uint8_t step_count;
    uint8_t instructions;
    uint8_t reserved; /* zero */
    uint8_t traits;
};

/* The path follows it, and then one zstd frame: the runs, the steps, the code, the functions and the lines. */
struct code_header {
    struct file_header file;
    uint64_t key;
    uint64_t base;
    uint64_t unpacked_size;
    uint32_t first_number;
    uint32_t run_count;
    uint32_t step_count;
    uint32_t code_offset;
    uint32_t code_size;
    uint8_t id_size;
    uint8_t id[67];
};

/* Of a slot, the bytes from BUFFER_LIMIT on only take what a thread logs between two checks. An address has the bit
 * BUFFER_LIMIT set just while it is below that limit, which is all that a check tests. */
enum {
    RING_BUFFERS = 8,
    BUFFER_LIMIT = 1 << 18,
    BUFFER_CAPACITY = BUFFER_LIMIT + (16 << 10),
    BUFFER_STRIDE = 2 * BUFFER_LIMIT,
    RING_SIZE = RING_BUFFERS * BUFFER_STRIDE + BUFFER_LIMIT,
};

/* Which of a process's instructions are kept. */
struct trace_window {
    uint64_t skip;
    uint64_t limit; /* zero for all the rest */
};

struct trace_thread {
    uint32_t thread;
    uint32_t has_pages;
    char name[16];
};

struct ring_header {
    struct file_header file;
    struct trace_thread owner;
    uint64_t produced;   /* slots that are full; the next is being filled */
    uint64_t consumed;   /* slots that are in the trace file, and empty again */
    uint64_t dropped;    /* entries that found no room */
    uint64_t translated; /* the position up to which pages have been looked up */
    struct trace_window window;
    uint64_t seen;   /* instructions of the process before the slot that is being filled */
    uint64_t packer; /* as a slot's owner: the Graft that consumes the slots; or zero */
    uint32_t has_window;
    uint32_t lacks_privilege; /* for physical addresses */
};

enum chunk_encoding {
    CHUNK_RAW,
    CHUNK_PACKED,
};

/* Slots in a frame follow one another, each ended by a zero word. */
struct chunk_header {
    struct file_header file;
    struct trace_thread owner;
    uint64_t first_buffer;
    uint64_t dropped; /* so far */
    uint64_t translated;
    uint64_t records; /* that the entries stand for; zero if that is not known, and then nor are the next four */
    uint64_t first_time;
    uint64_t last_time;
    uint64_t notes_before;    /* in the file of pages */
    uint32_t previous_number; /* of the last segment before the frame */
    uint32_t buffer_count;
    uint32_t encoding;
    uint32_t size; /* of what follows */
    uint32_t raw_size;
    uint32_t unused;
};

#define PAGE_UNAVAILABLE UINT64_MAX

/* The file of pages is a list of these. */
struct page_note {
    uint64_t position; /* of the entry that first needs it */
    uint64_t page;
    uint64_t physical;
};

static inline uint64_t entry_position(uint64_t slot, uint64_t offset)
{
    return slot << 20 | offset;
}

static inline uint64_t ring_buffer_offset(uint64_t slot)
{
    return BUFFER_LIMIT + slot % RING_BUFFERS * BUFFER_STRIDE;
}

static inline uint32_t entry_word(uint32_t number, uint32_t value_count)
{
    return number << ENTRY_COUNT_BITS | value_count;
}

static inline uint32_t entry_size(uint32_t word)
{
    return 4 + 8 * (word % (1 << ENTRY_COUNT_BITS));
}

/* The word of the entry at `offset`; zero unless a whole one is there. */
static inline uint32_t entry_at(struct span slot, size_t offset)
{
    uint32_t word = 0;
    if (offset + sizeof word <= slot.size)
        __builtin_memcpy(&word, slot.bytes + offset, sizeof word);
    return entry_size(word) <= ENTRY_MAX_SIZE && offset + entry_size(word) <= slot.size ? word : 0;
}

static inline uint64_t step_address(const struct trace_step *step, const uint64_t terms[TERM_PLACES])
{
    return terms[step->base] + (terms[step->index] << step->shift) + terms[step->segment] +
           (uint64_t)(int64_t)step->displacement;
}
