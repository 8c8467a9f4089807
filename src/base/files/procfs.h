/* Asks /proc about processes and threads. A process may end at any moment, so no function here fails: each gives an
 * empty answer for one that is gone. A thread's ID can stand in for a process's. */
#pragma once

#include "base/clock.h"
#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

/* The first page of the file /proc/PID/NAME; "" if it cannot be read. The caller frees it. */
char *procfs_read_text(pid_t process, const char *name);

/* A field of /proc/PID/status, such as "Tgid"; zero if there is none. */
uint64_t procfs_status_number(pid_t process, const char *field);

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
    STAT_PARENT = 4,
    STAT_USER_TICKS = 14,
    STAT_SYSTEM_TICKS = 15,
    STAT_CHILDREN_USER_TICKS = 16,
    STAT_START_TIME = 22,
    STAT_MEMORY_SIZE = 23,
    STAT_CODE_START = 26,
    STAT_STACK_START = 28,
};

/* A field of /proc/PID/stat; zero if the process is gone. */
uint64_t procfs_stat_number(pid_t process, enum stat_field wanted);

/* The state letter of /proc/PID/stat, such as 'R' or 'Z'; zero if the process is gone. */
char process_state(pid_t process);

/* Whether any thread of the process has not ended. The first thread may be a zombie while others run. */
bool process_is_alive(pid_t process);

/* Whether seccomp may kill the thread for a system call that its program does not make. Those filters that Graft has
 * too are taken for a container's, and harmless. */
bool thread_has_sandbox(pid_t thread);

/* Appends the IDs of the process's threads. */
void procfs_list_threads(pid_t process, index_vector *threads);

/* Appends the IDs of the process's direct children. */
void procfs_list_children(pid_t process, index_vector *children);

/* Appends the IDs of all the process's descendants, each after its parent. */
void procfs_list_descendants(pid_t process, index_vector *descendants);

/* Copies memory from another process, and returns how many bytes could be read. */
size_t process_read_memory(pid_t process, uint64_t address, void *bytes, size_t size);

/* The inode of this process's PID namespace. */
uint64_t own_pid_namespace(void);

/* The process's ID and start time in one number, which tells it from a later process with the same ID; zero if it is
 * gone. The runtime computes the same number to mark the owner of a counter file. */
uint64_t process_identity(pid_t process);
