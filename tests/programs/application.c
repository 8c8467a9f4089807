/* Finds its data by /proc/self/exe and, unless it is STATIC, its libraries in each way that the loader knows. */
#include "subject.h"

#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

int plugin_number(void);

static const char *beside_program(const char *name)
{
    static char path[2 * PATH_MAX];
    require(readlink("/proc/self/exe", memset(path, 0, sizeof path), PATH_MAX) > 0, "/proc/self/exe");
    snprintf(strrchr(path, '/'), PATH_MAX, "/%s", name);
    return path;
}

SEPARATE static void show_text(void)
{
    char line[64];
    FILE *text = fopen(beside_program("../share/text"), "r");
    require(text && fgets(line, sizeof line, text), "its text");
    fputs(line, stdout);
    fclose(text);
}

#ifndef STATIC
static void show_plugin(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);
    require(library, name);
    printf("%d\n", ((int (*)(void))dlsym(library, "plugin_number"))());
}
#endif

int main(int count, char **words)
{
    show_text();
    for (int i = 0; i < count; i++)
        printf("[%s]\n", words[i]);
#ifndef STATIC
    printf("%d\n", plugin_number());
    show_plugin("libby-name.so");
    show_plugin(beside_program("../lib/libby-path.so"));
    show_plugin("$ORIGIN/../lib/libby-origin.so");
#endif
    return 0;
}
