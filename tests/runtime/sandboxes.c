/* sandboxes WORD...: does what each word says, in order.
 *   kill, refuse   installs a filter that answers all but a few system calls with death, or with EPERM
 *   read-only      installs one that only refuses to open files for writing
 *   trap-writes    the same, but raises SIGSYS
 *   strict         enters strict mode
 *   no-counter     turns the time-stamp counter off
 *   no-descriptors lowers the limit on descriptors to zero
 *   unseen         has the next sandbox entered by a function that tests leave out
 *   fork           goes on in a child, and prints the signal that ends it, or zero
 *   exec           runs this program again with the remaining words
 *   work, library  calls `work` 100,000 times, directly or through late_work */
#include "../programs/subject.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROUNDS = 100000
};

unsigned late_work(unsigned rounds, void (*call_back)(void));

static volatile unsigned total;
static bool is_unseen;

SEPARATE static void work(void)
{
    total++;
}

SEPARATE static int install_unseen(const struct sock_fprog *program)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program);
}

SEPARATE static int enter_strict_mode_unseen(void)
{
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
}

static void install(struct sock_filter *code, size_t size)
{
    const struct sock_fprog program = {(unsigned short)(size / sizeof *code), code};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "prctl");
    require((is_unseen ? install_unseen(&program) : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program)) == 0,
            "seccomp");
}

static void allow_few(unsigned otherwise)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, otherwise),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    install(code, sizeof code);
}

static void forbid_writing(unsigned verdict)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, O_ACCMODE),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, O_RDONLY, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    install(code, sizeof code);
}

static void go_on_in_child(void)
{
    int status;
    if (fork() == 0)
        return;
    wait(&status);
    printf("signal %d\n", WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    exit(0);
}

static void obey(const char *word)
{
    if (strcmp(word, "kill") == 0)
        allow_few(SECCOMP_RET_KILL_PROCESS);
    if (strcmp(word, "refuse") == 0)
        allow_few(SECCOMP_RET_ERRNO | EPERM);
    if (strcmp(word, "read-only") == 0)
        forbid_writing(SECCOMP_RET_ERRNO | EPERM);
    if (strcmp(word, "trap-writes") == 0)
        forbid_writing(SECCOMP_RET_TRAP);
    if (strcmp(word, "strict") == 0)
        require((is_unseen ? enter_strict_mode_unseen() : prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT)) == 0,
                "strict mode");
    if (strcmp(word, "no-counter") == 0)
        require(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0, "PR_SET_TSC");
    if (strcmp(word, "no-descriptors") == 0)
        require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0}) == 0, "setrlimit");
    if (strcmp(word, "fork") == 0)
        go_on_in_child();
    if (strcmp(word, "library") == 0)
        late_work(ROUNDS, work);
    for (unsigned round = 0; strcmp(word, "work") == 0 && round < ROUNDS; round++)
        work();
    is_unseen |= strcmp(word, "unseen") == 0;
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "exec") == 0) {
            words[i] = words[0];
            execv(words[0], words + i);
        }
        obey(words[i]);
    }
    return (int)syscall(SYS_exit, write(STDOUT_FILENO, "done\n", 5) != 5);
}
