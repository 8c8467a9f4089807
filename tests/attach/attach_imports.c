/* On each command, calls the C library directly, by a tail call and with a callback that looks at the stack. */
#include "../programs/commanded.h"

#include <execinfo.h>

static int depth;

SEPARATE int measure(const void *left, const void *right)
{
    void *frames[64];
    depth = backtrace(frames, 64);
    return left == right;
}

SEPARATE pid_t by_tail_call(void)
{
    return getpgrp();
}

/* Calls with no room between them, through the GOT and through registers. The last return address has no room for a
 * patch at all, so the call behind it is made by the original code. */
void crowded(void);
__asm__(".text\n.globl crowded\n.type crowded, @function\ncrowded:\n.cfi_startproc\n"
        "push %rbx\n.cfi_adjust_cfa_offset 8\n.cfi_offset %rbx, -16\nmov getsid@GOTPCREL(%rip), %rbx\n"
        "mov $0, %edi\nmov $0, %esi\nmov $0, %edx\ncall *%rbx\ncall *%rbx\ncall *%rbx\n"
        "call *getuid@GOTPCREL(%rip)\ncall *getgid@GOTPCREL(%rip)\ncall *getuid@GOTPCREL(%rip)\n"
        "mov $0, %edi\ntest %rbx, %rbx\njz 1f\ncall *geteuid@GOTPCREL(%rip)\nnop\n"
        "1: mov $0, %edi\ncall *getegid@GOTPCREL(%rip)\n"
        "pop %rbx\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n.size crowded, . - crowded\n.p2align 4\n");

SEPARATE int work(void)
{
    crowded();
    int pair[2] = {0};
    for (int i = 0; i < 5; i++)
        pair[i % 2] += getppid() + by_tail_call();
    qsort(pair, 2, sizeof *pair, measure);
    return depth;
}

int main(void)
{
    int first_depth = work();
    introduce();
    while (next_command())
        say_whether(work() == first_depth);
    return 0;
}
