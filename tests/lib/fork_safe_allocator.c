/* Part of the sanitized Graft. Graft forks while its other threads allocate, and its children allocate too. The C
 * library allows that, but the ASan of gcc 12 takes no locks around a fork, so a child may wait for ever for one that
 * another thread held. These functions stand in front of ASan's, and keep a fork out of any allocation. */
#include <pthread.h>
#include <stddef.h>

void *asan_malloc(size_t size) __asm__("__interceptor_malloc");
void *asan_calloc(size_t count, size_t size) __asm__("__interceptor_calloc");
void *asan_realloc(void *block, size_t size) __asm__("__interceptor_realloc");
void asan_free(void *block) __asm__("__interceptor_free");
char *asan_strdup(const char *text) __asm__("__interceptor_strdup");

/* Allocations share it, and a fork has it alone. */
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void close_gate(void)
{
    pthread_rwlock_wrlock(&gate);
}

static void open_gate(void)
{
    pthread_rwlock_unlock(&gate);
}

static void renew_gate(void)
{
    pthread_rwlock_init(&gate, NULL);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(close_gate, open_gate, renew_gate);
}

static void *leave_with(void *block)
{
    pthread_rwlock_unlock(&gate);
    return block;
}

void *malloc(size_t size)
{
    pthread_rwlock_rdlock(&gate);
    return leave_with(asan_malloc(size));
}

void *calloc(size_t count, size_t size)
{
    pthread_rwlock_rdlock(&gate);
    return leave_with(asan_calloc(count, size));
}

void *realloc(void *block, size_t size)
{
    pthread_rwlock_rdlock(&gate);
    return leave_with(asan_realloc(block, size));
}

char *strdup(const char *text)
{
    pthread_rwlock_rdlock(&gate);
    return leave_with(asan_strdup(text));
}

void free(void *block)
{
    pthread_rwlock_rdlock(&gate);
    asan_free(block);
    pthread_rwlock_unlock(&gate);
}

/* The leak checker passes over the dynamic loader's blocks, but knows them only if the loader calls ASan directly. */
const char *leak_suppressions(void) __asm__("__lsan_default_suppressions");
const char *leak_options(void) __asm__("__lsan_default_options");

const char *leak_suppressions(void)
{
    return "leak:ld-linux-x86-64.so";
}

const char *leak_options(void)
{
    return "print_suppressions=0";
}
