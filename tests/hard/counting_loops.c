/* `jrcxz` and `loop` reach only 127 bytes, and leave the flags alone. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* The carry from the first addition is read only after both kinds of branch. */
__attribute__((noinline)) static uint64_t add_rounds(uint64_t rounds, uint64_t start)
{
    __asm__("add %[sum], %[sum]\n"
            "jrcxz 2f\n"
            "1: lea 3(%[sum]), %[sum]\n"
            "jmp 3f\n"
            "3: loop 1b\n"
            "2: adc $0, %[sum]"
            : [sum] "+r"(start), "+c"(rounds)
            :
            : "cc");
    return start;
}

int main(int count, char **words)
{
    uint64_t first = count > 1 && strcmp(words[1], "train") == 0;
    for (uint64_t rounds = first; rounds < 4; rounds++)
        printf("%lu %lu\n", add_rounds(rounds, 1), add_rounds(rounds, UINT64_MAX));
    return 0;
}
