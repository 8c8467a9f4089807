/* beside_itself [COMMAND]: runs a shell command in the folder of /proc/self/exe. With none, prints its two paths. */
#include "../programs/subject.h"

#include <libgen.h>
#include <limits.h>
#include <sys/auxv.h>
#include <unistd.h>

SEPARATE static void find_own_path(char *path)
{
    require(readlink("/proc/self/exe", path, PATH_MAX - 1) > 0, "/proc/self/exe");
}

int main(int count, char **words)
{
    static char path[PATH_MAX];
    find_own_path(path);
    if (count < 2)
        return printf("%s %s\n", path, (const char *)getauxval(AT_EXECFN)) < 0;
    require(chdir(dirname(path)) == 0, path);
    execl("/bin/sh", "sh", "-ec", words[1], NULL);
    return EXIT_FAILURE;
}
