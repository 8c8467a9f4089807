/* Each case reaches sweep() in another way. sweep() misses once in each line of a new part of a large array. */
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>

#define CASE extern "C" __attribute__((noipa))
#define NO_TAIL_CALL asm volatile("")

constexpr size_t LINE = 64;
constexpr size_t LINES = 1000;

alignas(LINE) static char area[32 * LINES * LINE];
static char *volatile unused = area;
static volatile size_t copy_size = LINES * LINE;
static sigjmp_buf landing;

__attribute__((always_inline)) static inline void sweep_here()
{
    volatile char *part = unused;
    unused += LINES * LINE;
    for (size_t i = 0; i < LINES; i++)
        part[i * LINE] = 1;
}

CASE void sweep()
{
    sweep_here();
}

CASE void tail_inner()
{
    sweep();
}

CASE void tail_outer()
{
    tail_inner();
}

CASE void copies()
{
    memcpy(unused, unused + copy_size, copy_size);
    unused += 2 * copy_size;
}

CASE void recurses(int depth)
{
    if (depth)
        recurses(depth - 1);
    else
        sweep();
    NO_TAIL_CALL;
}

CASE void jumps_out()
{
    siglongjmp(landing, 1);
}

CASE void after_longjmp()
{
    if (!sigsetjmp(landing, 0))
        jumps_out();
    sweep_here();
}

CASE void throws()
{
    throw 1;
}

CASE void after_exception()
{
    try {
        throws();
    } catch (int) {
        sweep_here();
    }
}

CASE void handler(int number)
{
    (void)number;
    sweep();
    NO_TAIL_CALL;
}

CASE void after_signal()
{
    raise(SIGUSR1);
    sweep_here();
}

/* The handler's stack lies in main's frame, above this thread's stack. */
CASE void *on_other_stack(void *memory)
{
    const stack_t stack = {memory, 0, 1 << 16};
    sigaltstack(&stack, nullptr);
    after_signal();
    NO_TAIL_CALL;
    return nullptr;
}

CASE int compares(const void *a, const void *b)
{
    sweep_here();
    return memcmp(a, b, copy_size / LINES / LINE);
}

CASE void sorts()
{
    char letters[] = "cba";
    qsort(letters, 3, 1, compares);
    sweep_here();
}

int main()
{
    char handler_stack[1 << 16];
    struct sigaction action = {};
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR1, &action, nullptr);
    tail_outer();
    copies();
    recurses(50);
    after_longjmp();
    after_exception();
    sorts();
    pthread_t thread;
    pthread_create(&thread, nullptr, on_other_stack, handler_stack);
    pthread_join(thread, nullptr);
}
