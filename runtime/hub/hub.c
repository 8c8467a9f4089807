/* Finds the hub, describes the process, and enters this module. */
#include "hub.h"

#include "unwind/probe.h"

#include <asm/stat.h>
#include <linux/auxvec.h>
#include <linux/mman.h>
#include <linux/time.h>
#include <linux/utsname.h>

/* Modules know nothing of each other, so they meet at a fixed address, far from where the kernel places anything. */
#define FIRST_HUB_ADDRESS UINT64_C(0x6a7000000000)

enum {
    HUB_ADDRESSES = 16,
    PATIENCE = 1000,
    CLOCK_TRIES = 4,
    CLOCK_TOLERANCE = 20000,      /* ticks */
    HAS_FS_BASE_INSTRUCTIONS = 2, /* in AT_HWCAP2 */
};

uint64_t clock_nanoseconds(int32_t clock)
{
    struct __kernel_timespec time = {0};
    SYSTEM_CALL(__NR_clock_gettime, clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* The thread may lose the processor between the two. */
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

static int64_t map_hub(uint64_t address)
{
    return SYSTEM_CALL(__NR_mmap, address, CALLS_HUB_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED_NOREPLACE : 0), -1, 0);
}

/* Another module may have mapped it just now, and not signed it yet. */
static bool has_signature(uint64_t address, uint64_t signature)
{
    const struct hub *hub = (const struct hub *)address;
    if (!page_is_readable(address))
        return false;
    for (uint32_t round = 0; round < PATIENCE && !__atomic_load_n(&hub->signature, __ATOMIC_ACQUIRE); round++)
        SYSTEM_CALL(__NR_sched_yield);
    return hub->signature == signature;
}

static int64_t find_hub(struct runtime_state *state)
{
    uint64_t signature = hash_bytes(offsetof(struct hub, threads) + sizeof(struct thread), state->folder.bytes,
                                    (int64_t)state->folder.length) |
                         1;
    int64_t hub = state->control.hub ? (int64_t)state->control.hub : -EEXIST;
    for (uint64_t i = 0; hub < 0 && i < HUB_ADDRESSES; i++) {
        uint64_t address = FIRST_HUB_ADDRESS + i * CALLS_HUB_SIZE;
        hub = map_hub(address);
        hub = hub == -EEXIST && has_signature(address, signature) ? (int64_t)address : hub;
    }
    hub = hub < 0 ? map_hub(0) : hub;
    if (hub < 0)
        return hub;
    state->control.hub = (uint64_t)hub;
    int64_t failure =
        SYSTEM_CALL(__NR_madvise, &process_hub()->lock, CALLS_HUB_SIZE - offsetof(struct hub, lock), MADV_WIPEONFORK);
    __atomic_store_n(&process_hub()->signature, signature, __ATOMIC_RELEASE);
    return failure;
}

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
    fill_file_header(&header.file, PROCESS_MAGIC, sizeof header);

    uint64_t key = hash_bytes(state->host, &header, sizeof header) | 1;
    start_path(state, key);
    text_add(&state->path, PROCESS_SUFFIX);
    int64_t failure = publish(state, &header, sizeof header);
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

/* A library that is loaded again and again keeps its numbers, or it would use them all up. */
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
    int64_t failure = hub->key ? 0 : describe_process(state, hub);
    if (!failure)
        failure = number_functions(hub);
    if (!failure)
        failure = add_process_note(state,
                                   (struct process_note){NOTE_MODULE, .key = graft_config.key,
                                                         .start = (uint64_t)config_place(graft_config.module),
                                                         .first_function = module_gate()->first_function},
                                   NULL);
    if ((failure == -EACCES || failure == -EMFILE) && hub->mapped_losses) /* nor can a file tell of the loss */
        __atomic_fetch_add(hub->mapped_losses, 1, __ATOMIC_RELAXED);
    if (failure)
        return failure;
    note_module(hub);
    hub->module_count++;
    if (auxiliary_value(state, AT_HWCAP2) & HAS_FS_BASE_INSTRUCTIONS)
        __atomic_store_n(&module_gate()->threads, hub->buckets, __ATOMIC_RELEASE);
    return 0;
}

int64_t begin_process(struct runtime_state *state, bool is_forked)
{
    int64_t failure = is_forked ? 0 : find_hub(state);
    if (failure)
        return failure;
    take_lock(&process_hub()->lock);
    failure = enter_module(state, process_hub());
    release_lock(&process_hub()->lock);
    return failure;
}
