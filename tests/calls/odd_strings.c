/* Passes strings that are hard to read or to show to a function that never looks at them.
 *
 *   odd_strings bad|sandboxed|raced|interrupted */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum {
    PAGE = 4096
};

static char *pages;
static volatile int rounds;

__attribute__((noipa)) int show(int number, const char *text)
{
    (void)text;
    return number;
}

static void *pass_bad_strings(void *unused)
{
    show(1, NULL);
    show(2, (const char *)16);
    show(3, (const char *)0x8000000000000000);
    show(4, pages + 2L * PAGE);
    show(5, memcpy(pages + 2L * PAGE - 4, "end", 4));
    show(6, memset(pages + 2L * PAGE - 4, 'o', 4));
    show(7, strcpy(pages + PAGE - 3, "across"));
    show(8, memset(pages, 'a', 1000));
    show(9, "\"quoted\"\n\t\\ \033[2J \xff\xc3 \xc3\xa9 </script>");
    show(10, "");
    show(11, mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fileno(tmpfile()), 0)); /* beyond the file's end */
    return unused;
}

static void pass_in_two_threads(void)
{
    pthread_t thread;
    pass_bad_strings(NULL);
    pthread_create(&thread, NULL, pass_bad_strings, NULL);
    pthread_join(thread, NULL);
}

/* Kills for the two system calls by which a string may be read. Blocking signals stays allowed. */
static void enter_sandbox(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, SIG_SETMASK, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof code / sizeof *code, code}))
        _exit(3);
}

static void *flip_page(void *unused)
{
    for (;; rounds++)
        mprotect(pages, PAGE, rounds % 2 ? PROT_READ : PROT_NONE);
    return unused;
}

static void race(void)
{
    pthread_t thread;
    memset(pages, 'a', 100);
    pthread_create(&thread, NULL, flip_page, NULL);
    while (!rounds)
        ;
    for (int i = 0; i < 20000; i++)
        show(i, pages);
}

static void show_number(int number)
{
    char text[64];
    snprintf(text, sizeof text, "the number is %d, and it is %d", number, number);
    show(number, text);
}

static void on_alarm(int signal)
{
    (void)signal;
    show_number(-++rounds);
}

static void interrupt(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    int count = 0;
    while (rounds < 300)
        show_number(count++);
    signal(SIGALRM, SIG_IGN);
    printf("%d\n", count + rounds);
}

int main(int count, char **words)
{
    pages = mmap(NULL, 3L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + 2L * PAGE, PAGE, PROT_NONE);
    if (strcmp(words[count - 1], "raced") == 0)
        race();
    else if (strcmp(words[count - 1], "interrupted") == 0)
        interrupt();
    else
        pass_in_two_threads();
    if (strcmp(words[count - 1], "sandboxed") == 0) {
        enter_sandbox();
        show(12, "in a sandbox");
    }
    return 0;
}
