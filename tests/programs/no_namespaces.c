/* Runs a command as a container would: `unshare` and `mount` fail with EPERM. */
#include "forbidding.h"

int main(int count, char **words)
{
    return run_without(SYS_unshare, SYS_mount, count, words);
}
