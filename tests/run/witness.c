/* Reports on itself and its libraries: whether each is an optimized file, and which path it takes for its own. With
 * LIBRARY defined, this is such a library. With arguments, the program opens each as a library. */
#include "../programs/subject.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/rseq.h>
#include <unistd.h>

extern const char etext[] __attribute__((visibility("hidden")));

/* Graft's copies lie behind the original code. Code that looked at a return address by itself would not be moved. */
SEPARATE static const char *work(void)
{
    void *address = NULL;
    for (int i = 0; i < 100; i++)
        backtrace(&address, 1);
    return (const char *)address > etext ? "optimized" : "stock";
}

#ifdef LIBRARY
void LIBRARY(void)
{
    Dl_info place;
    dladdr(work, &place);
    printf("%s %s\n", work(), place.dli_fname);
}
#else
void linked(void) __attribute__((weak));

int main(int count, char **words)
{
    char path[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", path, sizeof path - 1) < 0)
        return 1;
    printf("%s %s\n", work(), path);
    if (getenv("SHOW_RSEQ"))
        printf("rseq %u\n", __rseq_size);
    if (linked)
        linked();
#ifndef STATIC
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_NOW);
        if (!library)
            return puts(dlerror()), 1;
        ((void (*)(void))dlsym(library, "opened"))();
    }
#endif
    return 0;
}
#endif
