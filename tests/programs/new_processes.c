/* Makes processes in every way that there is. Each does ROUNDS of `work`, and the parent does so alongside. */
#define ROUNDS 100000
#include "rounds.h"

#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

SEPARATE static pid_t by_fork(void)
{
    pid_t child = fork();
    BARRIER();
    return child;
}

SEPARATE static pid_t by_raw_clone(void)
{
    long result = SYS_clone;
    __asm__ volatile("syscall" : "+a"(result) : "D"(SIGCHLD), "S"(0) : "rcx", "r11", "memory");
    return (pid_t)result;
}

SEPARATE static pid_t by_clone(void)
{
    static _Alignas(16) char stack[1 << 16];
    return clone(work_rounds, stack + sizeof stack, SIGCHLD, NULL);
}

SEPARATE static pid_t by_vfork(char **command)
{
    pid_t child = vfork();
    if (child == 0) {
        execv(command[0], command);
        _exit(EXIT_FAILURE);
    }
    return child;
}

SEPARATE static pid_t by_spawn(char **command)
{
    pid_t child;
    return posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0 ? child : -1;
}

SEPARATE static void join(const char *way, pid_t child)
{
    work_rounds(NULL);
    if (child == 0)
        _exit(EXIT_SUCCESS);
    int status;
    require(waitpid(child, &status, 0) == child, way);
    printf("%s: status %d\n", way, status);
}

int main(int count, char **words)
{
    char *command[] = {words[0], "child", NULL};
    if (has_argument(count, words, "child"))
        return work_rounds(NULL);
    join("fork", by_fork());
    if (has_argument(count, words, "train"))
        return 0;
    join("raw clone", by_raw_clone());
    join("clone", by_clone());
    join("vfork", by_vfork(command));
    join("posix_spawn", by_spawn(command));
    fflush(stdout);
    return execv(command[0], command);
}
