/* reloading_host ROUNDS LIBRARY...: opens each in turn, has it call back, and closes it. Prints where each lay. */
#include "../programs/subject.h"

#include <dlfcn.h>

SEPARATE static void called_back(void)
{
    static volatile int calls;
    calls++;
}

int main(int count, char **words)
{
    require(count > 2, "usage: reloading_host ROUNDS LIBRARY...");
    for (long left = strtol(words[1], NULL, 10); left > 0; left--) {
        for (int i = 2; i < count; i++) {
            void *library = dlopen(words[i], RTLD_NOW);
            require(library, words[i]);
            void *entry = dlsym(library, "enter_plugin");
            ((void (*)(void (*)(void)))entry)(called_back);
            Dl_info found;
            require(dladdr(entry, &found), "dladdr");
            printf("%p\n", found.dli_fbase);
            dlclose(library);
        }
    }
    return 0;
}
