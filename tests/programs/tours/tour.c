// A tour of what a C compiler and its library do with control flow: switches, computed gotos, calls through pointers,
// variable arguments, longjmp, signals, threads and their cancellation. With -DWITH_CXX it also calls tour.cc.
//
// Every program in this folder takes one argument, the number of kinds of step to use, from 1 to 8. Training with a few
// kinds leaves the code of the others cold. Each prints a line for each of four threads, and then "done".
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OUT_OF_LINE __attribute__((noinline))

enum {
    THREADS = 4,
    ROUNDS = 600
};

struct worker {
    pthread_t thread;
    uint32_t seed, sum, caught, cleaned;
    jmp_buf escape;
};

uint32_t cxx_step(uint32_t kind, uint32_t value, uint32_t *caught, uint32_t *cleaned);

static uint32_t kinds;
static __thread uint32_t steps_taken;
static volatile sig_atomic_t signals_seen;

// NOLINTNEXTLINE(readability-function-cognitive-complexity): each computed goto counts
OUT_OF_LINE static uint32_t interpret(uint32_t code)
{
    static const void *const operations[] = {&&add, &&multiply, &&mix, &&stop};
    uint32_t result = 1;
    code |= 3U << 30;
    goto *operations[code & 3];
add:
    result += code;
    goto *operations[(code >>= 2) & 3];
multiply:
    result *= 31;
    goto *operations[(code >>= 2) & 3];
mix:
    result ^= result >> 3;
    goto *operations[(code >>= 2) & 3];
stop:
    return result;
}

OUT_OF_LINE static uint32_t hash_text(const char *format, ...)
{
    char text[80];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    uint32_t hash = 0;
    for (int i = 0; i < length; i++)
        hash = hash * 33 + (uint8_t)text[i];
    return hash;
}

static int compare(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

// The array's size is known only at run time, and may be several pages.
OUT_OF_LINE static uint32_t median(uint32_t value)
{
    const uint32_t count = 5 + (value % 16 ? value % 20 : 3000);
    uint32_t numbers[count];
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = value = value * 69069 + 1;
    qsort(numbers, count < 30 ? count : 30, sizeof *numbers, compare);
    return numbers[count / 2];
}

OUT_OF_LINE static uint32_t halve(uint32_t value)
{
    return value / 2;
}

OUT_OF_LINE static uint32_t square(uint32_t value)
{
    return value * value;
}

static uint32_t (*volatile const transforms[])(uint32_t) = {halve, square, interpret, median};

OUT_OF_LINE static uint32_t step(struct worker *worker, uint32_t value)
{
    steps_taken++;
    switch (value % kinds) {
    case 0:
        return interpret(value * 2654435761U);
    case 1:
        return transforms[value % 16 ? 0 : kinds % 3](value) + 1;
    case 2:
        if (value % 5 == 0)
            longjmp(worker->escape, 1);
        return value ^ 0x5555;
    case 3:
        return hash_text("%u %.3f %s", value, value / 7.0, "text");
    case 4:
        return median(value);
    case 5:
        return transforms[value / 8 % 4](value);
    case 6:
        longjmp(worker->escape, 2);
    default:
        return (uint32_t)((long double)value * 1.5L);
    }
}

OUT_OF_LINE static uint32_t descend(struct worker *worker, uint32_t depth, uint32_t value)
{
    const uint32_t result = depth ? descend(worker, depth - 1, value) : step(worker, value);
    worker->cleaned++;
    return result * 3 + depth;
}

OUT_OF_LINE static void take_round(struct worker *worker, uint32_t value)
{
    if (setjmp(worker->escape))
        worker->caught++;
    else
        worker->sum += descend(worker, value % 7, value);
#ifdef WITH_CXX
    worker->sum += cxx_step(value % kinds, value, &worker->caught, &worker->cleaned);
#endif
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (int i = 0; i < ROUNDS; i++) {
        worker->seed = worker->seed * 1103515245 + 12345;
        take_round(worker, worker->seed >> 12);
    }
    worker->sum += steps_taken;
    return NULL;
}

static void note_cleanup(void *message)
{
    puts(message);
}

static void *wait_for_input(void *descriptor)
{
    char byte;
    pthread_cleanup_push(note_cleanup, "the cancelled thread cleans up");
    if (read(*(const int *)descriptor, &byte, 1) >= 0)
        abort();
    pthread_cleanup_pop(0);
    return NULL;
}

// The pause makes it likely that the thread is inside its system call by then. The result is the same if it is not.
static void cancel_blocked_thread(void)
{
    int ends[2];
    pthread_t thread;
    void *result;
    if (pipe(ends) || pthread_create(&thread, NULL, wait_for_input, ends))
        abort();
    usleep(30000);
    if (pthread_cancel(thread) || pthread_join(thread, &result) || result != PTHREAD_CANCELED)
        abort();
}

static void count_signal(int number)
{
    signals_seen += number == SIGUSR1;
}

int main(int argc, char **argv)
{
    static struct worker workers[THREADS];
    kinds = argc > 1 ? (uint32_t)atoi(argv[1]) : 8;
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i].seed = i + kinds;
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]))
            abort();
    }
    for (uint32_t i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        printf("thread %u sum %u caught %u cleaned %u\n", i, workers[i].sum, workers[i].caught, workers[i].cleaned);
    }
    if (kinds > 4) {
        signal(SIGUSR1, count_signal);
        raise(SIGUSR1);
        printf("signals %d\n", (int)signals_seen);
        cancel_blocked_thread();
    }
    puts("done");
    return 0;
}
