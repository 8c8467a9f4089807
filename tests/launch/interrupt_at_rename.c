/* For LD_PRELOAD: presses Ctrl-C just before the Nth file is put in place, where N is $INTERRUPT_AT. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
int rename(const char *from, const char *to)
{
    static long calls;
    const char *wanted = getenv("INTERRUPT_AT");
    if (wanted && ++calls == strtol(wanted, NULL, 10))
        raise(SIGINT);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
