/* The kernel's perf events, as they lie in a ring buffer or in perf.data, and the processes that they describe. */
#pragma once

#include "base/map.h"
#include "binary/elf/mappings.h"
#include "binary/elf/notes.h"

#include <linux/perf_event.h>

/* Spans are borrowed from the event, and empty where the sample has no such part. */
struct perf_sample {
    uint64_t address;
    uint64_t time;
    uint64_t period;
    uint32_t process;
    uint32_t thread;
    struct span call_chain; /* words */
    struct span branches;   /* struct perf_branch_entry, the latest first */
    struct span registers;  /* words, for the bits of sample_regs_user */
    struct span stack;
};

/* `body` is what follows the event's header. */
bool perf_sample_parse(const struct perf_event_attr *attributes, struct span body, struct perf_sample *sample);

/* Of any event that the kernel makes; zero if it has none. */
uint64_t perf_event_time(const struct perf_event_attr *attributes, uint32_t type, struct span body);

struct mapped_file {
    char *path;
    uint64_t inode;
    struct build_id id; /* its size is zero unless the events gave it */
    uint32_t process;   /* the first that mapped it */
    uint64_t version;   /* from file_version, at that time */
};

/* A zeroed table is empty. */
struct process_table {
    VECTOR(struct mapped_file) files;
    VECTOR(struct mapped_file) known_builds; /* by path, for mappings that give no ID */
    struct map mappings;                     /* of code: a mapping_vector for each process */
    struct map thread_names;                 /* texts */
    uint64_t lost;
};

/* Takes note of a mapping, a fork, an exec, a new name or a loss. Ignores other events. */
void process_table_apply(struct process_table *table, const struct perf_event_header *header, struct span body);

/* For a process that is running now: takes its mappings from /proc. */
struct error *process_table_read_live(struct process_table *table, pid_t process);
void process_table_name_live(struct process_table *table, pid_t thread);

mapping_vector *process_mappings(struct process_table *table, uint32_t process);
const char *process_thread_name(const struct process_table *table, uint32_t thread);
void process_table_deinit(struct process_table *table);
