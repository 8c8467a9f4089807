/* What the header promises, one case for each argument. */
#include "libgcc_stack.h"

#include <errno.h>
#include <execinfo.h>
#include <pthread.h>

enum {
    THREADS = 200,
    PROMISED_STACK = 8 << 10,
};

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
static _Atomic size_t allocations;

void *malloc(size_t size)
{
    allocations++;
    return __libc_malloc(size);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
void *calloc(size_t count, size_t size)
{
    allocations++;
    return __libc_calloc(count, size);
}

static void check_no_traces(void)
{
    void *frames[MAX_FRAMES];
    void *expected[MAX_FRAMES];
    size_t before = allocations;
    errno = EDOM;
    size_t count = graft_unwind(frames, MAX_FRAMES);
    require(errno == EDOM && allocations == before, "the first walk leaves errno and the heap alone");
    require((size_t)backtrace(expected, MAX_FRAMES) == count, "as many frames as backtrace");
    require(memcmp(frames + 1, expected + 1, (count - 1) * sizeof *frames) == 0, "the frames of backtrace");
    require(allocations > before, "backtrace's allocations are seen");
}

static void check_capacity(void)
{
    void *frames[MAX_FRAMES];
    size_t depth = graft_unwind(frames, MAX_FRAMES);
    for (size_t capacity = 0; capacity <= depth + 1; capacity++) {
        frames[capacity] = frames;
        struct graft_unwind_result result = graft_unwind_detailed(NULL, frames, NULL, capacity);
        require(result.count == (capacity < depth ? capacity : depth) && frames[capacity] == frames, "the count");
        require(result.end == (capacity < depth ? GRAFT_UNWIND_FULL : GRAFT_UNWIND_COMPLETE), "the end");
    }
}

static void check_statistics(void)
{
    void *frames[MAX_FRAMES];
    size_t depth = 0;
    for (volatile int i = 0; i < 10; i++)
        depth = graft_unwind(frames, MAX_FRAMES);
    struct graft_unwind_statistics totals = graft_unwind_get_statistics();
    require(totals.misses == depth && totals.hits == 9 * depth && !totals.resets && !totals.cut_stacks, "totals");
    graft_unwind(frames, 1);
    require(graft_unwind_get_statistics().cut_stacks == 1, "a cut stack counts");
}

/* Every address of libc's code is more than the cache can hold. */
static void check_resets(void)
{
    ucontext_t context;
    void *frames[2];
    getcontext(&context);
    for (greg_t offset = 0; offset < 200000; offset++) {
        context.uc_mcontext.gregs[REG_RIP] = (greg_t)__libc_malloc + offset;
        graft_unwind_context(&context, frames, 2);
    }
    require(graft_unwind_get_statistics().resets > 0, "rules were dropped");
    require(compare_stacks(NULL).end == GRAFT_UNWIND_COMPLETE, "a full cache still serves");
}

SEPARATE static size_t descend(size_t depth)
{
    size_t count = depth ? descend(depth - 1) : compare_stacks(NULL).count;
    BARRIER();
    return count;
}

static void *walk_often(void *barrier)
{
    pthread_barrier_wait(barrier);
    size_t least = descend(0);
    for (size_t depth = 1; depth < 50; depth++)
        require(descend(depth) == least + depth, "the depth");
    return NULL;
}

static void check_threads(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        require(pthread_create(&threads[i], NULL, walk_often, &barrier) == 0, "pthread_create");
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    require(graft_unwind_get_statistics().hits > (uint64_t)THREADS * 49 * 50 / 2, "every thread counts");
}

static void check_stack_use(void)
{
    static void *frames[MAX_FRAMES];
    volatile char *top;
    __asm__ volatile("mov %%rsp, %0" : "=r"(top));
    ptrdiff_t used = (ptrdiff_t)4 * PROMISED_STACK;
    for (ptrdiff_t i = 1; i <= used; i++)
        top[-i] = 'x';
    graft_unwind(frames, MAX_FRAMES);
    while (top[-used] == 'x')
        used--;
    printf("%td bytes\n", used);
    require(used <= PROMISED_STACK, "the stack that a walk needs");
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*check)(void);
    } cases[] = {{"no-traces", check_no_traces}, {"capacity", check_capacity}, {"statistics", check_statistics},
                 {"resets", check_resets},       {"threads", check_threads},   {"stack-use", check_stack_use}};
    size_t i = 0;
    while (!has_argument(count, words, cases[i].name))
        require(++i < sizeof cases / sizeof *cases, "no such case");
    cases[i].check();
}
