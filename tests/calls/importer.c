/* Calls a library in each of the ways that --imports must see, and prints what the library saw. */
#include "../programs/subject.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

long many(long a, long b, long c, long d, long e, long f, long g, long h, double scale);
int stack_depth(void);
int by_tail_call(int value);
int by_pointer(int value);
int from_pinned(int value);
int pinned(int value);

/* A call into its own body keeps this function from moving. */
__asm__(".text\n.globl pinned\n.type pinned, @function\npinned:\n.cfi_startproc\n"
        "call 1f\n1: .cfi_adjust_cfa_offset 8\ncall from_pinned@PLT\npop %rcx\n.cfi_adjust_cfa_offset -8\nret\n"
        ".cfi_endproc\n.size pinned, . - pinned\n");

static jmp_buf back;

SEPARATE int tiny(int value)
{
    return by_tail_call(value);
}

SEPARATE void jump_back(void)
{
    longjmp(back, 1);
}

SEPARATE int deeper(void)
{
    volatile char room[512];
    room[0] = (char)getppid();
    return room[0];
}

SEPARATE int child_status(void)
{
    int status = 0;
    pid_t child = vfork(); /* NOLINT: how it returns is what is tested */
    if (!child)
        _exit(7);
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

typedef int callback(int value);

SEPARATE callback *take_address(void)
{
    return by_pointer;
}

int main(void)
{
    callback *pointer = take_address();
    for (int i = 0; i < 3; i++)
        printf("%ld %d %d %d\n", many(i, 2, 3, 4, 5, 6, 7, 8, 1.5), tiny(i), pointer(i), pinned(i));
    if (!setjmp(back))
        jump_back();
    deeper();
    printf("%d %d %d\n", stack_depth(), child_status(), dlsym(RTLD_NEXT, "many") == dlsym(RTLD_DEFAULT, "many"));
    exit(0);
}
