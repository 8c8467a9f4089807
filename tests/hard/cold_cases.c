/* GCC moves the cases that call a cold function into a `.cold` part, so that one table leads into both parts. */
#include <stdio.h>
#include <string.h>

static volatile int complaints;

__attribute__((cold, noinline)) static int complain(int number)
{
    return complaints += number;
}

#define CASES(number)                                                                                                  \
    case 0:                                                                                                            \
        return (number) + 11;                                                                                          \
    case 1:                                                                                                            \
        return complaints * 3;                                                                                         \
    case 2:                                                                                                            \
        return complaints ^ 77;                                                                                        \
    case 4:                                                                                                            \
        return complaints - 5;                                                                                         \
    case 6:                                                                                                            \
        return complaints << 2

__attribute__((noinline)) static int with_frame(int number)
{
    volatile int kept[40] = {complaints};
    switch (number) {
        CASES(number);
    case 3:
        return complain(number) + kept[0];
    case 5:
        return complain(kept[1] + 2) * 7;
    default:
        return kept[0];
    }
}

/* Nothing in its unwind rules tells the cold part from a function. */
__attribute__((noinline)) static int without_frame(int number)
{
    switch (number) {
        CASES(number);
    case 3:
        return complain(13);
    case 5:
        return complain(complaints + 1);
    default:
        return -1;
    }
}

/* With no bounds check. clang aims the impossible entries just past the function. */
__attribute__((noinline)) static int without_default(int number)
{
    switch (number) {
        CASES(number);
    case 3:
        return complain(17) + 1;
    case 7:
        return complaints / 7;
    default:
        __builtin_unreachable();
    }
}

int main(int count, char **words)
{
    volatile int limit = count > 1 && strcmp(words[1], "train") == 0 ? 3 : 8;
    for (int number = 0; number < limit; number++) {
        printf("%d\n", with_frame(number));
        printf("%d\n", without_frame(number));
        printf("%d\n", without_default(number == 5 ? 3 : number));
    }
    return 0;
}
