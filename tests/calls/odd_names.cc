/* Functions and a thread whose names need care in every format. */
#include "../programs/subject.h"

#include <pthread.h>

template <typename Type> struct box {
    SEPARATE bool operator<(const box &) const
    {
        BARRIER();
        return true;
    }
};

SEPARATE unsigned long long operator""_km(unsigned long long value)
{
    BARRIER();
    return value;
}

/* The test renames it. */
extern "C" SEPARATE void renamed()
{
    BARRIER();
}

SEPARATE static void *in_thread(void *unused)
{
    for (int i = 0; i < 5; i++)
        renamed();
    return unused;
}

int main()
{
    pthread_t thread;
    pthread_setname_np(pthread_self(), "a \"<thread>\"");
    require(pthread_create(&thread, nullptr, in_thread, nullptr) == 0, "pthread_create");
    pthread_join(thread, nullptr);
    box<box<int>> left;
    box<box<int>> right;
    return left < right && 1_km + 2_km == 3 ? 0 : 1;
}
