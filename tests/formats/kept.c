/* The program of the kept recordings. With an argument it does little; with two it also spins, to be sampled. */
#include "../programs/subject.h"

#include <sys/syscall.h>

enum {
    LONG_RUN = 8400, /* calls enough to flush a buffer */
    SHORT_RUN = 100,
    CELLS = 64,
    PAGE = 4096,
};

__asm__(".globl _start\n"
        ".type _start, @function\n"
        "_start: .cfi_startproc\n"
        ".cfi_undefined rip\n"
        "mov (%rsp), %rdi\n"
        "call run\n"
        "hlt\n"
        ".cfi_endproc\n"
        ".size _start, . - _start");

static volatile char pages[CELLS][PAGE];

SEPARATE static void touch(int round)
{
    for (int i = 0; i < 8; i++)
        pages[(round + i) % CELLS][0]++;
}

SEPARATE static void rare(int round)
{
    pages[0][round % PAGE] = 1;
}

SEPARATE static void spin(int rounds)
{
    for (int i = 0; i < rounds; i++)
        pages[0][0]++;
}

static void (*volatile rare_pointer)(int round) = rare;

SEPARATE __attribute__((used)) static void run(long word_count)
{
    for (int round = 0; round < (word_count == 1 ? LONG_RUN : SHORT_RUN); round++) {
        touch(round);
        if (round % 1000 == 0)
            rare_pointer(round);
    }
    if (word_count == 3)
        spin(100000000);
    __asm__ volatile("syscall" : : "a"(SYS_exit_group), "D"(0) : "memory");
}
