/* The code that Graft places in an instrumented file. It is a guest: it uses no libc, vector register, TLS or
 * signal, keeps no descriptor open, and has no relocations, so it can run before the loader is done. It never exits. Of
 * the program's stack it takes at most 256 bytes beyond the red zone: slow_path.inc moves all else to a private stack.
 */
#pragma once

#include "filters.h"
#include "recording/format.h"
#include "runtime/abi/config.h"

#pragma GCC visibility push(hidden)

/* Makes a system call, and marks it in the tally meanwhile. One that a known filter would kill for gives -ENOSYS. */
int64_t watched_system_call(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f);

#define SYSTEM_CALL_FUNCTION watched_system_call
#include "system.h"

extern const struct runtime_config graft_config;

/* The page that a fork wipes. */
struct gate {
    uint8_t is_open;
    uint8_t lock;
    uint8_t mapping_lock;
    uint32_t first_function; /* these two serve calls */
    struct thread **threads;
    uint32_t module_count;     /* of the process, up to this one */
    uint16_t unseen_call_mark; /* serves while there is no tally */
    bool has_failed_stream;    /* so some slow paths may only have to count */
    uint16_t *call_mark;
    _Alignas(GATE_STACK_LOCKS) uint8_t stack_locks[PRIVATE_STACK_COUNT]; /* apart from what the fast paths read */
};

/* Only the probes for memory are ever retired. */
enum probe_state {
    PROBES_ACTIVE,
    PROBES_RETIRED,
    PROBES_STUCK, /* they could not be retired */
};

/* Causes of a loss that no errno stands for. */
enum {
    FAILURE_GS_YIELDED = -10000,
    FAILURE_GS_KEPT,
};

/* A forked child inherits this. Only the thread that holds the gate's lock changes it. */
struct runtime_state {
    struct runtime_control control;
    struct tally *tally;           /* NULL until it is mapped */
    const struct filters *filters; /* those of the process; NULL if none is known */
    uint64_t host;                 /* tells apart the machines, boots and containers that share a folder */
    enum probe_state probes;
    bool has_base_instructions; /* the kernel allows rdfsbase and its kin */
    bool is_private;            /* others may not read this module's file, or the program's */
    struct text folder;
    struct text path;
    struct text other_path;
    char buffer[2048];
};

_Static_assert(sizeof(struct runtime_state) <= RUNTIME_TALLY_OFFSET - RUNTIME_PRIVATE_OFFSET, "the state must fit");

_Static_assert(offsetof(struct gate, stack_locks) == GATE_STACK_LOCKS &&
                   offsetof(struct gate, unseen_call_mark) == GATE_UNSEEN_CALL_MARK &&
                   offsetof(struct gate, has_failed_stream) == GATE_HAS_FAILED_STREAM &&
                   offsetof(struct gate, call_mark) == GATE_CALL_MARK && STAGE_OFF == CONTROL_STAGE_OFF &&
                   offsetof(struct runtime_state, tally) == STATE_TALLY &&
                   offsetof(struct runtime_state, filters) == STATE_FILTERS &&
                   offsetof(struct filters, forbids_slow_path) == FILTERS_FORBID_SLOW_PATH &&
                   offsetof(struct tally, marks_taken) == TALLY_MARKS_TAKEN &&
                   offsetof(struct tally, marks) == TALLY_FIRST_MARK && TALLY_MARKS == TALLY_MARK_COUNT,
               "the assembler knows these");

/* The configuration gives places outside itself, so this must not look like pointer arithmetic to the compiler. */
static inline void *config_place(int64_t distance)
{
    char *place = (char *)&graft_config;
    __asm__("" : "+r"(place));
    return place + distance;
}

static inline struct gate *module_gate(void)
{
    return config_place(graft_config.memory);
}

static inline struct runtime_state *module_state(void)
{
    return config_place(graft_config.memory + RUNTIME_PRIVATE_OFFSET);
}

/* Only for slow paths, where signals are blocked: a handler would wait for its own thread. */
static inline void take_lock(uint8_t *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
        SYSTEM_CALL(__NR_sched_yield);
}

static inline void release_lock(uint8_t *lock)
{
    __atomic_clear(lock, __ATOMIC_RELEASE);
}

/* Each kind's runtime defines these. The second runs in each process, once the folder is ready. */
extern const enum recording_kind runtime_kind;
int64_t begin_process(struct runtime_state *state, bool is_forked);

/* The registers that no helper saves, as they were when it called the slow path. */
struct program_registers {
    uint64_t preserved[6]; /* rbx, rbp and r12 to r15 */
    uint64_t r8;
    uint64_t r9;
};

/* Each kind also defines these three. `frame` is what its helper has on the stack when it calls graft_slow_path.
 *
 * The first does the work, on a private stack with all signals blocked. The second comes before it if the module is off
 * or a stream has failed, and returns whether it has done all that was needed. The third runs in the place of the first
 * if a sandbox forbids blocking signals. Those two are on the program's stack, and must need little of it. */
void take_slow_path(const void *frame, const struct program_registers *registers);
bool try_without_system_calls(const void *frame);
void do_without_slow_path(const void *frame);

/* What sandbox_helper.S has on the stack when it has the function below called, as a slow path. */
struct call_registers {
    uint64_t rdi;
    uint64_t flags;
    uint64_t rsi;
    uint64_t rdx;
    uint64_t rcx;
    uint64_t rax;
    uint64_t return_address;
    uint64_t site;
};

void note_system_call(const struct call_registers *saved);

/* Each kind defines these too. The first runs before the program installs a filter, or enters strict mode if that is
 * NULL. The second runs before a system call that reads or sets the GS base. */
void keep_filter(const struct sock_fprog *program);
void before_use_of_gs(void);

/* Notes in the tally that a known filter would have killed the process for blocking signals. */
void note_forbidden_slow_path(void);

/* Opens the gate, if it is not open yet. */
void start_recording(void);

/* The first maps the tally that Graft made, if it runs the command. The second maps that of this host and user. */
void join_tally_of_graft(struct runtime_state *state);
void make_tally(struct runtime_state *state);

/* Counts one loss with no system call. Returns false if there is no tally. */
bool tally_loss(void);

/* Where this process marks its system calls; never NULL. */
uint16_t *own_call_mark(void);

/* A line of /proc/self/maps. */
struct mapping {
    uint64_t start;
    uint64_t offset;
    const char *permissions;
    const char *path;
};

/* Returns whether to go on. It may not use the state's `buffer` or `other_path`. */
typedef bool mapping_visitor(void *context, const struct mapping *mapping);

/* To standard error, raising no signal. */
void warn(const struct text *message);

/* Warns, and counts one loss by whatever means the process still has. */
void report_loss(struct runtime_state *state, int64_t failure);

/* Whether the process has more privilege than whoever started it. */
bool is_secure_process(struct runtime_state *state);

/* Whether some users may not read the file that the process runs. */
bool is_private_program(void);

/* Zero if there is none. */
uint64_t auxiliary_value(struct runtime_state *state, uint64_t type);

/* Those that return a number give zero, or minus an errno. */
int64_t find_folder(struct runtime_state *state);
int64_t prepare_folder(struct runtime_state *state);
int64_t read_variable(struct runtime_state *state, const char *prefix, struct text *value);
int64_t visit_mappings(struct runtime_state *state, mapping_visitor *visit, void *context);

/* As read_variable, but also finds a variable that a process title has overwritten. */
int64_t read_moved_variable(struct runtime_state *state, const char *prefix, struct text *value);

/* Returns a descriptor. With `is_private`, only the owner may read a file that is new. */
int64_t create_file(const char *path, int32_t flags, bool is_private);

/* Creates the file at state->path, whole or not at all. */
int64_t publish(struct runtime_state *state, const void *bytes, uint64_t size, bool is_private);
int64_t write_all(int64_t descriptor, const void *bytes, uint64_t size);

/* Space is reserved before it is mapped, since a store into a hole on a full disk would raise SIGBUS. */
int64_t reserve_space(int64_t descriptor, uint64_t offset, uint64_t size);

/* Sets state->path to the folder's file that is named after `key`, so far. */
void start_path(struct runtime_state *state, uint64_t key);
void set_marker_path(struct runtime_state *state);

void fill_file_header(struct file_header *header, const char *magic, uint32_t header_size);
/* Going past the limit would raise SIGXFSZ. */
bool is_within_size_limit(uint64_t size);

bool path_exists(const char *path);
uint64_t hash_bytes(uint64_t hash, const void *bytes, int64_t size);
uint64_t parse_decimal(const char *digits);

/* The process's ID and start time, as in a slot's owner; zero if it is gone. Process zero is this one. */
uint64_t process_identity(struct runtime_state *state, uint64_t pid);
uint64_t host_identity(struct runtime_state *state);

#pragma GCC visibility pop
