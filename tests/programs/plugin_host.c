/* Opens every library that it is given, keeps them all open, and prints the sum of their numbers. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **words)
{
    int sum = 0;
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_NOW);
        if (!library) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        sum += ((int (*)(void))dlsym(library, "plugin_number"))();
    }
    printf("%d\n", sum);
    return 0;
}
