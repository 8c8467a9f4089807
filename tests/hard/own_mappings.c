/* Prints the protection of its stack and its RELRO data, and how many mappings are writable and executable. */
#include "../programs/subject.h"

#include <stdint.h>

__attribute__((section(".data.rel.ro"))) static const char *relocated = "text";

int main(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    require(maps, "maps");
    int writable_code = 0;
    for (char line[4096]; fgets(line, sizeof line, maps);) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16);
        uintptr_t size = strtoul(rest + 1, &rest, 16) - start;
        if ((uintptr_t)&relocated - start < size)
            printf("RELRO%.4s\n", rest);
        if ((uintptr_t)line - start < size)
            printf("stack%.4s\n", rest);
        else
            writable_code += strncmp(rest, " rwx", 4) == 0;
    }
    printf("writable code: %d\n", writable_code);
    return fclose(maps);
}
