// A program whose time goes into one loop, and whose other functions have large blocks that only run with an argument.
#include <cstdio>
#include <execinfo.h>

#define SEPARATE extern "C" __attribute__((noipa))
// Makes a block too large to keep, and lets a test find it.
#define BULK() __asm__ volatile(".rept 400; mov $0xc01d, %%r10d; .endr" : : : "r10")

static volatile long sink;
static void *return_addresses[2];

SEPARATE void take_time()
{
    for (int i = 0; i < 3000000; i++)
        sink = i;
}

SEPARATE void note_caller(int round)
{
    void *frames[2];
    backtrace(frames, 2);
    return_addresses[round] = frames[1];
}

// The cold block runs in the first round. The call that follows tells whether the loop then goes on in the copy.
SEPARATE void rejoins_loop(bool is_rare, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        if (is_rare && sink++ % 2 == 0)
            BULK();
        note_caller(round);
    }
}

SEPARATE long has_cold_cases(int which, long x)
{
    switch (which) {
    case 0:
        return x + sink;
    case 1:
        BULK();
        return x * sink;
    case 2:
        return x - sink;
    case 3:
        return x ^ sink;
    case 4:
        return x / (sink | 1);
    case 5:
        return x | sink;
    default:
        return 0;
    }
}

SEPARATE void may_throw(bool is_rare)
{
    if (is_rare)
        throw 42;
}

// The call is in the copy, and its landing pad is not.
SEPARATE int catches(bool is_rare)
{
    try {
        may_throw(is_rare);
    } catch (int value) {
        BULK();
        return value;
    }
    return 0;
}

// The cold block starts at the fifth byte, where the patch at the entry ends.
extern "C" int exits_early(int is_rare);
__asm__(".text; .p2align 4; .type exits_early, @function; exits_early: .cfi_startproc\n"
        "test %edi, %edi; jz 1f; inc %edi; jmp 2f; 1: mov %edi, %eax; ret\n"
        "2: .rept 400; mov $0xc01d, %r10d; .endr; jmp 1b; .cfi_endproc; .size exits_early, . - exits_early");

int main(int count, char **)
{
    bool is_rare = count > 1;
    int (*volatile pointer)(int) = exits_early;
    take_time();
    sink = 0;
    rejoins_loop(is_rare, 2);
    for (int which = 0; which < (is_rare ? 7 : 1); which++)
        printf("%ld\n", has_cold_cases(which, 1000));
    printf("%d %d\n", catches(is_rare), pointer(is_rare));
    fprintf(stderr, "%p %p\n", return_addresses[0], return_addresses[1]);
}
