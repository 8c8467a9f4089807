/* The library that importer.c calls. */
#include <execinfo.h>

long many(long a, long b, long c, long d, long e, long f, long g, long h, double scale)
{
    return (long)((double)(a + 10 * (b + 10 * (c + 10 * (d + 10 * (e + 10 * (f + 10 * (g + 10 * h))))))) * scale);
}

int stack_depth(void)
{
    void *frames[64];
    return backtrace(frames, 64);
}

int by_tail_call(int value)
{
    return value + 100;
}

int by_pointer(int value)
{
    return value + 200;
}

int from_pinned(int value)
{
    return value + 300;
}
