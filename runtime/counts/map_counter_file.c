/* The slow path of counts: claims a counter file, and maps it over the module's counters. */
#include "counts.h"

#include <linux/mman.h>

enum {
    MAX_COUNTER_FILES = 1 << 16
};

const enum recording_kind runtime_kind = RECORDING_COUNTS;

static int64_t reserve(int64_t descriptor)
{
    uint64_t size = graft_config.counter_file_size;
    return system_file_size(descriptor) == size ? 0 : reserve_space(descriptor, 0, size);
}

/* Makes this process the file's owner, unless a living one is. A file lock would be simpler, but on overlayfs a
 * mapping does not keep one once the descriptor is closed. After an exec, the owner is this very process. */
static bool take_over(struct runtime_state *state, struct counter_file_header *header, uint64_t self)
{
    uint64_t owner = __atomic_load_n(&header->owner, __ATOMIC_ACQUIRE);
    uint64_t pid = owner & ((UINT64_C(1) << OWNER_PID_BITS) - 1);
    if ((owner && owner != self && process_identity(state, pid) == owner) ||
        !__atomic_compare_exchange_n(&header->owner, &owner, self, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        return false;
    header->key = graft_config.key;
    header->size = graft_config.counter_file_size;
    fill_file_header(&header->file, COUNTER_FILE_FORMAT, COUNTER_FILE_HEADER_SIZE);
    return true;
}

static int64_t map_counter_file(int64_t descriptor, void *address, uint64_t size)
{
    return SYSTEM_CALL(__NR_mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0),
                       descriptor, 0);
}

/* Returns -EBUSY if another living process owns the file. */
static int64_t use_counter_file(struct runtime_state *state, int64_t descriptor, uint64_t self)
{
    int64_t result = reserve(descriptor);
    if (!result)
        result = map_counter_file(descriptor, NULL, COUNTER_FILE_HEADER_SIZE);
    if (result < 0)
        return result;
    bool is_ours = take_over(state, (struct counter_file_header *)result, self);
    SYSTEM_CALL(__NR_munmap, result, COUNTER_FILE_HEADER_SIZE);
    result = is_ours ? map_counter_file(descriptor, own_counter_file(), graft_config.counter_file_size) : -EBUSY;
    return result < 0 ? result : 0;
}

static int64_t claim_counter_file(struct runtime_state *state)
{
    uint64_t self = process_identity(state, 0);
    int64_t failure = -EBUSY;
    for (uint64_t number = 0; failure == -EBUSY && number < MAX_COUNTER_FILES; number++) {
        start_path(state, graft_config.key);
        text_add(&state->path, "-");
        text_add_hex(&state->path, state->host);
        text_add(&state->path, "-");
        text_add_decimal(&state->path, number);
        text_add(&state->path, COUNTER_FILE_SUFFIX);
        int64_t descriptor = create_file(state->path.bytes, O_RDWR, state->is_private);
        if (descriptor < 0) {
            failure =
                descriptor == -EACCES && path_exists(state->path.bytes) ? -EBUSY : descriptor; /* another user's */
            continue;
        }
        failure = use_counter_file(state, descriptor, self);
        system_close(descriptor);
    }
    return failure;
}

/* A child that cannot get a counter file goes on counting in its parent's. */
int64_t begin_process(struct runtime_state *state, bool is_forked)
{
    int64_t failure = claim_counter_file(state);
    return is_forked ? 0 : failure;
}

/* The only slow path is that of a gate. */
void take_slow_path(const void *pushed, const struct program_registers *registers)
{
    (void)pushed;
    (void)registers;
    start_recording();
}

/* Counting goes on where the counters lie now, which in a forked child is its parent's counter file. */
void do_without_slow_path(const void *pushed)
{
    (void)pushed;
    module_gate()->is_open = 1;
}

/* The module is off, and a fork has closed its gate again. */
bool try_without_system_calls(const void *pushed)
{
    do_without_slow_path(pushed);
    return true;
}

void keep_filter(const struct sock_fprog *program)
{
    struct filters *filters = config_place(graft_config.memory + RUNTIME_FILTERS_OFFSET);
    _Static_assert(sizeof *filters <= RUNTIME_FILTERS_SIZE, "they must fit");
    take_lock(&module_gate()->lock);
    filters_add(filters, program);
    module_state()->filters = filters;
    release_lock(&module_gate()->lock);
}

void before_use_of_gs(void)
{
}
