/* Runs a command as a container would: `perf_event_open` fails with EPERM. */
#include "../programs/forbidding.h"

int main(int count, char **words)
{
    return run_without(SYS_perf_event_open, SYS_perf_event_open, count, words);
}
