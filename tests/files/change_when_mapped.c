/* For LD_PRELOAD: runs the shell command $CHANGE just after the file $CHANGED_FILE is mapped for the Nth time, where N
 * is $CHANGE_AT. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved ones
void *mmap(void *address, size_t size, int protection, int flags, int descriptor, off_t offset)
{
    static long mappings;
    void *bytes = (void *)syscall(SYS_mmap, address, size, protection, flags, descriptor, offset);
    const char *path = getenv("CHANGED_FILE");
    const char *turn = getenv("CHANGE_AT");
    struct stat mapped;
    struct stat wanted;
    if (path && turn && fstat(descriptor, &mapped) == 0 && stat(path, &wanted) == 0 && mapped.st_ino == wanted.st_ino &&
        ++mappings == strtol(turn, NULL, 10)) {
        unsetenv("LD_PRELOAD");
        if (system(getenv("CHANGE")) != 0)
            abort();
    }
    return bytes;
}
