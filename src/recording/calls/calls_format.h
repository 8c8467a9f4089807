/* The layout of a `calls` recording. The runtime includes this header too, from C and from assembly.
 *
 * Each process writes ID.process: a process_header, and then a process_note for each module that it loads. Each of its
 * threads writes ID-N.calls: a calls_header, and a *stream* of 64-bit words. A word of zero was never written, and
 * readers skip it. Any other word is an event or a control word:
 *
 *             63  61 60        40 39            24 23         0
 *   event     | kind |  function  |  stack frame   |    time    |
 *             63       56 55                                  0
 *   control   |   type   |               value                  |    (its top three bits are EVENT_CONTROL)
 *
 * A stack frame is identified by the address of its return address, divided by 8. An event keeps only the low bits of
 * that, and of the time-stamp counter. Control words set a *base* for each, and the full value is the first one from
 * the base on that has those low bits. The runtime writes a new base whenever that would not hold.
 *
 * A *checkpoint* is a series of control words from which a reader can start, without what lies before it:
 *
 *   CONTROL_CHECKPOINT
 *   for each open stack frame, the outermost first: CONTROL_OPEN_TIME, CONTROL_OPEN_PLACE and CONTROL_OPEN_FUNCTION
 *   the bases
 *   CONTROL_LAST_TIME
 *
 * Times in it are nanoseconds since the process's start. */
#pragma once

#define EVENT_TIME_BITS 24  /* of the time-stamp counter */
#define EVENT_FRAME_BITS 16 /* of the return address's address, in words */
#define EVENT_FUNCTION_BITS 21
#define EVENT_FUNCTION_SHIFT (EVENT_TIME_BITS + EVENT_FRAME_BITS)
#define EVENT_KIND_SHIFT (EVENT_FUNCTION_SHIFT + EVENT_FUNCTION_BITS)

#ifndef __ASSEMBLER__
#include "recording/format.h"

/* Version 1 has only the even kinds, and gives their lowest bit to the function's number.
 *
 * A stack frame stays open after an EVENT_TAIL_CALL, and so does an import's after its entry. It ends with the
 * EVENT_EXIT or EVENT_RETURN that its caller's probe writes, or with the next entry at its place, or else with the
 * next event from further out. */
enum event_kind {
    EVENT_CONTROL, /* not an event, but a control word */
    EVENT_WITHIN,  /* follows the entry of a function that --within names; only the sieve reads it */
    EVENT_ENTER,
    EVENT_UNWATCHED, /* a tail call whose return no probe may see; the stack frame ends with the next event */
    EVENT_EXIT,
    EVENT_TAIL_CALL, /* the function jumps to code that may be untraced */
    EVENT_RESUME,    /* the stack frame runs again, perhaps after an exception, a longjmp or a switch of stacks */
    EVENT_RETURN,    /* another module's function has returned from a tail call; the event names its caller */
};

/* The type of a control word, which says what its value is. The callers of a *native stack*, which --stacks asks for,
 * follow the EVENT_ENTER that they belong to, the innermost first. */
enum control_type {
    CONTROL_TICKS = 1,   /* the base of times, in ticks of the time-stamp counter since the process's start */
    CONTROL_NANOSECONDS, /* the same time in nanoseconds, from which a reader learns the length of a tick */
    CONTROL_FRAME_BASE,  /* the base of stack frames, in words */
    CONTROL_CALLER,      /* a caller: the number of a NOTE_FILE, above CALLER_ADDRESS_BITS of address in that file */
    CONTROL_CUT,         /* no value: the callers before it stop short of the outermost stack frame */
    CONTROL_PAUSED,      /* the nanoseconds that the thread has waited for Graft so far */
    CONTROL_CPU_TIME,    /* the nanoseconds of CPU time that it had used, since its first event, at the base of times */
    CONTROL_CHECKPOINT,  /* starts a checkpoint; the value is how many of the innermost open stack frames it omits */
    CONTROL_OPEN_TIME,   /* when an open stack frame was entered; a CONTROL_PAUSED before it holds for that time */
    CONTROL_OPEN_PLACE,  /* its place, in words */
    CONTROL_OPEN_FUNCTION, /* its function, and above EVENT_FUNCTION_BITS its FRAME_* flags */
    CONTROL_LAST_TIME,     /* ends a checkpoint: no event before it is later than this, and none behind it earlier */
    CONTROL_FIRST_OF_VALUES = 16, /* this type and all higher ones belong to the next event */
};

/* What a checkpoint says of an open stack frame. */
enum frame_flag {
    FRAME_IN_TAIL_CALL = 1, /* it has had an EVENT_TAIL_CALL, or is an import's */
    FRAME_UNWATCHED = 2,    /* it has had an EVENT_UNWATCHED */
    FRAME_WANTED = 4,       /* the sieve: it is a call that --within asks for, or lies below one */
    FRAME_KEPT = 8,         /* the sieve: its opening has been passed on */
    FRAME_KEPT_BEFORE = 16, /* the sieve: so had its entry, before it was left and reopened */
    FRAME_COUNTED = 32,     /* the sieve: it has been counted as left out */
    FRAME_IMPORT = 64,      /* an import's, whose traced function has not reported its own entry */
};

enum {
    CALLS_BUFFER_SIZE = 128 << 10, /* the most that a buffer has; in version 1, what each has */
    CONTROL_VALUE_BITS = 56,
    CALLER_ADDRESS_BITS = 40,
    CALLER_IN_NO_FILE = UINT16_MAX, /* in the place of a file's number */
};

/* The rank of a process that is no part of an MPI job. */
#define NO_RANK UINT32_MAX

/* The start of ID.process. A `memory` recording has this file too. */
struct process_header {
    struct file_header file;
    uint64_t start_ticks; /* the time-stamp counter when the process started to record */
    uint64_t start_time;  /* the same time, in nanoseconds since 1970 */
    uint64_t pid_space;   /* the inode of the PID namespace in which `process` is valid */
    uint32_t process;     /* its ID */
    uint32_t rank;        /* in its MPI job, or NO_RANK */
    char host[72];
    char name[16];
};

enum process_note_type {
    NOTE_MODULE = 1, /* the process has loaded a module */
    NOTE_FILE,       /* a native stack passed through a file; such notes are numbered from zero, in their order */
};

/* One note in ID.process. A NOTE_FILE is followed by the file's path. */
struct process_note {
    uint32_t type;           /* enum process_note_type */
    uint32_t size;           /* of the note, with its path */
    uint64_t key;            /* names a module's KEY.module; or a file's KEY.origins, if Graft wrote that file */
    uint64_t start;          /* a module's lowest address in the process */
    uint32_t first_function; /* the number that this process's events give to the module's first function */
    uint8_t id_size;
    uint8_t id[35]; /* the build ID, of `id_size` bytes */
};

/* What a thread is asked to keep of its calls. All zero means a whole timeline. */
struct call_options {
    uint64_t min_time;  /* --min-time, in nanoseconds */
    uint64_t max_size;  /* --max-size, in bytes */
    uint8_t is_summary; /* --summary */
    uint8_t has_within; /* --within */
    uint8_t unused[6];
};

/* Whether events pass through the sieve (sieve.h) when they leave the buffer. */
static inline int uses_sieve(const struct call_options *options)
{
    return options->min_time || options->has_within;
}

/* The calls that the sieve has left out. */
struct sifted_counts {
    uint64_t too_short;
    uint64_t outside;
};

/* The start of ID-N.calls. The file's first `buffer_size` bytes, this header included, are the thread's buffer. The
 * thread has them mapped, so a kill loses nothing. Each time that the buffer is full, the runtime flushes it, and
 * starts to fill it again behind a checkpoint. The options decide where its words go:
 *
 *   by default   They are appended to the file, behind the buffer. `flushed` counts their bytes.
 *   --max-size   They become a record of the flight file (flight_format.h). `flushed` goes up by two for each record.
 *   --summary    They are added to the table behind the buffer (summary_format.h). `flushed` is its size.
 *
 * So the stream is what was flushed, followed by the buffer itself. The low bit of `flushed`, `stale` and `summed` keep
 * a reader from seeing events twice, wherever the thread was killed. */
struct calls_header {
    struct file_header file;
    uint64_t dropped; /* events that found no room */
    uint64_t flushed; /* while bit 0 is set, the buffer has been flushed but not yet cleared, and readers skip it */
    uint32_t thread;  /* its ID */
    uint32_t stale; /* if not zero, the buffer has twice this size, and its second half is from before the last flush */
    char name[16];

    /* The header of version 1 ends here. */
    struct call_options options;
    struct sifted_counts left_out; /* of the flushed events */
    uint32_t buffer_size;
    uint32_t summed;         /* --summary: how many of the buffer's events the table has already */
    uint64_t paused;         /* the last value of CONTROL_PAUSED */
    uint64_t first_time;     /* of the thread's first event, in nanoseconds since the process's start */
    uint64_t first_cpu_time; /* the thread's CPU time at its first event, from which CONTROL_CPU_TIME counts */
    uint64_t later_threads;  /* --summary: how many threads have taken over the file, each after the last had ended */
};

static inline uint64_t control_word(enum control_type type, uint64_t value)
{
    return (uint64_t)type << CONTROL_VALUE_BITS | value % (UINT64_C(1) << CONTROL_VALUE_BITS);
}

/* The type of a control word. For an event, the result is none of the types. */
static inline uint64_t control_type_of(uint64_t word)
{
    return word >> CONTROL_VALUE_BITS;
}

static inline uint64_t control_value_of(uint64_t word)
{
    return word % (UINT64_C(1) << CONTROL_VALUE_BITS);
}

/* `frame` is in words, and `ticks` is the time-stamp counter. */
static inline uint64_t event_word(enum event_kind kind, uint32_t function, uint64_t frame, uint64_t ticks)
{
    return (uint64_t)kind << EVENT_KIND_SHIFT | (uint64_t)function << EVENT_FUNCTION_SHIFT |
           (uint64_t)(uint16_t)frame << EVENT_TIME_BITS | ticks % (1 << EVENT_TIME_BITS);
}

static inline enum event_kind event_kind_of(uint64_t word)
{
    return (enum event_kind)(word >> EVENT_KIND_SHIFT);
}

static inline uint32_t event_function_of(uint64_t word)
{
    return (uint32_t)(word >> EVENT_FUNCTION_SHIFT) % (1U << EVENT_FUNCTION_BITS);
}
#endif
