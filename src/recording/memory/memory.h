/* What a `memory` recording holds apart from the entries: its modules, its processes, and for each thread a list of its
 * chunks. memory_format.h explains the files, and replay.h gives the records.
 *
 * A recording is for one thread at a time. Even decoding changes it, since that may load further modules and count
 * losses. Modules and processes never move, so pointers to them are valid until memory_recording_deinit. */
#pragma once

#include "base/map.h"
#include "recording/memory/code.h"

/* A module. The steps of all modules share one numbering, so that a single number identifies a record's instruction. */
struct memory_module {
    struct traced_code code;
    uint32_t first_step; /* the recording's number for code.steps[0] */
};

/* A module as one process loaded it. */
struct placed_module {
    const struct memory_module *module;
    uint64_t start; /* its lowest address in the process */
};

struct memory_process {
    uint64_t key;    /* the ID in its files' names */
    uint32_t number; /* its index in the recording's `processes` */
    struct process_header header;
    VECTOR(struct placed_module) modules; /* in the order of their loading */
};

/* A chunk in a thread's trace file. */
struct stored_chunk {
    uint64_t offset; /* in the file, of the bytes that follow the header */
    struct chunk_header header;
};

struct memory_thread {
    uint64_t order; /* the sort key: its process's start time, plus the N in its files' names */
    struct memory_process *process;
    uint32_t number; /* unique among the recording's threads */
    char *stem;      /* the path of its files, less their suffixes */
    struct trace_thread owner;
    uint64_t translated; /* the entry_position up to which its pages have notes */
    uint64_t dropped;    /* entries that it lost */
    VECTOR(struct stored_chunk) chunks;
    uint64_t next_buffer;    /* the number of the first buffer that is in no chunk */
    struct ring_header ring; /* zeroed if the thread has left no ring */
};

/* The part of a recording that is to be read; see excerpt.h. A zeroed excerpt is all of it. */
struct excerpt {
    uint64_t from;            /* in nanoseconds since the recording's start */
    uint64_t until;           /* the first time that is left out; zero if there is none */
    uint64_t skip;            /* how many records of that window are left out */
    uint64_t limit;           /* how many are taken after those; zero for all */
    bool counts_instructions; /* `skip` and `limit` count those, and not records */
};

static inline bool excerpt_is_set(const struct excerpt *excerpt)
{
    return excerpt->from || excerpt->until || excerpt->skip || excerpt->limit;
}

/* A recording in which only `folder` is set is valid and empty. memory_thread_init then loads processes and modules as
 * they are needed, which is how the packer reads a recording that is still being written. */
struct memory_recording {
    const char *folder; /* borrowed */
    VECTOR(struct memory_module *) modules;
    VECTOR(struct memory_process *) processes;
    struct map process_numbers; /* by key: an index into `processes`, plus one */
    VECTOR(struct memory_thread) threads;
    uint32_t step_count; /* of all modules */
    uint64_t start_time; /* of the earliest process, in nanoseconds since 1970 */
    uint64_t lost;       /* entries and processes that could not be recorded */
    struct excerpt excerpt;
};

/* The recording needs memory_recording_deinit even after a failure. */
struct error *memory_recording_read(const char *folder, struct memory_recording *recording);
void memory_recording_deinit(struct memory_recording *recording);

/* Drops all threads but those with this thread ID. Fails if there is none. */
struct error *memory_recording_keep_thread(struct memory_recording *recording, uint64_t id);

/* Sets up a thread from the name of its ring or trace file, and loads its process if that is new. Its chunks are not
 * listed. The thread needs memory_thread_deinit even after a failure. */
struct error *memory_thread_init(struct memory_recording *recording, const char *name, struct memory_thread *thread);
void memory_thread_deinit(struct memory_thread *thread);

/* Reads the process's file again, and adds the modules that the process has loaded since the last time. */
struct error *memory_process_update(struct memory_recording *recording, struct memory_process *process);

/* Finds the module that has the run with this number, among the first `count` that the process loaded. The latest wins,
 * since a library may be loaded again at another address. NULL if none has the run. */
const struct placed_module *module_of_run(const struct memory_process *process, size_t count, uint32_t number);

/* Finds the module that has the step with this number among the recording's. */
struct memory_module *module_of_step(const struct memory_recording *recording, uint32_t step);

/* Replaces `bytes` by up to `size` bytes from the thread's file with this suffix. An absent file gives none, and no
 * error. The result is followed by spare room, so that a decoder may read a whole entry at its end. */
struct error *memory_thread_read(const struct memory_thread *thread, const char *suffix, uint64_t offset, size_t size,
                                 byte_buffer *bytes);

/* Puts the path of the thread's file with this suffix before the error's message. NULL stays NULL. */
struct error *memory_thread_error(const struct memory_thread *thread, const char *suffix, struct error *error);
