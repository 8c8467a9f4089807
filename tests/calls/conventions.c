/* Calls functions whose arguments travel in each way that the System V ABI has, and some that compilers change. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

enum colour {
    RED = -1,
    GREEN = 7
};

struct pair {
    long first, second;
};

struct mixed {
    double real;
    char tag[3];
};

struct floats {
    float x, y, z;
};

struct large {
    long words[5];
};

struct __attribute__((packed)) packed {
    char tag;
    int number;
};

typedef float vector __attribute__((vector_size(16)));

volatile long sink;

KEPT long integers(int a, long b, unsigned c, short d, int8_t e, uint64_t f, int g, long h)
{
    return sink = a + b + c + d + e + (f > 0) + g + h;
}

KEPT double reals(double a, double b, double c, double d, double e, double f, double g, float h, double i, int j,
                  float k)
{
    sink = j;
    return a + b + c + d + e + f + g + h + i + k;
}

KEPT bool small(bool flag, char letter, enum colour colour, const char *text, void *nothing)
{
    sink = flag + letter + colour + *text + !nothing;
    return sink != 0;
}

KEPT float structures(struct pair pair, int a, struct mixed mixed, struct floats floats, double b, struct large large,
                      struct packed packed, long c, struct pair spilled, int d, int e)
{
    sink = pair.first + a + mixed.tag[0] + large.words[4] + packed.number + c + spilled.second + d + e;
    return floats.z + (float)b;
}

KEPT struct large hidden_result(int a, const char *b)
{
    sink = a;
    return (struct large){{a, (unsigned char)*b}};
}

KEPT struct pair paired_result(int a)
{
    sink = a;
    return (struct pair){a, a};
}

KEPT long double extended(int a, long double b, double c, int d)
{
    sink = a + d;
    return b + c;
}

KEPT int after_vector(vector numbers, double a)
{
    sink = (long)(numbers[1] + a);
    return (int)sink;
}

KEPT int variadic(const char *text, ...)
{
    sink = (unsigned char)*text;
    return (int)sink;
}

KEPT __attribute__((ms_abi)) long windows(long a, long b, long c, long d)
{
    return sink = a + b * c + d;
}

/* Compilers drop the first argument and the result, and pass the fields in the place of the pointer. */
static __attribute__((noinline)) long reshaped(long unused, const struct pair *pair, long kept)
{
    (void)unused;
    sink = pair->first * pair->second + kept;
    return 4242;
}

KEPT long outer(long a)
{
    return integers(0, a, 0, 0, 0, 0, 0, 0) + 1;
}

KEPT int leaf(int a)
{
    return (int)(sink = a);
}

KEPT int jumper(int a)
{
    return leaf(a + 1);
}

int main(int count, char **words)
{
    struct pair pair = {count, count + 1};
    long total = integers(-1, -2, 4000000000, -4, -5, UINT64_MAX, 7, 1L << 60);
    total += (long)reals(1, 2, 3, 4, 5, 6, 0.5, 0.25F, 9.5, 10, 1.5F);
    total += small(true, 'x', RED, "text", NULL);
    total += (long)structures(pair, 1, (struct mixed){1}, (struct floats){1, 2, 3}, 2.5, (struct large){{1}},
                              (struct packed){1, 2}, 3, pair, 4, 5);
    total += hidden_result(11, "twelve").words[1] + paired_result(13).second + (long)extended(1, 2, 3, 4);
    total += after_vector((vector){1, 2, 3, 4}, 6) + variadic("a", 1, 2.0) + windows(21, 22, 23, 24);
    reshaped(count + 76, &pair, count + 30);
    reshaped(count + 77, &pair, count + 40);
    printf("%ld %ld %d\n", total, outer(100), jumper(50));
    return !words;
}
