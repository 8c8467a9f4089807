/* A coroutine's stack, walked while it runs, while it waits, and after it is unmapped. It lies right below its
 * thread's stack with no guard between, where it could be taken for a part of that. */
#include "libgcc_stack.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    STACK_SIZE = 1 << 18,
    DEPTH = 50,
};

static ucontext_t scheduler, coroutine;
static size_t frames_while_running;

SEPARATE static void descend(int depth)
{
    if (depth) {
        descend(depth - 1);
    } else {
        frames_while_running = compare_stacks(NULL).count;
        swapcontext(&coroutine, &scheduler);
    }
    BARRIER();
}

static void start(void)
{
    descend(DEPTH);
}

static void *run_coroutine(void *memory)
{
    void *frames[MAX_FRAMES];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory, .ss_size = STACK_SIZE};
    makecontext(&coroutine, start, 0);
    swapcontext(&scheduler, &coroutine);
    require(frames_while_running > DEPTH, "running");
    require(graft_unwind_context(&coroutine, frames, MAX_FRAMES) == frames_while_running - 1, "waiting");
    munmap(memory, STACK_SIZE);
    struct graft_unwind_result result = graft_unwind_detailed(&coroutine, frames, NULL, MAX_FRAMES);
    require(result.count == 1 && result.end == GRAFT_UNWIND_BAD_STACK, "unmapped");
    require(compare_stacks(NULL).end == GRAFT_UNWIND_COMPLETE, "the thread's own stack");
    return NULL;
}

static char *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
    run_coroutine(map(STACK_SIZE));
    char *both = map((size_t)2 * STACK_SIZE);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, both + STACK_SIZE, STACK_SIZE);
    require(pthread_create(&thread, &attributes, run_coroutine, both) == 0 && !pthread_join(thread, NULL), "thread");
}
