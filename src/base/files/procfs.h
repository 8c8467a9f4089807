/* Other processes, through /proc; and the clock. */
#pragma once

#include "base/clock.h"
#include "base/vector.h"

#include <stdbool.h>
#include <sys/types.h>

/* The start of a file in a process's or thread's folder; "" if it cannot be read. The caller frees it. */
char *process_read_text(pid_t process, const char *name);

/* A field of /proc/PID/status, such as "Tgid"; zero if there is none. */
uint64_t process_status_number(pid_t process, const char *field);

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum stat_field {
    STAT_START_TIME = 22,
    STAT_MEMORY_SIZE = 23,
    STAT_CODE_START = 26,
};

/* Zero if the process is gone. */
uint64_t process_stat_number(pid_t process, enum stat_field wanted);

/* The letter of its state; zero if it is gone. */
char process_state(pid_t process);

/* Whether some thread of it has not ended. */
bool process_is_alive(pid_t process);

void process_list_threads(pid_t process, index_vector *threads);
void process_list_children(pid_t process, index_vector *children);

/* Returns how many bytes could be read. */
size_t process_read_memory(pid_t process, uint64_t address, void *bytes, size_t size);

/* The inode of this process's PID namespace. */
uint64_t own_pid_space(void);

/* Its ID and start time, as the runtime has them in a slot's owner; zero if it is gone. */
uint64_t process_identity(pid_t process);
