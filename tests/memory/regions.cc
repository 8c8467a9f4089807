// Enters and leaves regions in many ways. `inside` must run only within a call of a function named region_*, and
// `outside` only elsewhere. Each makes one store.
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define FUNCTION extern "C" __attribute__((noipa))

static volatile int stored;
static sigjmp_buf escape;
static ucontext_t caller, coroutine;

FUNCTION void inside()
{
    stored = 1;
}
FUNCTION void outside()
{
    stored = 2;
}

// Enough calls to fill several buffers.
FUNCTION void repeat(void (*function)())
{
    for (int i = 0; i < 20000; i++)
        function();
}

FUNCTION void region_tail()
{
    repeat(inside);
}

FUNCTION void region_recursive(int depth)
{
    if (depth)
        region_recursive(depth - 1);
    inside();
    stored = 0;
}

FUNCTION void region_throwing()
{
    inside();
    throw 1;
}

FUNCTION void region_jumping()
{
    inside();
    siglongjmp(escape, 1);
}

FUNCTION int region_comparing(const void *, const void *)
{
    inside();
    return 0;
}

FUNCTION int plain_comparing(const void *, const void *)
{
    outside();
    return 0;
}

FUNCTION void on_signal(int)
{
    inside();
    stored = 0;
}

FUNCTION void region_signalled()
{
    raise(SIGUSR1);
    repeat(inside);
}

FUNCTION void region_handler(int)
{
    inside();
}

FUNCTION pid_t fork_and_work()
{
    pid_t child = fork();
    inside();
    return child;
}

FUNCTION pid_t region_forking()
{
    return fork_and_work();
}

FUNCTION void *run_thread(void *)
{
    repeat(outside);
    region_tail();
    return nullptr;
}

FUNCTION void region_with_thread()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, run_thread, nullptr);
    pthread_join(thread, nullptr);
}

FUNCTION void region_yielding()
{
    inside();
    swapcontext(&coroutine, &caller);
    inside();
}

FUNCTION void region_killed()
{
    inside();
    __builtin_trap();
}

static void unwind()
{
    try {
        region_throwing();
    } catch (int) {
        outside();
    }
    if (!sigsetjmp(escape, 0))
        region_jumping();
}

static void call_back()
{
    char pair[2] = {};
    qsort(pair, 2, 1, region_comparing);
    qsort(pair, 2, 1, plain_comparing);
}

// The alternate stack lies above the region's stack frame.
static void take_signals()
{
    char memory[1 << 16];
    stack_t stack = {memory, 0, sizeof memory};
    struct sigaction action = {};
    action.sa_flags = SA_ONSTACK;
    action.sa_handler = on_signal;
    sigaltstack(&stack, nullptr);
    sigaction(SIGUSR1, &action, nullptr);
    region_signalled();
    action.sa_handler = region_handler;
    sigaction(SIGUSR1, &action, nullptr);
    raise(SIGUSR1);
}

static void end_child(pid_t child)
{
    outside();
    if (!child)
        _exit(0);
    waitpid(child, nullptr, 0);
}

static void switch_stacks()
{
    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = {stack, 0, sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, region_yielding, 0);
    swapcontext(&caller, &coroutine);
    outside();
    swapcontext(&caller, &coroutine);
}

int main(int, char **words)
{
    repeat(outside);
    for (char **word = words + 1; *word; word++) {
        auto is = [&](const char *name) { return strcmp(*word, name) == 0; };
        if (is("tail"))
            region_tail();
        else if (is("recursion"))
            region_recursive(4);
        else if (is("unwinding"))
            unwind();
        else if (is("callback"))
            call_back();
        else if (is("signals"))
            take_signals();
        else if (is("fork")) {
            end_child(region_forking());
            end_child(fork());
        } else if (is("thread"))
            region_with_thread();
        else if (is("coroutine"))
            switch_stacks();
        else if (is("kill"))
            region_killed();
        outside();
    }
}
