/* The runtime is the code that Graft places in an instrumented file, for the probes to call. Such a file, once loaded,
 * is a module. Each module has its own copy of the runtime, built for one kind of recording: counts/counts.h,
 * calls/calls.h and memory/memory.h each tell how their kind records.
 *
 * A probe calls a helper, which is written in assembly (helpers.inc) and handles the common case. All else happens in
 * C, on the slow path (slow_path.h). There is no constructor, since IFUNC resolvers run before those. Instead, wherever
 * control enters a copy, a gate tests whether the runtime has started in this process (state.h).
 *
 * The runtime is a guest. It uses no libc, vector register, TLS or signal, keeps no descriptor open, and has no
 * relocations, so it can run before the loader is done. It never exits: what it cannot record, it counts as lost. Of
 * the program's stack it takes at most 256 bytes beyond the red zone.
 *
 * The name of each function that is not inlined becomes a symbol in rewritten files, with "graft_" before it. Where a
 * declaration has an __asm__ label, that keeps a released symbol's name.
 *
 * This header declares what all kinds share, by job. A function that takes the state uses the scratch space there, so
 * its caller must hold the module's lock. An int64_t result is minus an errno on failure, and otherwise zero unless the
 * comment says more. */
#pragma once

#include "slow_path.h"
#include "state.h"

#pragma GCC visibility push(hidden)

/* ---- What each kind of recording defines, beside the functions of slow_path.h ---- */

extern const enum recording_kind runtime_kind;

/* Sets up recording in this process, once the folder is ready. It runs again in a forked child. */
int64_t begin_process(struct runtime_state *state, bool is_forked);

/* Remembers a seccomp filter that the program is about to install. NULL stands for strict mode. */
void keep_filter(const struct sock_fprog *program);

/* Runs before the program makes a system call that reads or sets the GS base. */
void before_use_of_gs(void);

/* ---- Starting, and telling of failure: start.c ---- */

/* Starts the module in this process and opens its gate, unless that is open already. The gate opens after a failure
 * too, with the stage STAGE_OFF. It takes the module's lock. */
void start_recording(void);

/* Writes to standard error without raising SIGPIPE or SIGXFSZ. Only for slow paths. */
void warn(const struct text *message);

/* Warns, and counts one loss by whatever means the process still has: an empty file, the tally, or Graft's pipe.
 * `failure` is minus an errno, or a FAILURE_* value. */
void report_loss(struct runtime_state *state, int64_t failure);

/* ---- The tally, a mapped page of the recording that can be written with no system call: tally.c ---- */

/* Maps the tally that Graft has made, if the configuration names a Graft that runs the command. */
void join_tally_of_graft(struct runtime_state *state);

/* Maps the tally of this host and user, creating it if need be. On failure, state->tally stays NULL. */
void make_tally(struct runtime_state *state);

/* Counts one loss. Returns false if there is no tally. */
bool tally_loss(void);

/* Notes that a known filter would have killed the process for blocking signals. */
void note_forbidden_slow_path(void);

/* The place where this module leaves the breadcrumb of the system call that is under way; never NULL. slow_path.S
 * defines it. */
uint16_t *own_breadcrumb(void);

/* ---- The recording's folder and files: folder.c ---- */

/* Creates the folder, its marker, the tally and this module's description, as far as they are missing. */
int64_t prepare_folder(struct runtime_state *state);

/* Sets state->path to the folder, a slash, and `key` in hexadecimal. The caller adds the rest of the file's name. */
void start_path(struct runtime_state *state, uint64_t key);

/* Sets state->path to the marker, the file that makes the folder a recording. */
void set_marker_path(struct runtime_state *state);

bool path_exists(const char *path);

/* Opens or creates a file, and returns its descriptor. With `is_private`, only the owner may read a new file. */
int64_t create_file(const char *path, int32_t flags, bool is_private);

/* Creates the file at state->path with these contents, whole or not at all. */
int64_t publish(struct runtime_state *state, const void *bytes, uint64_t size, bool is_private);

int64_t write_all(int64_t descriptor, const void *bytes, uint64_t size);

/* Allocates disk space for a range that will be mapped, since a store into a hole on a full disk raises SIGBUS. */
int64_t reserve_space(int64_t descriptor, uint64_t offset, uint64_t size);

/* Whether RLIMIT_FSIZE allows a file of this size. Going past it would raise SIGXFSZ. */
bool is_within_size_limit(uint64_t size);

/* Writes the magic last, since a reader trusts the rest of a header once that is there. */
void fill_file_header(struct file_header *header, struct file_format format, uint32_t header_size);

/* ---- Facts about the process: process.c ---- */

/* Sets state->folder to the absolute path of the recording: the one in the configuration, else $GRAFT_OUTPUT, else the
 * default. */
int64_t find_folder(struct runtime_state *state);

/* Whether the process has more privilege than whoever started it. Such a process records nothing. */
bool is_secure_process(struct runtime_state *state);

/* Whether some users may not read the file that the process runs. */
bool is_private_program(void);

/* As getauxval: zero if there is no such entry. */
uint64_t auxiliary_value(struct runtime_state *state, uint64_t type);

/* A process's identity: its ID in the low OWNER_PID_BITS and its start time above, so that a reused ID does not match.
 * Returns zero if the process is gone. A `pid` of zero means this process. */
uint64_t process_identity(struct runtime_state *state, uint64_t pid);

/* A hash of the boot ID and the PID namespace, within which identities are unique. */
uint64_t host_identity(struct runtime_state *state);

uint64_t hash_bytes(uint64_t hash, const void *bytes, int64_t size);
uint64_t parse_decimal(const char *digits);

/* ---- Environment variables: environment.c ---- */

/* Reads a variable from /proc/self/environ. `prefix` is its name and "=". The value is empty if it is not set. */
int64_t read_variable(struct runtime_state *state, const char *prefix, struct text *value);

/* As read_variable, but also finds a variable that the program has moved, to make room for a process title. */
int64_t read_moved_variable(struct runtime_state *state, const char *prefix, struct text *value);

/* ---- The process's mappings: maps.c ---- */

/* A line of /proc/self/maps. Its texts last until the visitor returns. */
struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    const char *permissions; /* four letters, with no terminator behind them */
    const char *path;
};

/* Returns whether to go on. It may not use the state's `buffer` or `other_path`. */
typedef bool mapping_visitor(void *context, const struct mapping *mapping);

/* Visits the mappings in the order of their addresses. */
int64_t visit_mappings(struct runtime_state *state, mapping_visitor *visit, void *context);

#pragma GCC visibility pop
