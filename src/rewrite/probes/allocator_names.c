/* Lists the functions of the C and C++ libraries, and of the usual other allocators, that hand out memory. */
#include "rewrite/probes/allocator_names.h"

#include "base/numbers.h"
#include "recording/memory/module_data.h"

#include <string.h>

/* Each list has a space around every name. */
static const char *const names[ALLOCATOR_CONTAINER] = {
    [ALLOCATOR_MALLOC] = (" malloc valloc pvalloc mallocx _Znwm _Znam _ZnwmRKSt9nothrow_t _ZnamRKSt9nothrow_t "
                          "_ZnwmSt11align_val_t _ZnamSt11align_val_t _ZnwmSt11align_val_tRKSt9nothrow_t "
                          "_ZnamSt11align_val_tRKSt9nothrow_t "),
    [ALLOCATOR_CALLOC] = " calloc ",
    [ALLOCATOR_MEMALIGN] = " memalign aligned_alloc ",
    [ALLOCATOR_POSIX_MEMALIGN] = " posix_memalign ",
    [ALLOCATOR_REALLOC] = " realloc rallocx ",
    [ALLOCATOR_REALLOCARRAY] = " reallocarray ",
    [ALLOCATOR_FREE] = (" free cfree free_sized free_aligned_sized dallocx sdallocx _ZdlPv _ZdaPv _ZdlPvm _ZdaPvm "
                        "_ZdlPvRKSt9nothrow_t _ZdaPvRKSt9nothrow_t _ZdlPvSt11align_val_t _ZdaPvSt11align_val_t "
                        "_ZdlPvmSt11align_val_t _ZdaPvmSt11align_val_t _ZdlPvSt11align_val_tRKSt9nothrow_t "
                        "_ZdaPvSt11align_val_tRKSt9nothrow_t "),
    [ALLOCATOR_MMAP] = " mmap mmap64 __mmap ",
    [ALLOCATOR_MUNMAP] = " munmap __munmap ",
    [ALLOCATOR_MREMAP] = " mremap ",
    [ALLOCATOR_STRDUP] = " strdup __strdup strndup __strndup wcsdup ",
    [ALLOCATOR_WRAPPER] = (" asprintf vasprintf __asprintf_chk __vasprintf_chk getline getdelim __getdelim realpath "
                           "canonicalize_file_name getcwd get_current_dir_name "),
    [ALLOCATOR_FORK] = " fork _Fork daemon forkpty ",
    [ALLOCATOR_CATCH] = " __cxa_begin_catch ",
};

static const char waiting_names[] =
    " pthread_join pthread_timedjoin_np pthread_clockjoin_np pthread_barrier_wait pthread_cond_wait "
    "pthread_cond_timedwait pthread_cond_clockwait sem_wait sem_timedwait sem_clockwait thrd_join cnd_wait "
    "cnd_timedwait GOMP_parallel GOMP_barrier __kmpc_fork_call __kmpc_barrier _ZNSt6thread4joinEv "
    "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE ";

/* A symbol may end in a version, as in `malloc@@GLIBC_2.2.5`. */
static bool is_listed(const char *list, const char *symbol)
{
    size_t length = strcspn(symbol, "@");
    for (const char *name = list + 1; *name; name = strchr(name, ' ') + 1)
        if (*name == *symbol && strncmp(name, symbol, length) == 0 && name[length] == ' ')
            return true;
    return false;
}

/* jemalloc, tcmalloc and mimalloc can be built with a prefix on each name. */
static const char *without_prefix(const char *symbol)
{
    static const char *const prefixes[] = {"je_", "_rjem_", "tc_", "mi_", "__libc_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(symbol, prefixes[i], strlen(prefixes[i])) == 0)
            return symbol + strlen(prefixes[i]);
    return symbol;
}

/* Constructors and assignments have codes for names. So has `operator[]`, which allocates only in a map. Too wide a
 * choice costs only time. */
static bool may_grow_container(const char *symbol)
{
    static const char *const parts[] = {"insert",  "emplace", "push_",   "append",     "reserve",
                                        "resize",  "assign",  "rehash",  "construct",  "_M_create",
                                        "_M_copy", "make_",   "replace", "initialize", "mutate",
                                        "C1E",     "C2E",     "C1I",     "C2I",        "aSE"};
    if (!is_cxx_library_symbol(symbol))
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strstr(symbol, parts[i]))
            return true;
    return strstr(symbol, "ixE") && strcasestr(symbol, "map");
}

enum allocator_function allocator_function_named(const char *symbol)
{
    symbol = without_prefix(symbol);
    for (enum allocator_function function = ALLOCATOR_MALLOC; function < ALLOCATOR_CONTAINER; function++)
        if (is_listed(names[function], symbol))
            return function;
    return may_grow_container(symbol) ? ALLOCATOR_CONTAINER : ALLOCATOR_NONE;
}

bool is_waiting_function(const char *symbol)
{
    return is_listed(waiting_names, symbol);
}
