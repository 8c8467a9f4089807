/* Prints the time for a frame, in nanoseconds, for each way to take a stack; then graft_unwind's gain from a second
 * thread. Usage: unwind repeat|vary [frame-pointers]
 *
 * The stacks pass through 256 functions with frames of different sizes. The time of the calls themselves is measured
 * alone and taken off. Only a build with frame pointers can be walked by them. */
#include <graft/unwind.h>

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    DEPTH = 40,
    CAPACITY = 128,
    STACKS = 10000,
    ROUNDS = 41,
};

typedef size_t walker(void **frames, size_t capacity);
typedef size_t step(walker *walk, uint64_t path, uint32_t depth);

static step *steps[256];
static int (*unw_backtrace)(void **, int);
static bool varies;

static size_t descend(walker *walk, uint64_t path, uint32_t depth);

#define STEP(number)                                                                                                   \
    __attribute__((noinline)) static size_t step_##number(walker *walk, uint64_t path, uint32_t depth)                 \
    {                                                                                                                  \
        volatile uint8_t locals[8 + 16 * (0x##number % 7)];                                                            \
        locals[0] = 0x##number;                                                                                        \
        return descend(walk, path, depth) + locals[0] - 0x##number;                                                    \
    }                                                                                                                  \
    __attribute__((constructor)) static void list_##number(void)                                                       \
    {                                                                                                                  \
        steps[0x##number] = step_##number;                                                                             \
    }
#define FOUR_STEPS(high, a, b, c, d) STEP(high##a) STEP(high##b) STEP(high##c) STEP(high##d)
#define ROW(high)                                                                                                      \
    FOUR_STEPS(high, 0, 1, 2, 3) FOUR_STEPS(high, 4, 5, 6, 7) FOUR_STEPS(high, 8, 9, a, b) FOUR_STEPS(high, c, d, e, f)
#define FOUR_ROWS(a, b, c, d) ROW(a) ROW(b) ROW(c) ROW(d)

FOUR_ROWS(0, 1, 2, 3)
FOUR_ROWS(4, 5, 6, 7)
FOUR_ROWS(8, 9, a, b)
FOUR_ROWS(c, d, e, f)

static uint64_t next_path(uint64_t path)
{
    return path * 6364136223846793005 + 1442695040888963407;
}

__attribute__((noinline)) static size_t take_stack(walker *walk)
{
    void *frames[CAPACITY];
    return walk(frames, CAPACITY);
}

static size_t descend(walker *walk, uint64_t path, uint32_t depth)
{
    return depth ? steps[path >> 56](walk, next_path(path), depth - 1) : take_stack(walk);
}

static size_t walk_nothing(void **frames, size_t capacity)
{
    (void)frames;
    return capacity * 0;
}

static size_t walk_frame_pointers(void **frames, size_t capacity)
{
    size_t count = 0;
    for (void **frame = __builtin_frame_address(0); count < DEPTH && count < capacity; frame = frame[0])
        frames[count++] = frame[1];
    return count;
}

static size_t walk_with_libunwind(void **frames, size_t capacity)
{
    return (size_t)unw_backtrace(frames, (int)capacity);
}

static size_t walk_with_glibc(void **frames, size_t capacity)
{
    return (size_t)backtrace(frames, (int)capacity);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static double time_stacks(walker *walk, uint32_t stacks, size_t *frames)
{
    double start = now();
    uint64_t path = 1;
    for (uint32_t i = 0; i < stacks; i++, path = varies ? next_path(path) ^ i : path)
        *frames += descend(walk, path, DEPTH);
    return now() - start;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, ROUNDS, sizeof *values, compare_doubles);
    return values[ROUNDS / 2];
}

static void measure(const char *name, walker *walk, uint32_t stacks)
{
    double costs[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t frames = 0;
        double time = time_stacks(walk, stacks, &frames) - time_stacks(walk_nothing, stacks, &frames);
        costs[round] = time / (double)frames;
    }
    printf("%s %.2f\n", name, median(costs));
}

static void *take_many_stacks(void *walk)
{
    size_t frames = 0;
    time_stacks(walk, 10 * STACKS, &frames);
    return NULL;
}

static double time_threads(walker *walk, size_t count)
{
    pthread_t threads[2];
    double start = now();
    for (size_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, take_many_stacks, walk);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return now() - start;
}

static void measure_threads(const char *name, walker *walk)
{
    double gains[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++)
        gains[round] = 2 * time_threads(walk, 1) / time_threads(walk, 2);
    printf("%s %.2f\n", name, median(gains));
}

int main(int count, char **words)
{
    varies = count > 1 && strcmp(words[1], "vary") == 0;
    if (count > 2) {
        measure("frame-pointers", walk_frame_pointers, STACKS);
        return 0;
    }
    /* Linked in, libunwind would also take the place of glibc's backtrace. */
    unw_backtrace = dlsym(dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL), "unw_backtrace");
    measure("graft_unwind", graft_unwind, STACKS);
    measure("unw_backtrace", walk_with_libunwind, STACKS);
    measure("backtrace", walk_with_glibc, STACKS / 20);
    measure_threads("two-threads", graft_unwind);
    measure_threads("two-idle-threads", walk_nothing);
    return 0;
}
