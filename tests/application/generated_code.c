/* Spends its time in code that it makes at run time, as a JIT compiler does. */
#include <string.h>
#include <sys/mman.h>

int main(void)
{
    /* 1: dec %rdi; jnz 1b; ret */
    static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
    void *code = mmap(NULL, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, loop, sizeof loop);
    ((void (*)(long))code)(200000000);
    return 0;
}
