/* Looks at the leftover processes through /proc, a few times a second. */
#include "process/launch/daemons.h"

#include "base/files/file.h"
#include "base/files/procfs.h"
#include "base/memory.h"
#include "binary/elf/mappings.h"
#include "process/watch.h"

#include <string.h>

#define TIME_BETWEEN_LOOKS (NANOSECONDS / 5)
#define QUIET_TIME NANOSECONDS

enum {
    IDLE_TICKS = 1,      /* what an idle process's timers may add up to between two looks */
    START_UP_TICKS = 10, /* what it may take just to start a daemon */
};

static char *name_process(pid_t process)
{
    char *name = procfs_read_text(process, "comm");
    char *text = text_format("%.*s (process %d)", (int)strcspn(name, "\n"), name, process);
    free(name);
    return text;
}

char *daemons_name_one(const struct daemon_watch *watch)
{
    index_vector children = {0};
    procfs_list_children(watch->keeper, &children);
    char *name = children.count ? name_process((pid_t)children.items[0]) : text_copy("a process");
    vector_deinit(&children);
    return name;
}

/* Returns false if the mappings cannot be read, as with a process that is not dumpable. */
static bool look_for_recording(pid_t process, const char *recording, bool *is_mapped)
{
    region_vector regions = {0};
    error_destroy(regions_read(living_thread(process), &regions));
    bool is_known = regions.count;
    vector_for_each (region, &regions)
        *is_mapped |= strncmp(region->path, recording, strlen(recording)) == 0;
    regions_deinit(&regions);
    return is_known;
}

static bool runs_program(pid_t process, const char *name)
{
    char *running = text_format("/proc/%d/exe", process);
    char *program = path_search(name);
    bool is_same = program && file_is_same(running, program);
    free(program);
    free(running);
    return is_same;
}

static uint64_t ticks_of(pid_t process)
{
    return procfs_stat_number(process, STAT_USER_TICKS) + procfs_stat_number(process, STAT_SYSTEM_TICKS) +
           procfs_stat_number(process, STAT_CHILDREN_USER_TICKS);
}

static bool has_done_little(pid_t keeper)
{
    index_vector processes = {0};
    procfs_list_descendants(keeper, &processes);
    uint64_t ticks = ticks_of(keeper);
    vector_for_each (process, &processes)
        ticks += ticks_of((pid_t)*process);
    vector_deinit(&processes);
    return ticks < START_UP_TICKS;
}

/* A process that is at work, or zero. */
static pid_t find_worker(struct daemon_watch *watch)
{
    index_vector processes = {0};
    procfs_list_descendants(watch->keeper, &processes);
    pid_t worker = 0;
    pid_t first_unknown = 0;
    uint64_t ticks = 0;
    for (size_t i = 0; i < processes.count && !worker; i++) {
        pid_t process = (pid_t)processes.items[i];
        bool is_at_work = false;
        if (!look_for_recording(process, watch->recording, &is_at_work) || watch->finds_files) {
            is_at_work |= watch->began_idle && runs_program(process, watch->command);
            ticks += ticks_of(process);
            first_unknown = first_unknown ? first_unknown : process;
        }
        worker = is_at_work ? process : 0;
    }
    vector_deinit(&processes);
    bool uses_cpu = watch->next_look && ticks > watch->ticks + IDLE_TICKS;
    watch->ticks = ticks;
    return !worker && uses_cpu ? first_unknown : worker;
}

bool daemons_are_at_work(struct daemon_watch *watch, warning_function *warn)
{
    uint64_t now = monotonic_nanoseconds();
    if (now < watch->next_look)
        return true;
    if (!watch->next_look)
        watch->began_idle = has_done_little(watch->keeper);
    pid_t worker = find_worker(watch);
    if (worker || !watch->next_look)
        watch->last_work = now;
    watch->next_look = now + TIME_BETWEEN_LOOKS;
    if (worker && !watch->has_told && warn) {
        char *name = name_process(worker);
        warn("%s has returned, but %s still runs, so Graft waits for it; Ctrl-C ends it, as --load or --duration would",
             watch->command, name);
        free(name);
        watch->has_told = true;
    }
    return now - watch->last_work < QUIET_TIME;
}
