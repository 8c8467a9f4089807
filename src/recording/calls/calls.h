/* Reads a `calls` recording. Streams are mapped and read in order, so one may be larger than memory. */
#pragma once

#include "binary/elf/origin.h"
#include "recording/calls/calls_format.h"
#include "recording/counts/module.h"

struct traced_function {
    uint64_t address;
    const char *name; /* "" without a symbol */
    uint32_t module;
    bool is_partial;
};

struct traced_module {
    struct module module;
    uint32_t first_function; /* among the recording's */
    uint32_t function_count;
};

/* A module in one process. */
struct numbered_module {
    uint64_t first_number; /* that events give to its functions */
    uint32_t module;
};

/* A file that a native stack passed through. */
struct stack_file {
    char *path;
    struct build_id id;
    uint64_t origins_key;
};

struct traced_process {
    uint64_t key;
    struct process_header header;
    VECTOR(struct numbered_module) modules;
    VECTOR(struct stack_file) files;
};

struct traced_thread_file {
    uint64_t order; /* the process's place times 2^32, plus the stream's number */
    struct calls_header header;
    char *path;
};

struct kept_origins {
    uint64_t key;
    origin_range_vector ranges;
};

/* A zeroed recording is empty. */
struct calls_recording {
    VECTOR(struct traced_module) modules;
    VECTOR(struct traced_function) functions;
    VECTOR(struct traced_process) processes; /* sorted by key */
    VECTOR(struct traced_thread_file) threads;
    VECTOR(struct kept_origins) origins;
    uint64_t start_time; /* of the first process */
    uint64_t lost;
    const char *folder;
};

/* The recording needs calls_recording_deinit even after a failure. */
struct error *calls_recording_read(const char *folder, struct calls_recording *recording);
void calls_recording_deinit(struct calls_recording *recording);

/* Adds a process's file. Its modules must be there already. */
struct error *calls_recording_add_process(struct calls_recording *recording, uint64_t key, struct span bytes);

/* Cuts off the unused buffers of ended threads that did little. */
void calls_recording_trim(const char *folder);

static inline const struct traced_process *process_of_thread(const struct calls_recording *recording,
                                                             const struct traced_thread_file *thread)
{
    return &recording->processes.items[thread->order >> 32];
}

struct stack_caller {
    const struct stack_file *file; /* NULL if it is in none */
    uint64_t address;              /* in the original file */
};

struct call_event {
    enum event_kind kind;
    uint32_t function; /* among the recording's */
    uint64_t frame;    /* where the return address lies */
    uint64_t time;     /* nanoseconds since the recording's start; never less than the one before */
};

struct event_reader {
    const struct calls_recording *recording;
    const struct traced_process *process;
    struct span file;
    struct cursor words;
    struct span buffer; /* comes behind those */
    size_t released;
    const struct numbered_module *module; /* of the last event */
    uint64_t ticks;
    uint64_t nanoseconds;
    double tick_length;
    uint64_t frame_base;
    uint64_t last_time;
    VECTOR(struct stack_caller) callers; /* of the last event, if it has a native stack */
    bool is_stack_cut;
    bool is_damaged;
};

/* The reader needs event_reader_close even after a failure. */
struct error *event_reader_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct event_reader *reader);

/* The same for a stream's file in memory, which stays the caller's. */
struct error *event_reader_init(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct span bytes, struct event_reader *reader);
bool event_reader_next(struct event_reader *reader, struct call_event *event);
void event_reader_close(struct event_reader *reader);
