/* Reads and parses the files of /proc/PID. */
#include "base/files/procfs.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

char *procfs_read_text(pid_t process, const char *name)
{
    char *path = text_format("/proc/%d/%s", process, name);
    char *text = allocate(PAGE_BYTES, 1);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0 && read(descriptor, text, PAGE_BYTES - 1) < 0)
        text[0] = '\0';
    if (descriptor >= 0)
        close(descriptor);
    free(path);
    return text;
}

uint64_t procfs_status_number(pid_t process, const char *field)
{
    char *status = procfs_read_text(process, "status");
    char *label = text_format("\n%s:", field);
    const char *line = strstr(status, label);
    uint64_t number = line ? strtoull(line + strlen(label), NULL, 10) : 0;
    free(label);
    free(status);
    return number;
}

bool thread_has_sandbox(pid_t thread)
{
    const uint64_t strict_mode = 1;
    return procfs_status_number(thread, "Seccomp") == strict_mode ||
           procfs_status_number(thread, "Seccomp_filters") > procfs_status_number(getpid(), "Seccomp_filters");
}

char process_state(pid_t process)
{
    char *fields = procfs_read_text(process, "stat");
    const char *name_end = strrchr(fields, ')');
    char state = (char)(name_end && name_end[1] ? name_end[2] : 0);
    free(fields);
    return state;
}

bool process_is_alive(pid_t process)
{
    char state = process_state(process);
    return state && state != 'X' && (state != 'Z' || procfs_status_number(process, "Threads") > 1);
}

void procfs_list_threads(pid_t process, index_vector *threads)
{
    char *path = text_format("/proc/%d/task", process);
    text_vector names = {0};
    error_destroy(folder_list(path, &names));
    vector_for_each (name, &names)
        vector_push(threads, (uint32_t)strtoul(*name, NULL, 10));
    texts_deinit(&names);
    free(path);
}

struct kinship {
    uint64_t parent;
    uint32_t child;
};

typedef VECTOR(struct kinship) kinship_vector;

/* Lists every process with its parent, sorted by parent. */
static kinship_vector read_kinships(void)
{
    kinship_vector kinships = {0};
    text_vector names = {0};
    error_destroy(folder_list("/proc", &names));
    vector_for_each (name, &names) {
        pid_t process = (pid_t)strtol(*name, NULL, 10);
        if (process > 0)
            vector_push(&kinships, (struct kinship){procfs_stat_number(process, STAT_PARENT), (uint32_t)process});
    }
    texts_deinit(&names);
    vector_sort_by_key(&kinships);
    return kinships;
}

static void add_children(const kinship_vector *kinships, uint64_t parent, index_vector *children)
{
    for (size_t i = vector_lower_bound(kinships, parent); i < kinships->count && kinships->items[i].parent == parent;
         i++)
        vector_push(children, kinships->items[i].child);
}

void procfs_list_children(pid_t process, index_vector *children)
{
    kinship_vector kinships = read_kinships();
    add_children(&kinships, (uint64_t)process, children);
    vector_deinit(&kinships);
}

/* The bound on the count ends the loop even if a reused ID has made a cycle. */
void procfs_list_descendants(pid_t process, index_vector *descendants)
{
    kinship_vector kinships = read_kinships();
    size_t first = descendants->count;
    add_children(&kinships, (uint64_t)process, descendants);
    for (size_t i = first; i < descendants->count && i - first < kinships.count; i++)
        add_children(&kinships, descendants->items[i], descendants);
    vector_deinit(&kinships);
}

size_t process_read_memory(pid_t process, uint64_t address, void *bytes, size_t size)
{
    ssize_t done =
        process_vm_readv(process, &(struct iovec){bytes, size}, 1, &(struct iovec){(void *)address, size}, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

uint64_t own_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : UINT64_MAX;
}

uint64_t procfs_stat_number(pid_t process, enum stat_field wanted)
{
    const uint32_t name_field = 2;
    char *fields = procfs_read_text(process, "stat");
    const char *field = strrchr(fields, ')');
    for (uint32_t i = name_field; field && i < wanted; i++)
        field = strchr(field + 1, ' ');
    uint64_t number = field ? strtoull(field, NULL, 10) : 0;
    free(fields);
    return number;
}

uint64_t process_identity(pid_t process)
{
    const uint32_t pid_bits = 22;
    uint64_t start_time = procfs_stat_number(process, STAT_START_TIME);
    return process_is_alive(process) ? start_time << pid_bits | (uint64_t)process : 0;
}
