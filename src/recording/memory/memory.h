/* What a `memory` recording holds, apart from the entries: its modules, processes and threads. */
#pragma once

#include "base/map.h"
#include "recording/memory/code.h"

/* The steps of all modules are numbered in a row. */
struct memory_module {
    struct traced_code code;
    uint32_t first_step;
};

struct placed_module {
    const struct memory_module *module;
    uint64_t start;
};

struct memory_process {
    uint64_t key;
    uint32_t number;
    struct process_header header;
    VECTOR(struct placed_module) modules; /* in the order of their loading */
};

struct stored_chunk {
    uint64_t offset; /* of what follows the header */
    struct chunk_header header;
};

struct memory_thread {
    uint64_t order; /* the process's start, plus the stream's number */
    struct memory_process *process;
    uint32_t number; /* in the recording */
    char *stem;      /* the path of its files, less their suffixes */
    struct trace_thread owner;
    uint64_t translated;
    uint64_t dropped;
    VECTOR(struct stored_chunk) chunks;
    uint64_t next_slot;      /* behind those */
    struct ring_header ring; /* zeroed if there is none */
};

/* With only `folder` set, it is empty, and reads processes and modules when they are asked for. */
struct memory_recording {
    const char *folder;
    VECTOR(struct memory_module *) modules;
    VECTOR(struct memory_process *) processes;
    struct map process_numbers; /* plus one, by key */
    VECTOR(struct memory_thread) threads;
    uint32_t step_count;
    uint64_t start_time;
    uint64_t lost;
};

/* The recording needs memory_recording_deinit even after a failure. */
struct error *memory_recording_read(const char *folder, struct memory_recording *recording);
void memory_recording_deinit(struct memory_recording *recording);

/* Drops the other threads. */
struct error *memory_recording_keep_thread(struct memory_recording *recording, uint64_t id);

/* For the thread whose file has this name. It needs memory_thread_deinit even after a failure. */
struct error *memory_thread_init(struct memory_recording *recording, const char *name, struct memory_thread *thread);
void memory_thread_deinit(struct memory_thread *thread);

/* Reads the modules that the process has loaded since. */
struct error *memory_process_update(struct memory_recording *recording, struct memory_process *process);

/* Among the first `count` of the process's; NULL if none has the segment. */
const struct placed_module *module_of_segment(const struct memory_process *process, size_t count, uint32_t number);

struct memory_module *module_of_step(const struct memory_recording *recording, uint32_t step);

/* Reads up to `size` bytes of one of the thread's files; none if it is absent. */
struct error *memory_thread_read(const struct memory_thread *thread, const char *suffix, uint64_t offset, size_t size,
                                 byte_buffer *bytes);

/* Puts the file's path before the message. */
struct error *memory_thread_error(const struct memory_thread *thread, const char *suffix, struct error *error);
