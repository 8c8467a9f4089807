/* Preloaded into Graft, this plays a package manager. Just before Graft renames something to the name $UPGRADED, it
 * moves the file $UPGRADE there. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags);

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
    const char *upgraded = getenv("UPGRADED");
    if (upgraded && !strcmp(to, upgraded))
        syscall(SYS_renameat, AT_FDCWD, getenv("UPGRADE"), to_folder, to);
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}
