/* The layout of a `memory` recording. The runtime includes this header too, so it is freestanding.
 *
 * To log every address would be slow, so most of a trace is worked out ahead of time. Graft cuts the code into *runs*:
 * paths through a function on which each address follows from a few register values. A module's description lists each
 * run's *steps*: one for each instruction fetch and each data access, with a formula for its address. Each time that a
 * thread executes a run, it logs only an *entry*: a 32-bit word with the run's number, and those values. A reader
 * expands the entry into one *record* for each step (records.h). For example:
 *
 *   code                    steps                              entry
 *   mov 8(%rdi), %rax       fetch, load at value 0 + 8         number << 3 | 1
 *   mov %rax, 16(%rdi)      fetch, store at value 0 + 16       the value of rdi
 *
 * A thread logs into the *buffers* of its *ring*, the mapped file ID-N.ring. A full buffer is moved to ID-N.trace, a
 * series of *chunks*. Under `graft record`, Graft's packer does that and compresses the buffers (packer.h); otherwise
 * the thread appends them raw. Whatever is still in the ring is the end of the trace, so a kill loses nothing.
 *
 * With --physical, ID-N.pages gives the physical address of each page that the thread touches. A process has the same
 * ID.process file as in a `calls` recording, whose notes say where its modules lay. */
#pragma once

#include "base/cursor.h"
#include "recording/calls/calls_format.h"

enum {
    ENTRY_COUNT_BITS = 3, /* the low bits of an entry's word: how many values follow it */
    ENTRY_MAX_VALUES = 6,
    ENTRY_MAX_SIZE = 4 + 8 * ENTRY_MAX_VALUES,
    ENTRY_NUMBER_LIMIT = 1 << 29,
    ALLOCATOR_EVENT_BIT = 1 << 28, /* see data_format.h; only in version 1 may a run's own number have this bit */
};

/* An entry with one of these numbers is a *marker*, which stands for no run. The comments give its values. A word of
 * zero ends a buffer. */
enum entry_marker {
    MARKER_TIME = 1, /* nanoseconds since the process's start, and the CPU */
    MARKER_CONTEXT,  /* how many of the process's modules were loaded by now, and the FS base */
    MARKER_SIGNAL,   /* a signal handler starts: none, or the start and size of the alternate stack that it is on */
    MARKER_CUT_RUN,  /* the window keeps only some of the next run's instructions: the first one's index, and the end */
    MARKER_WITHIN,   /* the stack pointer, in a function that --within names; see regions.h */
    MARKER_STACK,    /* the stack pointer, where control may have come back to a caller */
    MARKER_RETURN,   /* the stack pointer, before the return that ends the last run */
    MARKER_GAP,      /* none: a region has ended */
    FIRST_ALLOCATION_MARKER = 9, /* from here on, markers are kept even where the runs around them are left out */
    MARKER_STACK_RANGE = FIRST_ALLOCATION_MARKER, /* the lowest address of the thread's stack, and its end */
    MARKER_STORED_POINTER,                        /* the block that posix_memalign has just allocated */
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

/* How a fetched instruction passes on control. */
enum fetch_flow {
    FETCH_PLAIN,
    FETCH_JUMP,
    FETCH_BRANCH, /* conditional */
    FETCH_CALL,
    FETCH_INDIRECT_JUMP,
    FETCH_INDIRECT_CALL,
    FETCH_RETURN,
    FETCH_SYSTEM_CALL,
    FETCH_FLOWS,
};

/* A step's address is a sum of *terms*, which it names by their index in an array of TERM_PLACES values. */
enum term {
    TERM_ZERO,
    TERM_MODULE,      /* the module's lowest address in the process */
    TERM_FS,          /* the thread's FS base */
    TERM_FIRST_VALUE, /* the entry's values start here */
    TERM_PLACES = 16,
};

/* One fetch or access. Its address is computed like an x86 operand's, but from terms; see step_address. The steps of an
 * instruction are its fetch and then its accesses. */
struct trace_step {
    int32_t displacement; /* of a fetch: the instruction's distance from the module's lowest address */
    uint16_t size;        /* in bytes */
    uint8_t type;         /* enum step_type */
    uint8_t flow;         /* of a fetch: enum fetch_flow */
    uint8_t base;         /* a term */
    uint8_t index;        /* a term, which is shifted left by `shift` */
    uint8_t shift;
    uint8_t segment; /* the term for the segment register: TERM_FS or TERM_ZERO */
};

/* Facts about a run. Those on how control comes and goes let a reader see where untraced code must have run. A `rep`
 * instruction is logged as two runs, one before it and one after, since only then is its number of rounds known. */
enum run_trait {
    RUN_IS_ENTRY = 1,        /* a call may lead here */
    RUN_FOLLOWS_CALL = 2,    /* a return may lead here */
    RUN_STARTS_REPEAT = 4,   /* it has no steps; its values are rcx, rsi and rdi before a `rep` instruction */
    RUN_ENDS_REPEAT = 8,     /* its values are those registers afterwards; its steps are the fetch and one round */
    RUN_IS_JUMP_TARGET = 16, /* an indirect jump in its function may lead here */
    RUN_SWITCHES_STACK = 32, /* it switches stacks as longjmp does, so its jump or return may go anywhere */
};

/* The description of one run. */
struct trace_run {
    uint32_t first_step; /* an index into the module's steps */
    uint32_t target;     /* of a direct branch at its end, as a distance from the module's lowest address */
    uint32_t last_fetch; /* the step that fetches its last instruction, counted from `first_step` */
    uint8_t step_count;
    uint8_t instructions;
    uint8_t event;  /* zero, unless the run is an allocator event; see data_format.h */
    uint8_t traits; /* bits of enum run_trait */
};

/* The start of KEY.module. The file's path follows, and then one zstd frame that holds the runs, the steps, the file's
 * code, its functions, its data (from version 2 on) and its source lines. */
struct code_header {
    struct file_header file;
    uint64_t key;           /* a hash of all that follows this field */
    uint64_t base;          /* the file's lowest address */
    uint64_t unpacked_size; /* of the zstd frame's contents */
    uint32_t first_number;  /* the number that entries give to the module's first run */
    uint32_t run_count;
    uint32_t step_count;
    uint32_t code_offset; /* the stored code's distance from `base` */
    uint32_t code_size;
    uint8_t id_size;
    uint8_t id[67]; /* the build ID, of `id_size` bytes */
};

/* The layout of a ring. Its header is at offset zero, and ring_buffer_offset gives the buffers' offsets.
 *
 * A buffer counts as full at BUFFER_LIMIT bytes. Not every probe checks for that, so there is room up to
 * BUFFER_CAPACITY for what a thread logs between two checks. Each buffer starts at an odd multiple of BUFFER_LIMIT. So
 * the thread's write pointer has the bit BUFFER_LIMIT set until the buffer is full, and a check tests only that bit. */
enum {
    RING_BUFFERS = 8,
    BUFFER_LIMIT = 1 << 18,
    BUFFER_CAPACITY = BUFFER_LIMIT + (16 << 10),
    BUFFER_STRIDE = 2 * BUFFER_LIMIT,
    RING_SIZE = RING_BUFFERS * BUFFER_STRIDE + BUFFER_LIMIT,
};

/* The *window* is the range of a process's instructions that is kept, as --start-after and --stop-after choose it. */
struct trace_window {
    uint64_t skip;
    uint64_t limit; /* how many are kept after the skipped ones; zero for all */
};

/* Whether a thread is in a region, which is a call of a function that --within names. */
struct region_state {
    uint64_t frame; /* the stack pointer as it was logged at the region's start; zero outside */
    uint64_t signal_stack;
    uint64_t signal_stack_size; /* zero unless a handler is running on that alternate stack */
};

/* The thread to which a ring or a chunk belongs. */
struct trace_thread {
    uint32_t thread;    /* its ID */
    uint32_t has_pages; /* whether it notes physical addresses */
    char name[16];
};

/* The start of ID-N.ring. A thread's buffers are numbered from zero, and take the ring's places in turn. The thread
 * advances `produced`, and whoever moves buffers to the trace file advances `consumed`. */
struct ring_header {
    struct file_header file;
    struct trace_thread owner;
    uint64_t produced;   /* how many buffers have been filled; also the number of the one being filled */
    uint64_t consumed;   /* how many have been moved to the trace file, and zeroed for their next use */
    uint64_t dropped;    /* entries that found no room */
    uint64_t translated; /* the entry_position up to which physical addresses have been looked up */
    struct trace_window window;
    uint64_t seen;   /* how many instructions the process ran before the buffer that is being filled */
    uint64_t packer; /* the packer_identity of the Graft that consumes the buffers; zero if the thread does */
    uint32_t has_window;
    uint32_t lacks_privilege; /* the process may not read physical addresses */

    /* Version 1 ends here. */
    uint64_t has_regions;
    struct region_state region; /* before the buffer that is being filled */
};

enum chunk_encoding {
    CHUNK_RAW,    /* the entries as they were logged */
    CHUNK_PACKED, /* compressed, as codec.h describes */
};

/* The start of a chunk in ID-N.trace. A chunk holds consecutive buffers, each ended by a word of zero; one that holds
 * none only reports losses.
 *
 * A reader can skip whole chunks and start at any other, by means of `records`, `first_time`, `last_time`,
 * `notes_before` and `previous_number`. Those fields are valid only if `records` is not zero. */
struct chunk_header {
    struct file_header file;
    struct trace_thread owner;
    uint64_t first_buffer;    /* the number of its first buffer */
    uint64_t dropped;         /* entries that the thread has lost so far */
    uint64_t translated;      /* as in the ring's header */
    uint64_t records;         /* how many records its entries expand to */
    uint64_t first_time;      /* at its start, in nanoseconds since the process's start */
    uint64_t last_time;       /* of its last time marker */
    uint64_t notes_before;    /* how many page notes belong to earlier chunks */
    uint32_t previous_number; /* the last run before the chunk */
    uint32_t buffer_count;
    uint32_t encoding; /* enum chunk_encoding */
    uint32_t size;     /* of the bytes that follow the header */
    uint32_t raw_size; /* of those bytes when unpacked */
    uint32_t unused;
};

/* In the place of a physical address that could not be found. */
#define PAGE_UNAVAILABLE UINT64_MAX

/* ID-N.pages is an array of these, in the order of their positions, with no header. */
struct page_note {
    uint64_t position; /* the entry_position of the first entry that needs it */
    uint64_t page;     /* the page's virtual address */
    uint64_t physical;
};

/* Whether entries may be cut from a buffer before it is handed on, so that their positions are not final till then. */
static inline bool ring_is_cut(const struct ring_header *ring)
{
    return ring->has_window || ring->has_regions;
}

/* Identifies an entry within its thread, by its buffer's number and its offset there. Later entries compare higher. */
static inline uint64_t entry_position(uint64_t buffer, uint64_t offset)
{
    return buffer << 20 | offset;
}

/* The offset in the ring's file of the buffer with this number. */
static inline uint64_t ring_buffer_offset(uint64_t buffer)
{
    return BUFFER_LIMIT + buffer % RING_BUFFERS * BUFFER_STRIDE;
}

static inline uint32_t entry_word(uint32_t number, uint32_t value_count)
{
    return number << ENTRY_COUNT_BITS | value_count;
}

/* The bytes of the entry that starts with this word, the word included. */
static inline uint32_t entry_size(uint32_t word)
{
    return 4 + 8 * (word % (1 << ENTRY_COUNT_BITS));
}

/* Returns the word of the entry at `offset`. Zero means the end of the buffer: no whole, valid entry is there. */
static inline uint32_t entry_at(struct span buffer, size_t offset)
{
    uint32_t word = 0;
    if (offset + sizeof word <= buffer.size)
        __builtin_memcpy(&word, buffer.bytes + offset, sizeof word);
    return entry_size(word) <= ENTRY_MAX_SIZE && offset + entry_size(word) <= buffer.size ? word : 0;
}

static inline uint64_t step_address(const struct trace_step *step, const uint64_t terms[TERM_PLACES])
{
    return terms[step->base] + (terms[step->index] << step->shift) + terms[step->segment] +
           (uint64_t)(int64_t)step->displacement;
}
