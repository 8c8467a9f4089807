// Waits deep inside frames with destructors, and leaves them when told: by a throw, a longjmp or a cancellation.
#include "../programs/commanded.h"

#include <atomic>
#include <csetjmp>
#include <semaphore.h>
#include <stdexcept>

namespace
{
constexpr int depth = 5;
std::atomic<int> destroyed;
sem_t is_deep;
jmp_buf place;

struct counted {
    ~counted()
    {
        destroyed++;
    }
};

void wait_for_leave()
{
    say_whether(true);
    require(next_command() && command_is("leave"), "leave");
}

void wait_and_throw()
{
    wait_for_leave();
    throw std::runtime_error("thrown");
}

void wait_for_cancellation()
{
    sem_post(&is_deep);
    for (;;)
        pause();
}
} // namespace

extern "C" SEPARATE void descend(int left, void (*at_bottom)())
{
    const counted guard;
    left > 1 ? descend(left - 1, at_bottom) : at_bottom();
}

extern "C" SEPARATE void descend_plainly(int left)
{
    if (left > 1)
        descend_plainly(left - 1);
    if (left == 1) {
        wait_for_leave();
        longjmp(place, 1);
    }
    BARRIER();
}

extern "C" SEPARATE void afterwards()
{
    BARRIER();
}

extern "C" SEPARATE bool by_throw()
{
    try {
        descend(depth, wait_and_throw);
    } catch (const std::runtime_error &) {
        afterwards();
    }
    return destroyed == depth;
}

extern "C" SEPARATE bool by_longjmp()
{
    if (setjmp(place)) {
        afterwards();
        return true;
    }
    descend_plainly(depth);
    return false;
}

extern "C" SEPARATE bool by_cancel()
{
    void *result = nullptr;
    const pthread_t thread = start_thread(
        [](void *unused) {
            descend(depth, wait_for_cancellation);
            return unused;
        },
        nullptr);
    sem_wait(&is_deep);
    wait_for_leave();
    pthread_cancel(thread);
    pthread_join(thread, &result);
    afterwards();
    return result == PTHREAD_CANCELED && destroyed == depth;
}

int main()
{
    sem_init(&is_deep, 0, 0);
    for (introduce(); next_command(); destroyed = 0)
        say_whether(command_is("throw") ? by_throw() : command_is("cancel") ? by_cancel() : by_longjmp());
    return 0;
}
