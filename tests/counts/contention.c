/* What only exact counts withstand. `threads`: all count in the same places at once. `jumps`: a fault leaves a block
 * in its middle, by siglongjmp. `kill`: the process is killed inside a loop, with its progress kept in a file. */
#include "../programs/subject.h"

#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    THREADS = 4,
    ROUNDS = 500000,
    JUMPS = 1000,
};

static sigjmp_buf recovery;

SEPARATE static void work(void)
{
    BARRIER();
}

SEPARATE static void *work_rounds(void *unused)
{
    void (*volatile through_pointer)(void) = work;
    for (int round = 0; round < ROUNDS; round++)
        through_pointer();
    return unused;
}

static void run_threads(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, work_rounds, NULL) == 0, "pthread_create");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* Two blocks and a third that is never reached. */
SEPARATE static void fault_in_second_block(void)
{
    __asm__ volatile("cmp %%rsp, %%rsp\n"
                     "jne 1f\n"
                     "movl $0, 0\n"
                     "jne 1f\n"
                     "nop\n"
                     "1:" ::
                         : "cc");
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void run_jumps(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, NULL);
    for (volatile int round = 0; round < JUMPS; round++)
        if (sigsetjmp(recovery, true) == 0)
            fault_in_second_block();
}

SEPARATE static void run_until_killed(void)
{
    int file = open("progress", O_RDWR | O_CREAT, 0644);
    require(ftruncate(file, sizeof(long)) == 0, "progress");
    volatile long *progress = mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    for (alarm(60);; ++*progress)
        work();
}

int main(int count, char **words)
{
    if (has_argument(count, words, "threads"))
        run_threads();
    else if (has_argument(count, words, "jumps"))
        run_jumps();
    else
        run_until_killed();
    return 0;
}
