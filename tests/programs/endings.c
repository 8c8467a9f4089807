/* endings HOW ROUNDS: works, and then ends in that way. `wait` says "ready" and waits for a signal. */
#include "subject.h"

#include <signal.h>
#include <unistd.h>

SEPARATE static void work(void)
{
    BARRIER();
}

SEPARATE static void never_reached(void)
{
    BARRIER();
}

SEPARATE static void end(int count, char **words)
{
    if (has_argument(count, words, "_exit"))
        _exit(7);
    if (has_argument(count, words, "abort"))
        abort();
    if (has_argument(count, words, "crash"))
        __asm__ volatile("movl $0, 0");
    if (has_argument(count, words, "kill"))
        raise(SIGKILL);
    if (has_argument(count, words, "wait")) {
        puts("ready");
        fflush(stdout);
        sleep(60);
    }
    if (!has_argument(count, words, "return"))
        never_reached();
}

int main(int count, char **words)
{
    require(count == 3, "usage: endings HOW ROUNDS");
    for (long left = strtol(words[2], NULL, 10); left > 0; left--)
        work();
    end(count, words);
    puts("done");
    return 0;
}
