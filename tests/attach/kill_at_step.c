/* Preloaded into Graft: kills it and its guardian before step number $KILL_AT_STEP. A step is a ptrace request or a
 * write to the process's memory, so these are all the moments that the process can tell apart. */
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static pid_t guardian;

static void take_step(void)
{
    static long steps;
    const char *fatal = getenv("KILL_AT_STEP");
    if (!fatal || ++steps != strtol(fatal, NULL, 10))
        return;
    if (guardian > 0)
        kill(guardian, SIGKILL);
    raise(SIGKILL);
}

pid_t fork(void)
{
    guardian = ((pid_t(*)(void))dlsym(RTLD_NEXT, "fork"))();
    return guardian;
}

long ptrace(int request, pid_t thread, void *address, void *data)
{
    take_step();
    return ((long (*)(int, ...))dlsym(RTLD_NEXT, "ptrace"))(request, thread, address, data);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's names are reserved ones */
ssize_t pwrite(int descriptor, const void *bytes, size_t size, off_t offset)
{
    take_step();
    return ((ssize_t(*)(int, const void *, size_t, off_t))dlsym(RTLD_NEXT, "pwrite"))(descriptor, bytes, size, offset);
}
