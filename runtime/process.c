/* Finds out about the process from /proc and the auxiliary vector: its privileges, its identity, and where it is to
 * record. */
#include "runtime.h"

#include <asm/stat.h>
#include <linux/auxvec.h>

enum {
    READABLE_BY_ALL = 0044,
    THREAD_COUNT_FIELD = 18, /* of /proc/PID/stat, counted from the state */
    START_TIME_FIELD = 20,
    GET_AUXILIARY_VECTOR = 0x41555856, /* PR_GET_AUXV, since Linux 6.4 */
};

/* Reads the auxiliary vector into state->buffer, and returns its size. /proc hides it from a process that has gained
 * privilege, but also from one that has changed user or made itself undumpable, so prctl is asked too. */
static int64_t read_auxiliary_vector(struct runtime_state *state)
{
    int64_t size = system_read_file("/proc/self/auxv", state->buffer, sizeof state->buffer);
    if (size != -EACCES)
        return size;
    size = SYSTEM_CALL(__NR_prctl, GET_AUXILIARY_VECTOR, state->buffer, sizeof state->buffer);
    return size > 0 && (uint64_t)size <= sizeof state->buffer ? size : -EACCES;
}

uint64_t auxiliary_value(struct runtime_state *state, uint64_t type)
{
    int64_t size = read_auxiliary_vector(state);
    for (int64_t offset = 0; offset + 16 <= size; offset += 16) {
        uint64_t entry[2];
        __builtin_memcpy(entry, state->buffer + offset, sizeof entry);
        if (entry[0] == type)
            return entry[1];
    }
    return 0;
}

bool is_secure_process(struct runtime_state *state)
{
    return SYSTEM_CALL(__NR_getuid) != SYSTEM_CALL(__NR_geteuid) ||
           SYSTEM_CALL(__NR_getgid) != SYSTEM_CALL(__NR_getegid) || read_auxiliary_vector(state) == -EACCES ||
           auxiliary_value(state, AT_SECURE);
}

uint64_t parse_decimal(const char *digits)
{
    uint64_t number = 0;
    for (; *digits >= '0' && *digits <= '9'; digits++)
        number = number * 10 + (uint64_t)(*digits - '0');
    return number;
}

static uint64_t number_in_field(const char *fields, int32_t field)
{
    for (int32_t spaces = 0; *fields && spaces < field; fields++)
        spaces += *fields == ' ';
    return parse_decimal(fields);
}

/* A zombie counts as gone only if it has no other threads: a process whose main thread has ended shows as one too. */
uint64_t process_identity(struct runtime_state *state, uint64_t pid)
{
    struct text *path = &state->other_path;
    text_set(path, pid ? "/proc/" : "/proc/self");
    if (pid)
        text_add_decimal(path, pid);
    text_add(path, "/stat");
    int64_t end = system_read_file(path->bytes, state->buffer, sizeof state->buffer);
    while (end > 0 && state->buffer[end - 1] != ')') /* the command's name may hold anything, even ')' */
        end--;
    if (end <= 0)
        return 0;
    const char *fields = state->buffer + end;
    if (pid && fields[1] == 'Z' && number_in_field(fields, THREAD_COUNT_FIELD) <= 1)
        return 0;
    return number_in_field(fields, START_TIME_FIELD) << OWNER_PID_BITS | parse_decimal(state->buffer);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, int64_t size)
{
    for (int64_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * TARGET_HASH_FACTOR;
    return hash;
}

uint64_t host_identity(struct runtime_state *state)
{
    char *buffer = state->buffer;
    uint64_t hash =
        hash_bytes(0, buffer, system_read_file("/proc/sys/kernel/random/boot_id", buffer, sizeof state->buffer));
    return hash_bytes(hash, buffer, SYSTEM_CALL(__NR_readlink, "/proc/self/ns/pid", buffer, sizeof state->buffer));
}

bool is_private_program(void)
{
    struct stat status = {0};
    return SYSTEM_CALL(__NR_newfstatat, AT_FDCWD, "/proc/thread-self/exe", &status, 0) != 0 ||
           (status.st_mode & READABLE_BY_ALL) != READABLE_BY_ALL;
}

/* The path is made absolute, for a child that forks after a change of directory. */
int64_t find_folder(struct runtime_state *state)
{
    struct text *name = &state->path;
    text_set(name, config_place(graft_config.folder));
    int64_t failure = name->length ? 0 : read_moved_variable(state, "GRAFT_OUTPUT=", name);
    if (failure)
        return failure;
    if (!name->length)
        text_set(name, RECORDING_DEFAULT_FOLDER);
    text_set(&state->folder, "");
    if (name->bytes[0] != '/' &&
        SYSTEM_CALL(__NR_getcwd, state->other_path.bytes, sizeof state->other_path.bytes) > 0) {
        text_add(&state->folder, state->other_path.bytes);
        text_add(&state->folder, "/");
    }
    text_add(&state->folder, name->bytes);
    return 0;
}
