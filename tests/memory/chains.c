/* Faults and signals in the middle of chains of blocks. Runs the case that its first argument names three times;
 * the second is the number of rounds for loops. With a third, faults are fatal. */
#include "../programs/subject.h"

#include <setjmp.h>
#include <signal.h>
#include <stdint.h>

#define FUNCTION(name, body)                                                                                           \
    void name(uint32_t *cell, const void *operand, uint64_t count);                                                    \
    __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n" body                   \
            "\n9: ret\n.cfi_endproc\n.size " #name ", . - " #name "\n")

/* One block that stores, one that only branches, and one with this instruction. None of the branches is taken. */
#define CHAIN(instruction)                                                                                             \
    "movl $1, (%rdi)\ntest %rdi, %rdi\njz 9f\njs 9f\n" instruction "\ntest %rdi, %rdi\njz 9f\nnop"

FUNCTION(load, CHAIN("mov (%rsi), %eax"));
FUNCTION(divide, CHAIN("div %rsi"));
FUNCTION(flush, CHAIN("clflush (%rsi)"));
FUNCTION(privileged, CHAIN("mov %cr0, %rax"));

/* Follows a list, and stores once for each link. The loop's head is what faults at the list's end. */
FUNCTION(walk, "mov %rsi, %rax\n1: mov (%rax), %rax\ncmp $1, %rax\nje 9f\nmovl $1, (%rdi)\ndec %rdx\njnz 1b");

/* The same, with a signal behind each instruction, and so behind each one of the probes too. */
FUNCTION(step, "pushf\norl $0x100, (%rsp)\npopf\ncall walk\npushf\nandl $~0x100, (%rsp)\npopf");

FUNCTION(spin, "1: test %rdi, %rdi\njz 9f\njs 9f\ndec %rdx\njnz 1b");

static sigjmp_buf recovery;

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void go_on(int number)
{
    (void)number;
}

static void run_case(int count, char **words)
{
    static uint32_t cell;
    static const void *const list[] = {&list[1], &list[2], NULL};
    static const void *const circle = &circle;
    uint64_t rounds = strtoull(words[2], NULL, 10);
    if (has_argument(count, words, "load"))
        load(&cell, NULL, 0);
    if (has_argument(count, words, "divide"))
        divide(&cell, NULL, 0);
    if (has_argument(count, words, "flush"))
        flush(&cell, NULL, 0);
    if (has_argument(count, words, "privileged"))
        privileged(&cell, NULL, 0);
    if (has_argument(count, words, "walk"))
        walk(&cell, list, rounds);
    if (has_argument(count, words, "step"))
        step(&cell, &circle, rounds);
    if (has_argument(count, words, "circle"))
        walk(&cell, &circle, rounds);
    if (has_argument(count, words, "spin"))
        spin(&cell, NULL, rounds);
}

int main(int count, char **words)
{
    if (count == 3) {
        signal(SIGSEGV, recover);
        signal(SIGFPE, recover);
    }
    signal(SIGTRAP, go_on);
    for (volatile int left = 3; left; left--)
        if (!sigsetjmp(recovery, true))
            run_case(count, words);
    return 0;
}
