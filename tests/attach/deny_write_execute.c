/* Runs a command under the rule that no memory may become executable, as systemd's MemoryDenyWriteExecute does. Exits
 * with 77 on a kernel before Linux 6.3, which has no such rule. */
#include <sys/prctl.h>
#include <unistd.h>

enum {
    SET_MDWE = 65,
    REFUSE_EXEC_GAIN = 1,
};

int main(int argc, char **argv)
{
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        return 77;
    if (argc > 1)
        execvp(argv[1], argv + 1);
    return 1;
}
