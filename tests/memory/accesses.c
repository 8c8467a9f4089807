/* Many shapes of access, with no C library and a stack of its own, so that every address is the same in each run. */
#include <asm/prctl.h>
#include <stdint.h>
#include <sys/syscall.h>

struct node {
    struct node *next;
    uint16_t small;
    long double wide;
};

typedef uint32_t quad __attribute__((vector_size(16)));

_Alignas(16) uint8_t stack[1 << 16];
static struct node nodes[300];
static quad quads[64];
static uint64_t words[512];
static uint64_t thread_block[8];

__asm__(".text\n.globl _start\n.type _start, @function\n_start:\n.cfi_startproc\n.cfi_undefined rip\n"
        "mov $stack + 65536, %rsp\ncall run\nmov $60, %eax\nxor %edi, %edi\nsyscall\nhlt\n"
        ".cfi_endproc\n.size _start, . - _start\n");

__attribute__((noinline)) static uint64_t choose(uint64_t value)
{
    switch (value % 7) {
    case 0:
        return words[value % 512]++;
    case 1:
        return nodes[value % 300].small *= 3;
    case 2:
        return (uint64_t)(nodes[value % 300].wide += 1.5L);
    case 3:
        return (quads[value % 64] += quads[value / 3 % 64])[1];
    case 4:
        return ((volatile uint8_t *)words)[value % 4096];
    case 5:
        return words[value % 511] = words[value % 511 + 1] + value;
    default:
        return 1;
    }
}

__attribute__((noinline)) static uint64_t descend(uint64_t depth)
{
    volatile uint64_t frame[depth % 5 + 1];
    frame[depth % 5] = depth;
    return depth ? descend(depth - 1) + frame[depth % 5] : 0;
}

static void use_strings(void)
{
    void *to = words;
    const void *from = words + 100;
    uint64_t count = 37;
    __asm__ volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(0) : "memory");
    count = 9;
    __asm__ volatile("std\nrep stosw\ncld" : "+D"(to), "+c"(count) : "a"(7) : "memory");
    __asm__ volatile("movsl\nmovsb" : "+D"(to), "+S"(from) : : "memory");
}

static void use_segment_and_stack(void)
{
    uint64_t result = SYS_arch_prctl;
    __asm__ volatile("syscall" : "+a"(result) : "D"(ARCH_SET_FS), "S"(thread_block) : "rcx", "r11", "memory");
    __asm__ volatile("incq %%fs:8\nmov %%fs:16(,%0,8), %0" : "+r"(result) : : "memory");
    __asm__ volatile("pushq (%0)\npushq 8(%%rsp)\npopq (%%rsp)\npopq 16(%0)\npushf\npopf" : : "r"(words) : "memory");
    words[3] = result;
}

void run(void)
{
    uint64_t (*volatile const functions[])(uint64_t) = {choose, descend};
    uint64_t sum = 0;
    for (uint32_t i = 0; i < 300; i++)
        nodes[i].next = &nodes[(i * 7 + 11) % 300];
    const struct node *node = nodes;
    for (uint64_t i = 0; i < 5000; i++, node = node->next)
        sum += functions[i % 100 == 0](i % 100 ? i + node->small : 20);
    use_strings();
    use_segment_and_stack();
    words[0] = sum;
}
