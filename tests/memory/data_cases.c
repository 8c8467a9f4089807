/* Programs whose data has known owners. The first argument names one. Each function whose name starts with `by_`
 * allocates a block, which is then written once and read twice, so that its site has a known count of bytes. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEPARATE __attribute__((noipa))

enum {
    SIZE = 4096,
    LARGE = 1 << 20, /* malloc gets this from mmap */
    HANDED_OVER = 3000,
    SMALL = 64,
};

SEPARATE static void fill(void *block, size_t size)
{
    for (size_t i = 0; i < size / 8; i++)
        ((volatile uint64_t *)block)[i] = i;
}

SEPARATE static void scan(void *block, size_t size)
{
    for (size_t i = 0; i < size / 8 * 2; i++)
        (void)((volatile uint64_t *)block)[i / 2];
}

SEPARATE static void *use(void *block, size_t size)
{
    fill(block, size);
    scan(block, size);
    return block;
}

#define CASE(name, allocation, size)                                                                                   \
    SEPARATE static void *name(void)                                                                                   \
    {                                                                                                                  \
        return use(allocation, size);                                                                                  \
    }

CASE(by_malloc, malloc(SIZE), SIZE)
CASE(by_reuse, malloc(SIZE), SIZE)
CASE(by_large, malloc(LARGE), SIZE)
CASE(by_calloc, calloc(SIZE / 8, 8), SIZE)
CASE(by_reallocarray, reallocarray(NULL, SIZE / 8, 8), SIZE)
CASE(by_aligned_alloc, aligned_alloc(256, SIZE), SIZE)
CASE(by_memalign, memalign(256, SIZE), SIZE)
CASE(by_valloc, valloc(SIZE), SIZE)
CASE(by_mmap, mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), SIZE)
CASE(by_remapped, mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0)
CASE(by_resized, malloc(SMALL), 0)

SEPARATE static void *by_posix_memalign(void)
{
    void *block;
    return posix_memalign(&block, 256, SIZE) == 0 ? use(block, SIZE) : NULL;
}

SEPARATE static void *by_tail_call(size_t size)
{
    return malloc(size);
}

SEPARATE static void *by_hidden_tail_call(size_t size)
{
    return malloc(size);
}

SEPARATE static void *by_strdup(const char *text)
{
    return use(strdup(text), 16);
}

void *(*volatile hidden)(size_t) = by_hidden_tail_call;

static int allocators(void)
{
    void *first = by_malloc();
    uintptr_t address = (uintptr_t)first;
    free(first);
    printf("%s\n", (uintptr_t)by_reuse() == address ? "reused" : "fresh");
    free(by_large());
    free(by_calloc());
    free(by_reallocarray());
    free(by_aligned_alloc());
    free(by_memalign());
    free(by_valloc());
    free(by_posix_memalign());
    free(use(by_tail_call(SIZE), SIZE));
    free(use(hidden(SIZE), SIZE));
    free(use(realloc(by_resized(), LARGE), SIZE));
    free(by_strdup("a text of some length"));
    munmap(by_mmap(), SIZE);
    use(mremap(by_remapped(), SIZE, LARGE, MREMAP_MAYMOVE), SIZE);
    return 0;
}

struct item {
    uint64_t key;
    char unused[56];
    struct {
        uint64_t hits;
        char unused[56];
    } counts;
};

enum {
    ITEMS = 2048
};

struct table {
    uint64_t size;
    struct item items[ITEMS];
} table __attribute__((aligned(64)));
struct item *stored;
uint64_t plain[SIZE / 8];
_Thread_local uint64_t own[SIZE / 8];

/* Each key misses twice in the L1D, and each count once. */
SEPARATE static void walk(volatile struct item *items)
{
    for (size_t i = 0; i < 2 * (size_t)ITEMS; i++)
        items[i % ITEMS].key = i;
    for (size_t i = 0; i < ITEMS; i++)
        items[i].counts.hits = i;
}

SEPARATE static void typed_by_local(void)
{
    struct item *items = aligned_alloc(64, ITEMS * sizeof *items);
    walk(items);
    free(items);
}

SEPARATE static void typed_by_global(void)
{
    stored = aligned_alloc(64, ITEMS * sizeof *stored);
    walk(stored);
}

static void *use_stack(void *unused)
{
    uint64_t local[LARGE / 32];
    use(local, sizeof local);
    use(own, sizeof own);
    return unused;
}

static int variables(void)
{
    pthread_t thread;
    use(plain, sizeof plain);
    walk(table.items);
    typed_by_local();
    typed_by_global();
    use_stack(NULL);
    pthread_create(&thread, NULL, use_stack, NULL);
    return pthread_join(thread, NULL);
}

/* While the queue is neither full nor empty, nothing tells the reader how the two threads interleave. */
static void *_Atomic queue[16];

CASE(by_third, malloc(SMALL), 0)
CASE(by_others, malloc(SMALL), 0)

static void *consume(void *unused)
{
    for (size_t i = 0; i < HANDED_OVER; i++) {
        void *block;
        while (!(block = queue[i % 16]))
            sched_yield();
        queue[i % 16] = NULL;
        scan(block, i % 3 ? SMALL : SMALL / 2);
        free(block);
    }
    return unused;
}

static int handover(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, consume, NULL);
    for (size_t i = 0; i < HANDED_OVER; i++) {
        void *block = i % 3 ? by_others() : by_third();
        fill(block, SMALL);
        while (queue[i % 16])
            sched_yield();
        queue[i % 16] = block;
    }
    return pthread_join(thread, NULL);
}

CASE(by_first_phase, malloc(SIZE), 0)
CASE(by_second_phase, malloc(SIZE), 0)
CASE(by_parent, malloc(SIZE), 0)

static void *work(void *block)
{
    return use(block, SIZE);
}

/* The first thread allocates and frees, and only others touch the blocks. */
static int phases(void)
{
    for (int phase = 0; phase < 2; phase++) {
        pthread_t thread;
        void *block = phase ? by_second_phase() : by_first_phase();
        pthread_create(&thread, NULL, work, block);
        pthread_join(thread, NULL);
        free(block);
    }
    void *block = by_parent();
    if (fork() == 0)
        _exit(!use(block, SIZE));
    free(block);
    return wait(NULL) < 0;
}

CASE(by_early, malloc(SIZE), SIZE)

/* The block is used a second time after more than two million instructions. */
static int late(void)
{
    void *block = by_early();
    for (int i = 0; i < 2000; i++)
        fill(plain, sizeof plain);
    return !use(block, SIZE);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*run)(void);
    } cases[] = {{"allocators", allocators},
                 {"variables", variables},
                 {"handover", handover},
                 {"phases", phases},
                 {"late", late}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (count == 2 && strcmp(arguments[1], cases[i].name) == 0)
            return cases[i].run();
    return 2;
}
