/* Hides its /proc files, as a key agent does and as any change of user does, and only then opens a library. */
#include "../programs/subject.h"

#include <dlfcn.h>
#include <sys/prctl.h>

int main(int count, char **words)
{
    require(count == 2 && prctl(PR_SET_DUMPABLE, 0, 0, 0, 0) == 0, "usage: undumpable LIBRARY");
    void *library = dlopen(words[1], RTLD_NOW);
    require(library, words[1]);
    printf("%d\n", ((int (*)(void))dlsym(library, "plugin_number"))());
    return 0;
}
