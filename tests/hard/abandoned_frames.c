/* Frames that never return, or return much later: longjmp, siglongjmp from a handler, and coroutines. */
#include "../programs/subject.h"

#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

static jmp_buf start;
static sigjmp_buf before_signal;
static ucontext_t consumer;
static ucontext_t producer;
static volatile int item;

SEPARATE static void descend(int depth, int value)
{
    void *frames[32];
    if (depth == 0)
        printf("%d frames deep\n", backtrace(frames, 32)); /* a swapped return address would end the walk */
    if (depth > 0)
        descend(depth - 1, value);
    else if (value)
        longjmp(start, value);
    BARRIER();
}

SEPARATE static void landed(int value)
{
    printf("landed with %d\n", value);
}

SEPARATE static void leave_handler(int number)
{
    siglongjmp(before_signal, number);
}

SEPARATE static void yield(int value)
{
    item = value;
    require(swapcontext(&producer, &consumer) == 0, "swapcontext");
}

SEPARATE static void produce(void)
{
    for (int value = 1;; value *= 3)
        yield(value);
}

SEPARATE static void consume(int items)
{
    static char stack[1 << 16];
    getcontext(&producer);
    producer.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&producer, produce, 0);
    for (volatile int i = 0; i < items; i++) {
        swapcontext(&consumer, &producer);
        printf("item %d\n", item);
    }
}

int main(int count, char **words)
{
    volatile int rounds = has_argument(count, words, "train") ? 1 : 5;
    for (volatile int round = 0; round < rounds; round++) {
        if (setjmp(start) == 0)
            descend(9, round);
        else
            landed(round);
    }
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = leave_handler}, NULL);
    if (sigsetjmp(before_signal, true) == 0)
        raise(SIGUSR1);
    else
        landed(SIGUSR1);
    consume(rounds);
    return 0;
}
