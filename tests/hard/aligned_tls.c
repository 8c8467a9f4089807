/* A large, strictly aligned TLS block, which each thread must find as the file describes it. */
#include "../programs/subject.h"

#include <pthread.h>
#include <stdint.h>

enum {
    ALIGNMENT = 4096
};

static __thread _Alignas(ALIGNMENT) volatile char filled[1 << 16] = {7};
static __thread volatile char zeros[1 << 20];

SEPARATE static void *look(void *name)
{
    volatile uintptr_t address = (uintptr_t)filled;
    printf("%s: %d %d, off by %d\n", (char *)name, filled[0]++, zeros[sizeof zeros - 1]++, (int)(address % ALIGNMENT));
    return NULL;
}

int main(int count, char **words)
{
    look("main");
    for (int left = has_argument(count, words, "train") ? 0 : 2; left > 0; left--) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, look, "thread") == 0, "pthread_create");
        pthread_join(thread, NULL);
    }
    look("main");
    return 0;
}
