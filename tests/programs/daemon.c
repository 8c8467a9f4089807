/* Becomes a daemon: forks twice, changes directory, closes every descriptor and, if it is root, drops that. It works
 * before and after, forks a worker, says so in the file that it is given, and stays until it is killed. */
#include "subject.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    NOBODY = 65534
};

SEPARATE static void work(void)
{
    BARRIER();
}

static void work_rounds(int rounds)
{
    for (int round = 0; round < rounds; round++)
        work();
}

static void leave_parent(void)
{
    if (fork() != 0)
        _exit(EXIT_SUCCESS);
}

int main(int count, char **words)
{
    require(count == 2, "usage: daemon PID_FILE");
    printf("first free descriptor: %d\n", dup(0));
    fflush(stdout);
    work_rounds(1);
    leave_parent();
    setsid();
    require(chdir("/") == 0, "chdir");
    closefrom(0);
    leave_parent();
    int pid_file = open(words[1], O_WRONLY | O_CREAT, 0644);
    work_rounds(10);
    bool is_dropped = setgid(NOBODY) == 0 && setuid(NOBODY) == 0;
    work_rounds(100);
    if (fork() == 0) {
        work_rounds(1000);
        _exit(EXIT_SUCCESS);
    }
    wait(NULL);
    dprintf(pid_file, "%d %s\n", getpid(), is_dropped ? "dropped" : "kept");
    alarm(60); /* in case the test fails */
    return pause();
}
