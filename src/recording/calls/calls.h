/* Reads a `calls` recording; calls_format.h describes its files. calls_recording_read loads the modules and processes,
 * and lists the threads. An event_reader then decodes one thread's stream. It maps the file and releases what it has
 * passed, so a stream may be larger than memory. The recording must outlive its readers, which never change it. */
#pragma once

#include "binary/elf/origin.h"
#include "recording/calls/calls_format.h"
#include "recording/calls/imports.h"
#include "recording/calls/values.h"

struct traced_function {
    uint64_t address;
    const char *name;                /* "" without a symbol */
    uint32_t module;                 /* an index into the recording's `modules` */
    bool is_partial;                 /* as in struct counted_function */
    bool is_import;                  /* it stands for the module's calls of a function in another file */
    const struct provider *provider; /* of an import, in which `address` then lies; or NULL */
};

struct traced_module {
    struct module module;
    uint32_t first_function; /* an index into the recording's `functions` */
    uint32_t function_count;
    struct import_list imports;
};

/* A module in one process. Each process numbers functions in its own way, since it loads modules in its own order. */
struct numbered_module {
    uint64_t first_number; /* the number that the process's events give to the module's first function */
    uint32_t module;       /* an index into the recording's `modules` */
};

/* A file that a native stack passed through. */
struct stack_file {
    char *path;
    struct build_id id;
    uint64_t origins_key; /* names its address map, if Graft wrote it; otherwise zero */
};

struct traced_process {
    uint64_t key; /* the ID in its files' names */
    struct process_header header;
    VECTOR(struct numbered_module) modules; /* sorted */
    VECTOR(struct stack_file) files;        /* by the numbers that callers use */
};

/* One thread's file, ID-N.calls. */
struct traced_thread_file {
    uint64_t order; /* the sort key: the index of its process << 32 | N */
    struct calls_header header;
    char *path;
};

/* The contents of KEY.origins: a rewritten file's map from new to original addresses. The recording keeps it since a
 * stand-in is gone by the time that the recording is read. */
struct kept_origins {
    uint64_t key;
    origin_range_vector ranges;
};

/* A zeroed recording is empty. */
struct calls_recording {
    VECTOR(struct traced_module) modules;
    VECTOR(struct traced_function) functions; /* of all modules */
    VECTOR(struct traced_process) processes;  /* sorted by key */
    VECTOR(struct traced_thread_file) threads;
    VECTOR(struct kept_origins) origins;
    uint64_t start_time; /* of the earliest process, in nanoseconds since 1970 */
    uint64_t lost;       /* events and processes that could not be recorded */
    const char *folder;  /* borrowed */
};

/* The recording needs calls_recording_deinit even after a failure. */
struct error *calls_recording_read(const char *folder, struct calls_recording *recording);
void calls_recording_deinit(struct calls_recording *recording);

/* Parses the bytes of an ID.process file; `key` is the ID. The modules that it names must be in the recording
 * already. */
struct error *calls_recording_add_process(struct calls_recording *recording, uint64_t key, struct span bytes);

/* Whether `import` is an import, and `function` is the traced function that it leads to. */
bool import_leads_to(const struct calls_recording *recording, uint32_t import, uint32_t function);

/* Saves disk space: truncates the unused end of each buffer that was never flushed, if its thread has ended. */
void calls_recording_trim(const char *folder);

static inline const struct traced_process *process_of_thread(const struct calls_recording *recording,
                                                             const struct traced_thread_file *thread)
{
    return &recording->processes.items[thread->order >> 32];
}

/* One caller in a native stack. */
struct stack_caller {
    const struct stack_file *file; /* NULL if the address is in no file */
    uint64_t address;              /* in the original file */
};

struct call_event {
    enum event_kind kind;
    uint32_t function; /* an index into the recording's `functions` */
    uint64_t frame;    /* identifies the stack frame: the address at which its return address is stored */
    uint64_t time;     /* nanoseconds since the recording's start; never less than the one before */
};

/* Decodes one thread's stream. Its user may read `callers`, `is_stack_cut`, `last_time` and `is_damaged`. */
struct event_reader {
    const struct calls_recording *recording;
    const struct traced_process *process;
    struct span file;                     /* the mapping, if the reader owns it */
    struct cursor words;                  /* over the flushed bytes, and later over the buffer */
    struct span buffer;                   /* the buffer, until `words` moves on to it */
    size_t released;                      /* the offset up to which the mapping's pages have been released */
    const struct numbered_module *module; /* of the last event */
    uint64_t ticks;                       /* the base of times, since the process's start */
    uint64_t nanoseconds;                 /* the same base on the clock */
    double tick_length;                   /* in nanoseconds */
    uint64_t frame_base;                  /* the base of stack frames, in words */
    uint64_t last_time;                   /* of the last event */
    VECTOR(struct stack_caller) callers;  /* of the last event, if it has a native stack */
    bool is_stack_cut;                    /* whether `callers` stops short of the outermost stack frame */
    struct value_reader values;           /* has those of the last event */
    bool is_damaged;
    uint8_t function_bits; /* of an event, which the version of the file decides */
};

/* Maps the thread's file. The reader needs event_reader_close even after a failure. */
struct error *event_reader_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct event_reader *reader);

/* As event_reader_open, but for a file that is already in memory. The bytes stay the caller's. */
struct error *event_reader_init(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct span bytes, struct event_reader *reader);

/* Gives the next event. Returns false at the end of the stream, or at damage, which sets `is_damaged`. */
bool event_reader_next(struct event_reader *reader, struct call_event *event);
void event_reader_close(struct event_reader *reader);
