/* The files of a `calls` recording. Freestanding, and also read by the assembler.
 *
 * A process has a file of notes, and each of its threads a stream of 64-bit words. Zero is a word that was never
 * written. An event keeps only the low bits of its time and of its frame's address; it lies less than one turn of
 * those above the last base in the stream. */
#pragma once

#define EVENT_TIME_BITS 24  /* of the time-stamp counter */
#define EVENT_FRAME_BITS 16 /* of the return address's place on the stack, in words */
#define EVENT_FUNCTION_BITS 22
#define EVENT_FUNCTION_SHIFT (EVENT_TIME_BITS + EVENT_FRAME_BITS)
#define EVENT_KIND_SHIFT (EVENT_FUNCTION_SHIFT + EVENT_FUNCTION_BITS)

#ifndef __ASSEMBLER__
#include "recording/format.h"

enum event_kind {
    EVENT_CONTROL,
    EVENT_ENTER,
    EVENT_EXIT,
    EVENT_RESUME, /* the frame runs again, perhaps after an exception, a longjmp or a switch of stacks */
};

/* A control word has its type above 56 bits of value. */
enum control_type {
    CONTROL_TICKS = 1,   /* the base of times, since the process's start */
    CONTROL_NANOSECONDS, /* the same moment on the clock */
    CONTROL_FRAME_BASE,  /* in words */
    CONTROL_CALLER,      /* of the entry before: a file's number above 40 bits of address; the innermost first */
    CONTROL_CUT,         /* ends callers that do not reach the outermost */
};

enum {
    CALLS_BUFFER_SIZE = 128 << 10,
    CONTROL_VALUE_BITS = 56,
    CALLER_ADDRESS_BITS = 40,
    CALLER_IN_NO_FILE = UINT16_MAX,
};

#define NO_RANK UINT32_MAX

struct process_header {
    struct file_header file;
    uint64_t start_ticks;
    uint64_t start_time; /* nanoseconds since 1970 */
    uint64_t pid_space;  /* the inode of the namespace in which `process` holds */
    uint32_t process;
    uint32_t rank;
    char host[72];
    char name[16];
};

enum process_note_type {
    NOTE_MODULE = 1,
    NOTE_FILE, /* these are numbered in their order */
};

/* The path of a file follows its note. */
struct process_note {
    uint32_t type;
    uint32_t size;           /* of all of it */
    uint64_t key;            /* of a module's description, or of the address map of a file that Graft wrote */
    uint64_t start;          /* of a module, in the process */
    uint32_t first_function; /* the number that events give to the module's first */
    uint8_t id_size;
    uint8_t id[35];
};

/* The first CALLS_BUFFER_SIZE bytes of a stream's file, with this header, are the thread's buffer. Each time that it
 * is full, it is appended to the file, with zeros for the header. So the stream is what follows the buffer, and then
 * the buffer. */
struct calls_header {
    struct file_header file;
    uint64_t dropped; /* events that found no room */
    uint64_t flushed; /* bytes behind the buffer; plus one while the buffer still holds the last of them */
    uint32_t thread;
    uint32_t stale; /* bytes at the buffer's end that are left from the last time that it was full */
    char name[16];
};

static inline uint64_t control_word(enum control_type type, uint64_t value)
{
    return (uint64_t)type << CONTROL_VALUE_BITS | value % (UINT64_C(1) << CONTROL_VALUE_BITS);
}
#endif
