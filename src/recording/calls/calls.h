/* Reads a `calls` recording; calls_format.h describes its files. calls_recording_read loads the modules and processes,
 * and lists the threads. An event_reader then decodes one thread's stream. It maps the file and releases what it has
 * passed, so a stream may be larger than memory. The recording must outlive its readers, which never change it. */
#pragma once

#include "binary/elf/origin.h"
#include "recording/calls/bases.h"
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
    address_vector identities;              /* see identities.h; only once a thread's last buffer has to be drained */
};

typedef VECTOR(struct span) span_vector;

/* One thread's file, ID-N.calls; or under --max-size, what the flight file has of a thread that has no file any more.
 */
struct traced_thread_file {
    uint64_t order; /* the sort key: the index of its process << 32 | N */
    struct calls_header header;
    char *path; /* its own file, or else the flight file */
    bool has_no_file;
    span_vector records; /* its words in the flight file, the oldest first */
};

/* A record of a flight file (flight_format.h). */
struct found_record {
    uint64_t order; /* of its thread */
    struct calls_header header;
    uint64_t calls;
    struct span words[2]; /* the second is what has wrapped around the ring's end */
    const char *path;     /* of the file */
};

/* What was left out of a recording on purpose, in calls. */
struct left_out_calls {
    uint64_t too_short;   /* by --min-time */
    uint64_t outside;     /* by --within */
    uint64_t overwritten; /* by --max-size */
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
    struct left_out_calls left_out;
    struct call_options options; /* each is the highest that any thread has */
    span_vector flight_files;    /* mapped */
    text_vector flight_paths;
    VECTOR(struct found_record) flight_records; /* in those files */
    const char *folder;                         /* borrowed */
};

/* The recording needs calls_recording_deinit even after a failure. */
struct error *calls_recording_read(const char *folder, struct calls_recording *recording);
void calls_recording_deinit(struct calls_recording *recording);

/* Adds a module by its description, which the recording takes over unless it is damaged. */
struct error *calls_recording_add_module(struct calls_recording *recording, struct span description);

/* Parses the bytes of an ID.process file; `key` is the ID. The modules that it names must be in the recording
 * already. */
struct error *calls_recording_add_process(struct calls_recording *recording, uint64_t key, struct span bytes);

/* Whether `import` is an import, and `function` is the traced function that it leads to. */
bool import_leads_to(const struct calls_recording *recording, uint32_t import, uint32_t function);

/* Lists the records of a flight file, whose bytes must outlive the recording, as must its path. */
struct error *calls_recording_add_flight(struct calls_recording *recording, const char *path, struct span bytes);

/* Gives each thread its newest records, as far back as none is missing. The threads that have files must be in the
 * recording already, and sorted. */
void join_flight_records(struct calls_recording *recording);

/* Whether the process has surely ended. That is not known of one on another host or in another PID namespace. */
bool traced_process_has_ended(const struct process_header *process);

/* If the last event in this thread's file is an EVENT_UNWATCHED, lets that tail call last until `time`, which is in
 * nanoseconds since 1970. Does nothing unless the process has ended. */
void end_last_tail_call(const char *path, uint64_t time);

/* Saves disk space: truncates the unused end of the file of each thread that has ended. Under
 * --max-size, it also removes the files of the processes that ended first, until the rest fit. */
void calls_recording_trim(const char *folder);

static inline const struct traced_process *process_of_thread(const struct calls_recording *recording,
                                                             const struct traced_thread_file *thread)
{
    return &recording->processes.items[thread->order >> 32];
}

/* Translates the process's number for a function into the recording's. Returns NO_INDEX if no module has it. */
uint32_t function_of_number(const struct calls_recording *recording, const struct traced_process *process,
                            uint64_t number);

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
    uint64_t paused;   /* how much of that time the thread has waited for Graft */
};

/* A stack frame that is open where a reader starts. Its fields are those of its entry. */
struct stream_frame {
    uint64_t place;
    uint64_t start;
    uint64_t paused;
    uint32_t function;
    uint32_t flags; /* of enum frame_flag */
};

/* Decodes one thread's stream. Its user may read the fields from `bases` on. */
struct event_reader {
    const struct calls_recording *recording;
    const struct traced_process *process;
    struct span file;   /* the mapping, if the reader owns it */
    span_vector pieces; /* of the stream, in their order */
    size_t next_piece;
    const uint64_t *word;  /* the next one, in the piece before that */
    const uint64_t *end;   /* of that piece */
    address_vector sifted; /* the last piece, if the buffer had to pass through the sieve */
    size_t released;       /* the offset up to which the mapping's pages have been released */
    uint32_t first_number; /* the last event's module has `function_count` numbers from this one on, */
    uint32_t function_count;
    uint32_t first_function; /* and its functions start here in the recording */
    bool is_version_1;
    bool is_starting;       /* the frames of a checkpoint are to be collected */
    uint64_t time_offset;   /* the start of the process, since that of the recording */
    double old_tick_length; /* in nanoseconds, as version 1 has always been read */
    uint64_t last_paused;   /* the thread's pauses until `last_time` */
    struct stream_frame next_frame;

    struct stream_bases bases;
    VECTOR(struct stream_frame) open_frames; /* where the reader starts, the outermost first */
    uint64_t last_time;                      /* of the last event; at first, of the place where the reader starts */
    uint64_t cpu_time;                       /* that the thread has used since its first event, */
    uint64_t cpu_noted_at;                   /* as of this time; zero if the stream has not said */
    VECTOR(struct stack_caller) callers;     /* of the last event, if it has a native stack */
    struct value_reader values;              /* has those of the last event */
    bool is_stack_cut;                       /* whether `callers` stops short of the outermost stack frame */
    bool is_damaged;
};

/* Maps the thread's file, which must not be a summary. The reader needs event_reader_close even after a failure. */
struct error *event_reader_open(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct event_reader *reader);

/* As event_reader_open, but for a file that is already in memory. The bytes stay the caller's. */
struct error *event_reader_init(const struct calls_recording *recording, const struct traced_thread_file *thread,
                                struct span bytes, struct event_reader *reader);

/* The error for asking a summary for its events. The caller puts a path before it. */
MAKES_ERROR struct error *summary_has_no_timeline(void);

/* Moves a new reader to the last checkpoint before `time`, without reading what lies before that. */
void event_reader_seek(struct event_reader *reader, uint64_t time);

/* Gives the next event. Returns false at the end of the stream, or at damage, which sets `is_damaged`. */
bool event_reader_next(struct event_reader *reader, struct call_event *event);
void event_reader_close(struct event_reader *reader);
