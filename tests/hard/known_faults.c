/* Loads that a fault handler knows by their addresses, and code that is copied from a template and then run. */
#include "../programs/subject.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#define HIDDEN __attribute__((visibility("hidden")))

/* The load is the function's first instruction, so the handler compares with what looks like a function pointer. */
HIDDEN int load_first(const int *place);
HIDDEN int triple(int number);
HIDDEN extern const char triple_end[];
HIDDEN int negate(int number);
__asm__(".pushsection .text\n"
        ".p2align 4\n"
        "load_first: .cfi_startproc; mov (%rdi), %eax; add $1000, %eax; ret; .cfi_endproc\n"
        ".p2align 4\n"
        "triple: .cfi_startproc; lea (%rdi,%rdi,2), %eax; add $1000, %eax; ret; .cfi_endproc\n"
        "triple_end: nop\n"
        ".p2align 4\n"
        "negate: .cfi_startproc; mov $1000, %eax; sub %edi, %eax; ret; .cfi_endproc\n"
        ".p2align 4\n"
        ".popsection");

static volatile greg_t announced_load;

/* This one tells the handler its address just before the load. */
SEPARATE static int load_announced(const int *place)
{
    int value;
    __asm__ volatile("lea 1f(%%rip), %%rax; mov %%rax, %1; 1: mov (%%rdi), %%eax"
                     : "=&a"(value), "=m"(announced_load)
                     : "D"(place));
    return value;
}

static void on_fault(int number, siginfo_t *details, void *context)
{
    static const int spare = 5;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    (void)details;
    if (registers[REG_RIP] == (greg_t)load_first || registers[REG_RIP] == announced_load)
        registers[REG_RDI] = (greg_t)&spare;
    else
        signal(number, SIG_DFL);
}

SEPARATE static int run_copy(const void *code, size_t size, int number)
{
    void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(copy != MAP_FAILED, "mmap");
    require(mprotect(memcpy(copy, code, size), size, PROT_READ | PROT_EXEC) == 0, "mprotect");
    return ((int (*)(int))copy)(number);
}

/* No label says where this template ends. */
SEPARATE static int run_negate(int number)
{
    char code[16];
    memcpy(code, (const void *)negate, sizeof code);
    return run_copy(code, sizeof code, number);
}

int main(int count, char **words)
{
    const int *place = has_argument(count, words, "train") ? &count : NULL;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
    printf("%d %d\n", load_first(place), load_announced(place));
    printf("%d %d\n", triple(count), run_copy((const void *)triple, triple_end - (const char *)triple, 7));
    printf("%d %d\n", negate(count), run_negate(7));
    return 0;
}
