/* Built with -fcf-protection: `endbr64` at entries and labels, `notrack` on a switch, and calls through the IBT PLT. */
#include <stdio.h>
#include <string.h>

static volatile int state = 5;

__attribute__((noinline)) static int switches(int number)
{
    switch (number) {
    case 0:
        return state + 11;
    case 1:
        return state * 3;
    case 2:
        return state ^ 77;
    case 3:
        return puts("three");
    case 4:
        return state << 2;
    default:
        return -1;
    }
}

__attribute__((noinline)) static int jumps_to_label(int number)
{
    static const void *volatile labels[] = {&&even, &&odd};
    goto *labels[number & 1];
even:
    return state + 1000;
odd:
    return state - 1000;
}

/* A stand-in for the shadow stack: each return must come to the instruction behind a call. */
__attribute__((noinline)) static int follows_call(int number)
{
    int offset = state - 10;
    const unsigned char *volatile behind = __builtin_return_address(0);
    return behind[offset] == 0xe8 ? number : -1;
}

static int (*volatile const functions[])(int) = {switches, jumps_to_label};

int main(int count, char **words)
{
    int limit = count > 1 && strcmp(words[1], "train") == 0 ? 2 : 8;
    for (int number = 0; number < limit; number++) {
        printf("%d\n", functions[0](number));
        printf("%d\n", functions[1](number));
        if (follows_call(number) != number)
            return 1;
    }
    return 0;
}
