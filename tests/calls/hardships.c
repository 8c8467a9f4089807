/* hardships STEP...: does ROUNDS of `work` at the start and after each step. */
#include "../programs/rounds.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

static void limit_descriptors(rlim_t count)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = count;
    require(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
}

SEPARATE static void work_in_vfork(void)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): it is what is tested */
    if (child == 0)
        _exit(work_rounds(NULL)); /* NOLINT(clang-analyzer-unix.Vfork): as shells do */
    waitpid(child, NULL, 0);
}

/* The child has the same memory and the same FS base, and runs at the same time. */
SEPARATE static void work_beside_clone(void)
{
    static _Alignas(16) char stack[1 << 16];
    pid_t child = clone(work_rounds, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    work_rounds(NULL);
    require(waitpid(child, NULL, 0) == child, "clone");
}

static void take_step(const char *step)
{
    if (strcmp(step, "close") == 0)
        closefrom(0);
    else if (strcmp(step, "leave-folder") == 0)
        require(chdir("/") == 0, step);
    else if (strcmp(step, "drop-root") == 0)
        require(setgid(NOBODY) == 0 && setuid(NOBODY) == 0, step);
    else if (strcmp(step, "no-descriptors") == 0)
        limit_descriptors(0);
    else if (strcmp(step, "descriptors") == 0)
        limit_descriptors(64);
    else if (strcmp(step, "vfork") == 0)
        work_in_vfork();
    else if (strcmp(step, "clone") == 0)
        work_beside_clone();
    else if (strcmp(step, "fork") == 0 && fork() != 0)
        _exit(wait(NULL) < 0);
}

int main(int count, char **words)
{
    work_rounds(NULL);
    for (int i = 1; i < count; i++) {
        take_step(words[i]);
        work_rounds(NULL);
    }
    return 0;
}
