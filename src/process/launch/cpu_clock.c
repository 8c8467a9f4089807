/* Opens and reads an inherited task clock. */
#include "process/launch/cpu_clock.h"

#include "base/clock.h"

#include <linux/perf_event.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

/* An ordinary user must set `exclude_kernel`. That affects only samples, so the clock still counts system time. */
int cpu_clock_open(pid_t child)
{
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .disabled = true,
                                         .enable_on_exec = true,
                                         .inherit = true,
                                         .exclude_kernel = true};
    return (int)syscall(SYS_perf_event_open, &attributes, child, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

double cpu_clock_close(int clock)
{
    uint64_t nanoseconds = 0;
    if (clock < 0)
        return 0;
    bool is_read = read(clock, &nanoseconds, sizeof nanoseconds) == sizeof nanoseconds;
    close(clock);
    return is_read ? (double)nanoseconds / NANOSECONDS : 0;
}
