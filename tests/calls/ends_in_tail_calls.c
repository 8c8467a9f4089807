/* A thread and main each end by a tail call into the C library, and sleep there. Another thread ends so at once. */
#include "../programs/subject.h"

#include <threads.h>
#include <unistd.h>

static thrd_t thread;

SEPARATE int sleeper(void *unused)
{
    (void)unused;
    return usleep(300000);
}

SEPARATE int hasty(void *unused)
{
    (void)unused;
    return getppid();
}

SEPARATE void run(thrd_start_t start)
{
    require(thrd_create(&thread, start, NULL) == thrd_success && thrd_join(thread, NULL) == thrd_success, "a thread");
}

int main(int count, char **words)
{
    if (count > 1) { /* goes on to another program, once Graft has seen this one */
        usleep(50000);
        return execv(words[1], words + 1);
    }
    run(hasty);
    run(sleeper);
    return usleep(300000);
}
