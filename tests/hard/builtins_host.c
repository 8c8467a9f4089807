/* Uses builtins.S as a virtual machine does: checks the block's sum, runs it in place, then in a copy. */
#include "../programs/subject.h"

#include <stdint.h>
#include <sys/mman.h>

extern const uint8_t builtins_start[], builtins_end[];
extern const uint32_t builtin_offsets[3];

typedef long runtime_call(long block);
typedef long builtin(long value, runtime_call *runtime);

SEPARATE static long offset_of_caller(long block)
{
    return (long)__builtin_return_address(0) - block;
}

SEPARATE static void run_builtins(const uint8_t *block)
{
    for (int i = 0; i < 3; i++)
        printf("%ld\n", ((builtin *)(block + builtin_offsets[i]))(i < 2 ? 21 : (long)block, offset_of_caller));
}

int main(int count, char **words)
{
    size_t size = (uintptr_t)builtins_end - (uintptr_t)builtins_start;
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 31 + builtins_start[i];
    printf("sum %u\n", sum);
    run_builtins(builtins_start);
    if (has_argument(count, words, "train"))
        return 0;
    uint8_t *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(copy != MAP_FAILED, "mmap");
    memcpy(copy, builtins_start, size);
    require(mprotect(copy, size, PROT_READ | PROT_EXEC) == 0, "mprotect");
    run_builtins(copy);
    return 0;
}
