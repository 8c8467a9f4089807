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
 * the base on that has those low bits. The runtime writes a new base whenever that would not hold. */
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
    EVENT_ENTER = 2,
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
};

enum {
    CALLS_BUFFER_SIZE = 128 << 10,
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

/* The start of ID-N.calls. The file's first CALLS_BUFFER_SIZE bytes, this header included, are the thread's buffer. The
 * thread has them mapped, so a kill loses nothing. Each time that the buffer is full, the runtime appends it to the
 * file, with zeros in the place of the header, and starts to fill it again. So the stream is the flushed bytes behind
 * the buffer, followed by the buffer itself.
 *
 * The low bit of `flushed`, and `stale`, keep a reader from seeing events twice, wherever the thread was killed. */
struct calls_header {
    struct file_header file;
    uint64_t dropped; /* events that found no room */
    uint64_t flushed; /* bytes flushed; while bit 0 is set, they include the buffer, which readers then skip */
    uint32_t thread;  /* its ID */
    uint32_t stale;   /* bytes at the buffer's end that are left over from before the last flush */
    char name[16];
};

static inline uint64_t control_word(enum control_type type, uint64_t value)
{
    return (uint64_t)type << CONTROL_VALUE_BITS | value % (UINT64_C(1) << CONTROL_VALUE_BITS);
}
#endif
