/* pthread_exit and cancellation unwind by force. An asynchronous one starts at any instruction, even in a probe. */
#include "../programs/subject.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

static _Atomic bool is_ready;
static volatile unsigned spins;

SEPARATE static void clean_up(void *name)
{
    printf("cleaning up %s\n", (const char *)name);
}

SEPARATE static void exit_deep(void)
{
    pthread_cleanup_push(clean_up, "the inner frame");
    is_ready = true;
    pthread_exit("exited");
    pthread_cleanup_pop(false);
}

SEPARATE static void block(void)
{
    for (is_ready = true;;)
        pause();
}

SEPARATE static void spin_once(void)
{
    spins += spins & 1 ? 3 : 1;
}

SEPARATE static void spin(void)
{
    void (*volatile step)(void) = spin_once;
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (is_ready = true;;)
        step();
}

SEPARATE static void *thread_main(void *body)
{
    pthread_cleanup_push(clean_up, "the thread");
    ((void (*)(void))body)();
    pthread_cleanup_pop(false);
    return "returned";
}

static void run_thread(void (*body)(void), bool cancels)
{
    pthread_t thread;
    void *result;
    is_ready = false;
    require(pthread_create(&thread, NULL, thread_main, (void *)body) == 0, "pthread_create");
    while (!is_ready)
        usleep(100);
    if (cancels)
        pthread_cancel(thread);
    pthread_join(thread, &result);
    puts(result == PTHREAD_CANCELED ? "cancelled" : result);
}

int main(int count, char **words)
{
    run_thread(exit_deep, false);
    if (has_argument(count, words, "train"))
        return 0;
    run_thread(block, true);
    for (int round = 0; round < 4; round++)
        run_thread(spin, true);
    return 0;
}
