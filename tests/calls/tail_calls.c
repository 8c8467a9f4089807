/* clang -Os makes each kind of tail call out of this. */
#include "../programs/subject.h"

#include <unistd.h>

static volatile int sink;

SEPARATE void first(int value)
{
    sink = value;
}

SEPARATE void second(int value)
{
    sink = -value;
}

static void (*volatile targets[])(int) = {first, second};

SEPARATE void conditional(int value)
{
    if (value & 1)
        first(value);
}

SEPARATE void indirect(int value)
{
    targets[value & 1](value);
}

SEPARATE pid_t imported(void)
{
    return getppid();
}

SEPARATE void afterwards(void)
{
    sink = 0;
}

int main(void)
{
    for (int i = 0; i < 10; i++) {
        conditional(i);
        indirect(i);
        sink = imported();
        afterwards();
    }
    return 0;
}
