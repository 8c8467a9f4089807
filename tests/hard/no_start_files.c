/* No start files, no C library and no TLS: the entry point is the program's own, and it ends by a system call. */
#include "../programs/subject.h"

#include <sys/syscall.h>

__asm__(".globl _start\n"
        ".type _start, @function\n"
        "_start: mov 16(%rsp), %rdi\n"
        "call run\n"
        "hlt\n"
        ".size _start, . - _start");

static void system_call(long number, long first, const void *second, long third)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
}

SEPARATE static void put_line(char letter)
{
    const char line[] = {letter, '\n'};
    system_call(SYS_write, 1, line, sizeof line);
}

SEPARATE __attribute__((used)) static void run(const char *argument)
{
    for (; *argument; argument++)
        put_line(*argument);
    system_call(SYS_exit_group, 0, NULL, 0);
}
