/* Each function named traced_* ends by a tail call into untraced code, which calls traced_inside. After each of them,
 * untraced code calls traced_after from further down the stack, so only a probe at the return tells the two apart.
 * clang -Os makes each kind of tail call out of this. */
#include "../programs/subject.h"

#include <unistd.h>

static volatile int sink;
static int pair[2];

SEPARATE int traced_inside(const void *left, const void *right)
{
    sink = left == right;
    return 0;
}

SEPARATE void traced_after(void)
{
    sink = 1;
}

SEPARATE void plain(int value)
{
    sink = traced_inside(&value, NULL) + value;
}

SEPARATE void relay(int value)
{
    plain(value + 1);
}

SEPARATE void afterwards(void)
{
    traced_after();
    sink = 2;
}

static void (*volatile untraced_pointer)(int) = plain;

SEPARATE void traced_direct(int value)
{
    plain(value * 3);
}

SEPARATE void traced_conditional(int value)
{
    if (value & 1)
        plain(value);
}

SEPARATE void traced_pointer(int value)
{
    untraced_pointer(value);
}

SEPARATE void traced_chain(int value)
{
    relay(value * 5);
}

SEPARATE void traced_switch(int value)
{
    switch (value) {
    case 0:
        sink = 7;
        break;
    case 1:
        plain(value);
        break;
    case 2:
        sink += 9;
        break;
    case 3:
        relay(value);
        break;
    case 4:
        sink ^= 11;
        break;
    default:
        sink = -1;
    }
}

SEPARATE void traced_import(void)
{
    qsort(pair, 2, sizeof *pair, traced_inside);
}

SEPARATE void traced_reached(int value)
{
    plain(value * 7);
}

SEPARATE void leads_to_traced(int value)
{
    traced_reached(value + 2);
}

SEPARATE void traced_called_back(int value)
{
    plain(value * 9);
}

static void (*volatile traced_target)(int) = traced_called_back;

SEPARATE void traced_sleeper(void)
{
    usleep(20000);
}

/* The C library calls this, at changing depths, and has no probe that could see it return. */
SEPARATE int traced_comparison(const void *left, const void *right)
{
    return strcmp(left, right);
}

int main(int count, char **words)
{
    (void)words;
    void (*volatile const later)(void) = afterwards;
    char letters[][2] = {"h", "c", "f", "a", "g", "b", "e", "d"};
    traced_direct(count);
    later();
    traced_conditional(count);
    later();
    traced_pointer(count);
    later();
    traced_chain(count);
    later();
    traced_switch(count);
    later();
    traced_import();
    later();
    leads_to_traced(count);
    later();
    traced_target(count);
    later();
    traced_sleeper();
    qsort(letters, 8, sizeof *letters, traced_comparison);
    return 0;
}
