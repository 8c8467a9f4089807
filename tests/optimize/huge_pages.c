/* Prints how many kilobytes of code lie on huge pages. With an argument, it first runs again with those forbidden. */
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

long huge_code(void);

#ifdef LIBRARY
long huge_code(void)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    long total = 0;
    int is_code = 0;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        long size = 0;
        is_code = strchr(line, '-') ? strstr(line, " r-xp ") && !strstr(line, "/lib") : is_code;
        is_code |= strstr(line, " r-xp ") && strstr(line, "libhuge");
        if (is_code && (sscanf(line, "AnonHugePages: %ld", &size) || sscanf(line, "FilePmdMapped: %ld", &size)))
            total += size;
    }
    fclose(maps);
    return total;
}
#endif

#ifdef PROGRAM
int main(int count, char **words)
{
    if (count > 1 && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0)
        execl(words[0], words[0], NULL);
    printf("%ld\n", huge_code());
    return 0;
}
#endif
