/* Calls each function that a program in assembly lists, through a pointer, so that it meets the patch if there is one.
 * A run passes each number from 0 to 7; training passes only the first three.
 *
 * It has its own start-up code and output: rewriting a static libc again for each case would take most of the time. */
#include <elf.h>
#include <stddef.h>
#include <sys/syscall.h>

#define HIDDEN __attribute__((visibility("hidden")))

HIDDEN extern uint64_t (*const volatile listed_cases[])(uint64_t number);
HIDDEN extern char __ehdr_start[];

static void system_call(long number, long first, const char *second, size_t third)
{
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
}

static void print(uint64_t value, char separator)
{
    char text[17];
    size_t start = sizeof text;
    text[--start] = separator;
    do
        text[--start] = "0123456789abcdef"[value % 16];
    while (value /= 16);
    system_call(SYS_write, 1, text + start, sizeof text - start);
}

int main(int count, char **words)
{
    uint64_t limit = count > 1 && words[1][0] == 't' ? 3 : 8;
    for (size_t i = 0; listed_cases[i]; i++) {
        print(i, ':');
        for (uint64_t number = 0; number < limit; number++)
            print(listed_cases[i](number), number + 1 < limit ? ' ' : '\n');
    }
    return 0;
}

/* No loader does this for a static PIE. */
static void relocate(void)
{
    const Elf64_Phdr *segment = (const Elf64_Phdr *)(__ehdr_start + ((const Elf64_Ehdr *)__ehdr_start)->e_phoff);
    while (segment->p_type != PT_DYNAMIC)
        segment++;
    uint64_t start = 0;
    uint64_t size = 0;
    for (const Elf64_Dyn *entry = (const Elf64_Dyn *)(__ehdr_start + segment->p_vaddr); entry->d_tag; entry++) {
        start = entry->d_tag == DT_RELA ? entry->d_un.d_ptr : start;
        size = entry->d_tag == DT_RELASZ ? entry->d_un.d_val : size;
    }
    const Elf64_Rela *relocations = (const Elf64_Rela *)(__ehdr_start + start);
    for (size_t i = 0; i < size / sizeof *relocations; i++)
        *(char **)(__ehdr_start + relocations[i].r_offset) = __ehdr_start + relocations[i].r_addend;
}

__attribute__((used)) static void start(long *stack)
{
    if ((uintptr_t)listed_cases[0] < (uintptr_t)__ehdr_start)
        relocate();
    system_call(SYS_exit_group, main((int)stack[0], (char **)stack + 1), NULL, 0);
}

__asm__(".pushsection .text\n"
        ".globl _start\n"
        ".hidden _start\n"
        "_start: mov %rsp, %rdi\n"
        "call start\n"
        "hlt\n"
        ".popsection");
