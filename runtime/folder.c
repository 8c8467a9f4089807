/* Makes the recording's folder and files, and maps a slot over the counters. Many processes may do so at once, and
 * any may be killed half-way, so every step can be repeated. Counts go straight into the shared mapping. */
#include "runtime.h"

#include <linux/mman.h>
#include <linux/resource.h>

enum {
    MAX_SLOTS = 1 << 16,
    SEEK_FROM_END = 2,
};

static void fill_file_header(struct file_header *header, const char *magic, uint32_t header_size)
{
    header->version = RECORDING_VERSION;
    header->header_size = header_size;
    __atomic_thread_fence(__ATOMIC_RELEASE); /* a reader trusts the rest once the magic is there */
    __builtin_memcpy(header->magic, magic, sizeof header->magic);
}

static void start_module_path(const struct runtime_state *state, struct text *path)
{
    text_set(path, state->folder.bytes);
    text_add(path, "/");
    text_add_hex(path, graft_config.key);
}

static bool exists(const char *path)
{
    return SYSTEM_CALL(__NR_access, path, 0) == 0;
}

/* Going past the limit would raise SIGXFSZ. */
static bool is_within_size_limit(uint64_t size)
{
    struct rlimit64 limit = {0};
    return SYSTEM_CALL(__NR_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0 || size <= limit.rlim_cur;
}

static int64_t write_all(int64_t descriptor, const char *bytes, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        int64_t written = SYSTEM_CALL(__NR_write, descriptor, bytes + done, size - done);
        if (written <= 0)
            return written ? written : -ENOSPC;
        done += (uint64_t)written;
    }
    return 0;
}

/* Creates the file at state->path, whole or not at all. */
static int64_t publish(struct runtime_state *state, const void *bytes, uint64_t size)
{
    struct text *aside = &state->other_path;
    if (!is_within_size_limit(size))
        return -EFBIG;
    uint64_t writer = process_identity(state, 0) ^ (uint64_t)SYSTEM_CALL(__NR_gettid) << 44 ^ state->host;
    text_set(aside, state->path.bytes);
    text_add(aside, ".");
    text_add_hex(aside, writer);
    int64_t descriptor = system_open(aside->bytes, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (descriptor < 0)
        return descriptor;
    int64_t failure = write_all(descriptor, bytes, size);
    system_close(descriptor);
    if (!failure)
        failure = SYSTEM_CALL(__NR_rename, aside->bytes, state->path.bytes);
    if (failure)
        SYSTEM_CALL(__NR_unlink, aside->bytes);
    return failure;
}

static int64_t prepare_marker(struct runtime_state *state)
{
    struct recording_marker marker = {.kind = RECORDING_COUNTS};
    fill_file_header(&marker.file, RECORDING_MAGIC, sizeof marker);
    text_set(&state->path, state->folder.bytes);
    text_add(&state->path, "/" RECORDING_MARKER_NAME);
    int64_t size = system_read_file(state->path.bytes, state->buffer, sizeof state->buffer);
    if (size == -ENOENT)
        return publish(state, &marker, sizeof marker);
    for (size_t i = 0; size >= 0 && i < sizeof marker; i++)
        if (i >= (size_t)size || state->buffer[i] != ((const char *)&marker)[i])
            return -EPROTO;
    return size < 0 ? size : 0;
}

int64_t prepare_folder(struct runtime_state *state)
{
    int64_t failure = SYSTEM_CALL(__NR_mkdir, state->folder.bytes, 0777);
    if (failure && !exists(state->folder.bytes))
        return failure;
    failure = prepare_marker(state);
    if (failure)
        return failure;
    start_module_path(state, &state->path);
    text_add(&state->path, MODULE_SUFFIX);
    return exists(state->path.bytes)
               ? 0
               : publish(state, config_place(graft_config.description), graft_config.description_size);
}

/* Space is reserved first, since a store into a hole on a full disk would raise SIGBUS. */
static int64_t reserve(int64_t descriptor)
{
    uint64_t size = graft_config.slot_size;
    if ((uint64_t)SYSTEM_CALL(__NR_lseek, descriptor, 0, SEEK_FROM_END) == size)
        return 0;
    if (!is_within_size_limit(size))
        return -EFBIG;
    int64_t failure = SYSTEM_CALL(__NR_fallocate, descriptor, 0, 0, size);
    return failure == -EOPNOTSUPP ? SYSTEM_CALL(__NR_ftruncate, descriptor, size) : failure;
}

/* A lock would do, but on overlayfs a mapping does not keep one. After an exec the owner is this very process. */
static bool take_over(struct runtime_state *state, struct slot_header *header, uint64_t self)
{
    uint64_t owner = __atomic_load_n(&header->owner, __ATOMIC_ACQUIRE);
    uint64_t pid = owner & ((UINT64_C(1) << SLOT_OWNER_PID_BITS) - 1);
    if ((owner && owner != self && process_identity(state, pid) == owner) ||
        !__atomic_compare_exchange_n(&header->owner, &owner, self, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
        return false;
    header->key = graft_config.key;
    header->size = graft_config.slot_size;
    fill_file_header(&header->file, SLOT_MAGIC, SLOT_HEADER_SIZE);
    return true;
}

static int64_t map_slot(int64_t descriptor, void *address, uint64_t size)
{
    return SYSTEM_CALL(__NR_mmap, address, size, PROT_READ | PROT_WRITE, MAP_SHARED | (address ? MAP_FIXED : 0),
                       descriptor, 0);
}

/* Returns -EBUSY if a living process has the slot. */
static int64_t use_slot(struct runtime_state *state, int64_t descriptor, uint64_t self)
{
    int64_t result = reserve(descriptor);
    if (!result)
        result = map_slot(descriptor, NULL, SLOT_HEADER_SIZE);
    if (result < 0)
        return result;
    bool is_ours = take_over(state, (struct slot_header *)result, self);
    SYSTEM_CALL(__NR_munmap, result, SLOT_HEADER_SIZE);
    result = is_ours ? map_slot(descriptor, current_slot(), graft_config.slot_size) : -EBUSY;
    return result < 0 ? result : 0;
}

int64_t claim_slot(struct runtime_state *state)
{
    uint64_t self = process_identity(state, 0);
    int64_t failure = -EBUSY;
    for (uint64_t number = 0; failure == -EBUSY && number < MAX_SLOTS; number++) {
        start_module_path(state, &state->path);
        text_add(&state->path, "-");
        text_add_hex(&state->path, state->host);
        text_add(&state->path, "-");
        text_add_decimal(&state->path, number);
        text_add(&state->path, SLOT_SUFFIX);
        int64_t descriptor = system_open(state->path.bytes, O_RDWR | O_CREAT | O_NOFOLLOW);
        if (descriptor < 0) {
            failure = descriptor == -EACCES && exists(state->path.bytes) ? -EBUSY : descriptor; /* another user's */
            continue;
        }
        failure = use_slot(state, descriptor, self);
        system_close(descriptor);
    }
    return failure;
}
