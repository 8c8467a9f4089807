/* crowded_addresses LIBRARY...: reserves all free addresses below its libraries, as emulators and sanitizers do. Then
 * a thread for each library calls its late_work, all at the same moment. */
#include "../programs/subject.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

enum {
    MAX_LIBRARIES = 8,
    ROUNDS = 1000,
};

#define CHUNK (UINT64_C(1) << 40)

typedef unsigned worker(unsigned rounds, void (*call_back)(void));

static pthread_barrier_t barrier;

SEPARATE static void work(void)
{
    BARRIER();
}

static void *run(void *late_work)
{
    pthread_barrier_wait(&barrier);
    ((worker *)late_work)(ROUNDS, work);
    return NULL;
}

/* Returns how many TiB it took, which nobody may have touched by the end. */
static unsigned reserve_addresses(void)
{
    unsigned taken = 0;
    for (uint64_t address = 0x57 * CHUNK; address < 0x7d * CHUNK; address += CHUNK)
        taken += mmap((void *)address, CHUNK, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0) == (void *)address;
    return taken;
}

int main(int count, char **words)
{
    pthread_t threads[MAX_LIBRARIES];
    printf("%u\n", reserve_addresses());
    pthread_barrier_init(&barrier, NULL, (unsigned)count - 1);
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_NOW);
        require(library, words[i]);
        require(pthread_create(&threads[i - 1], NULL, run, dlsym(library, "late_work")) == 0, "pthread_create");
    }
    for (int i = 1; i < count; i++)
        pthread_join(threads[i - 1], NULL);
}
