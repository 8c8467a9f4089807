/* Starts a module that traces: joins the hub, writes the process's .process file if it is the first, and notes
 * itself there. The clocks and the allocator of the hub's users are here too. */
#include "hub.h"

#include "base/numbers.h"

#include <asm/stat.h>
#include <linux/mman.h>
#include <linux/resource.h>
#include <linux/time.h>
#include <linux/utsname.h>

enum {
    CLOCK_TRIES = 4,
    CLOCK_TOLERANCE = 20000, /* ticks */
    SPARED_SHARE = 4,        /* one part in this many of a limited address space is left to the program */
};

uint64_t clock_nanoseconds(int32_t clock)
{
    struct __kernel_timespec time = {0};
    SYSTEM_CALL(__NR_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* The thread may be preempted between the two readings, so this tries again if they lie far apart. */
uint64_t read_clocks(uint64_t *ticks)
{
    for (uint32_t tries = 1;; tries++) {
        uint64_t before = __builtin_ia32_rdtsc();
        uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
        *ticks = __builtin_ia32_rdtsc();
        if (*ticks - before < CLOCK_TOLERANCE || tries == CLOCK_TRIES)
            return now;
    }
}

static void *map_anonymous(uint64_t size)
{
    int64_t address =
        SYSTEM_CALL(__NR_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

/* Under RLIMIT_AS, threads take turns, or each would count on the same free address space. */
void *map_memory(uint64_t size)
{
    struct rlimit64 limit = {.rlim_cur = RLIM64_INFINITY};
    SYSTEM_CALL(__NR_prlimit64, 0, RLIMIT_AS, NULL, &limit);
    if (limit.rlim_cur == RLIM64_INFINITY)
        return map_anonymous(size);
    char pages[24];
    take_lock(&module_gate()->mapping_lock);
    system_read_file("/proc/thread-self/statm", pages, sizeof pages);
    bool can_spare = parse_decimal(pages) * PAGE_BYTES + size <= limit.rlim_cur - limit.rlim_cur / SPARED_SHARE;
    void *memory = can_spare ? map_anonymous(size) : NULL;
    release_lock(&module_gate()->mapping_lock);
    return memory;
}

/* Graft maps the hub itself when it attaches. */
static int64_t join_hub(struct runtime_state *state)
{
    int64_t hub = state->control.hub ? (int64_t)state->control.hub : find_hub(state);
    if (hub < 0)
        return hub;
    state->control.hub = (uint64_t)hub;
    state->filters = &process_hub()->filters;
    return SYSTEM_CALL(__NR_madvise, &process_hub()->lock, CALLS_HUB_SIZE - offsetof(struct hub, lock),
                       MADV_WIPEONFORK);
}

/* The process's MPI rank, by the variables that the usual launchers set; or NO_RANK. */
static uint32_t find_rank(struct runtime_state *state)
{
    static const char variables[][24] = {"OMPI_COMM_WORLD_RANK=", "PMIX_RANK=", "PMI_RANK=", "SLURM_PROCID="};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (!read_variable(state, variables[i], &state->path) && state->path.length)
            return (uint32_t)parse_decimal(state->path.bytes);
    return NO_RANK;
}

static int64_t describe_process(struct runtime_state *state, struct hub *hub)
{
    struct process_header header = {.process = (uint32_t)SYSTEM_CALL(__NR_getpid), .rank = find_rank(state)};
    struct stat space = {0};
    SYSTEM_CALL(__NR_stat, "/proc/self/ns/pid", &space);
    header.pid_space = space.st_ino;
    struct new_utsname *system = (struct new_utsname *)state->buffer;
    if (SYSTEM_CALL(__NR_uname, system) == 0)
        __builtin_memcpy(header.host, system->nodename, sizeof system->nodename);
    system_read_file("/proc/self/comm", header.name, sizeof header.name);
    for (char *letter = header.name; *letter; letter++)
        *letter = (char)(*letter == '\n' ? '\0' : *letter);
    hub->start_nanoseconds = read_clocks(&hub->start_ticks);
    header.start_ticks = hub->start_ticks;
    header.start_time = clock_nanoseconds(CLOCK_REALTIME);
    header.start_time -= clock_nanoseconds(CLOCK_MONOTONIC) - hub->start_nanoseconds;
    fill_file_header(&header.file, PROCESS_FORMAT, sizeof header);

    uint64_t key = hash_bytes(state->host, &header, sizeof header) | 1;
    start_path(state, key);
    text_add(&state->path, PROCESS_SUFFIX);
    int64_t failure = publish(state, &header, sizeof header, hub->is_private);
    hub->key = failure ? 0 : key;
    return failure;
}

int64_t add_process_note(struct runtime_state *state, struct process_note note, const char *path)
{
    struct text *bytes = &state->other_path; /* one write, so that a note is whole or the file ends in it */
    bytes->length = sizeof note;
    text_add(bytes, path ? path : "");
    note.size = (uint32_t)bytes->length;
    __builtin_memcpy(bytes->bytes, &note, sizeof note);
    start_path(state, process_hub()->key);
    text_add(&state->path, PROCESS_SUFFIX);
    int64_t descriptor = system_open(state->path.bytes, O_WRONLY | O_APPEND | O_NOFOLLOW);
    if (descriptor < 0)
        return descriptor;
    int64_t failure = is_within_size_limit(system_file_size(descriptor) + bytes->length)
                          ? write_all(descriptor, bytes->bytes, bytes->length)
                          : -EFBIG;
    system_close(descriptor);
    return failure;
}

/* Gives the module a range of function numbers. A library that is loaded again and again keeps its range, or it
 * would use them all up. */
static int64_t number_functions(struct hub *hub)
{
    struct remembered_module *module = &hub->remembered[graft_config.key % REMEMBERED_MODULES];
    uint64_t tag = graft_config.key ^ hub->key;
    if (runtime_kind != RECORDING_CALLS || module->tag != tag) {
        if (hub->function_count + graft_config.function_count > 1 << EVENT_FUNCTION_BITS)
            return -E2BIG;
        *module = (struct remembered_module){tag, hub->function_count};
        hub->function_count += (uint32_t)graft_config.function_count;
    }
    module_gate()->first_function = module->first_function;
    return 0;
}

static int64_t enter_module(struct runtime_state *state, struct hub *hub)
{
    if (state->is_private && !hub->is_private)
        make_files_private(state, hub);
    int64_t failure = hub->key ? 0 : describe_process(state, hub);
    if (!failure)
        failure = number_functions(hub);
    if (!failure)
        failure = add_process_note(state,
                                   (struct process_note){NOTE_MODULE, .key = graft_config.key,
                                                         .start = (uint64_t)config_place(graft_config.module),
                                                         .first_function = module_gate()->first_function},
                                   NULL);
    if (failure)
        return failure;
    note_module(hub);
    hub->module_count++;
    if (state->has_base_instructions)
        __atomic_store_n(&module_gate()->threads, hub->buckets, __ATOMIC_RELEASE);
    return 0;
}

int64_t begin_process(struct runtime_state *state, bool is_forked)
{
    int64_t failure = is_forked ? 0 : join_hub(state);
    if (failure)
        return failure;
    take_lock(&process_hub()->lock);
    failure = enter_module(state, process_hub());
    release_lock(&process_hub()->lock);
    return failure;
}

/* Strict mode also takes the time-stamp counter away. The fast path of calls reads that, so the thread's limit is
 * cleared, which sends it to the slow path. */
void keep_filter(const struct sock_fprog *program)
{
    struct hub *hub = process_hub();
    if (!hub)
        return;
    struct thread *thread = program ? NULL : thread_by_base();
    if (thread)
        thread->stream.limit = NULL;
    take_lock(&hub->lock);
    filters_add(&hub->filters, program);
    release_lock(&hub->lock);
}
