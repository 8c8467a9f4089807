/* painted_stack: works on a stack that is filled with a pattern, and prints how many bytes of it were written. The
 * first call of `work` is made there, and another in a forked child and in a thread, so each start is made there too.
 */
#include "../programs/subject.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    STACK_SIZE = 32768,
    PATTERN = 0xa7,
    ROUNDS = 60000,
};

static volatile uint64_t total;

/* The loop begins with the flags live, so a probe there must save them first. */
SEPARATE static void step(void)
{
    uint64_t rounds = 3;
    uint64_t sum = 0;
    __asm__ volatile("stc\n1: adc $1, %1\ndec %0\njnz 1b" : "+r"(rounds), "+r"(sum) : : "cc");
    total += sum;
}

SEPARATE static void work(void)
{
    for (uint32_t round = 0; round < ROUNDS; round++)
        step();
}

static void *measure(void *unused)
{
    uint8_t *stack = memset(malloc(STACK_SIZE), PATTERN, STACK_SIZE);
    ucontext_t caller;
    ucontext_t callee;
    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    callee.uc_link = &caller;
    makecontext(&callee, work, 0);
    swapcontext(&caller, &callee);
    size_t untouched = 0;
    while (stack[untouched] == PATTERN)
        untouched++;
    dprintf(STDOUT_FILENO, "%zu\n", STACK_SIZE - untouched);
    free(stack);
    return unused;
}

int main(void)
{
    pthread_t thread;
    measure(NULL);
    if (fork() == 0) {
        measure(NULL);
        _exit(0);
    }
    wait(NULL);
    return pthread_create(&thread, NULL, measure, NULL) || pthread_join(thread, NULL);
}
