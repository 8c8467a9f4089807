/* Parses the kernel's perf events, which look the same in a live ring buffer and in perf.data; see perf_event_open(2).
 * A sample has only raw addresses. So a process_table follows the other events, to know which file each process has
 * mapped where. */
#pragma once

#include "base/map.h"
#include "binary/elf/mappings.h"
#include "binary/elf/notes.h"

#include <linux/perf_event.h>

/* The fields of a PERF_RECORD_SAMPLE that Graft uses. Those that the sample lacks are zero or empty. The spans point
 * into the event. */
struct perf_sample {
    uint64_t address;
    uint64_t time;
    uint64_t period;
    uint32_t process;
    uint32_t thread;
    struct span call_chain; /* 64-bit addresses */
    struct span branches;   /* struct perf_branch_entry, the latest first */
    struct span registers;  /* a 64-bit word for each bit that is set in sample_regs_user */
    struct span stack;      /* a copy of the top of the user's stack */
    bool lacks_chain;       /* its call chain was deferred, and never came */
};

/* Parses a sample's `body`, which is what follows the event's header. Returns false if it is too short. */
bool perf_sample_parse(const struct perf_event_attr *attributes, struct span body, struct perf_sample *sample);

/* The time stamp of any event that the kernel makes, given its PERF_RECORD_ type; zero if it has none. */
uint64_t perf_event_time(const struct perf_event_attr *attributes, uint32_t type, struct span body);

/* A file of code that some process has mapped. */
struct mapped_file {
    char *path;
    uint64_t inode;
    struct build_id id; /* its size is zero unless the events gave it */
    uint32_t process;   /* the first that mapped it */
    uint64_t version;   /* what file_version gave when it was first seen; tells whether it has changed since */
};

/* The mappings and names of all processes, as of the last event applied. A zeroed table is empty. For one thread. */
struct process_table {
    VECTOR(struct mapped_file) files; /* a mapping's `file` is an index into these */
    /* the build IDs that perf.data lists by path, for mappings that give none */
    VECTOR(struct mapped_file) known_builds;
    struct map mappings;     /* by process ID: a pointer to the mapping_vector of its code */
    struct map thread_names; /* by thread ID: a pointer to its name */
    struct map ranks;        /* by process ID, for process_rank_live */
    uint64_t lost;           /* events that the kernel had to drop */
};

/* Takes note of a mapping, a fork, an exec, a new name or a loss. Ignores other events. */
void process_table_apply(struct process_table *table, const struct perf_event_header *header, struct span body);

/* Reads a running process's mappings from /proc, since no event tells of those made before sampling began. */
struct error *process_table_read_live(struct process_table *table, pid_t process);

/* Reads a running thread's name from /proc. */
void process_table_name_live(struct process_table *table, pid_t thread);

/* A running process's MPI rank, by the variables that the usual launchers set; or UINT32_MAX. Its environment is read
 * once after each exec. Where that fails, as for a process that has ended, it keeps the rank that it inherited. */
uint32_t process_rank_live(struct process_table *table, uint32_t process);

/* Takes note that the process has run exec. process_table_apply does so by itself. */
void process_table_note_exec(struct process_table *table, uint32_t process);

/* The process's mappings of code; empty if it is not known. They belong to the table. */
mapping_vector *process_mappings(struct process_table *table, uint32_t process);

/* The thread's name, or "" if it is not known. It is valid until the table changes. */
const char *process_thread_name(const struct process_table *table, uint32_t thread);

void process_table_deinit(struct process_table *table);
