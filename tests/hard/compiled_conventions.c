/* State that compiled code keeps where the ABI's simple reading would call it dead. */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

__attribute__((noinline)) static uint64_t small_leaf(uint64_t value)
{
    return value & 1 ? value * 3 : value >> 1;
}

/* With -fipa-ra, GCC keeps these in scratch registers across the calls. */
__attribute__((noinline)) static uint64_t keeps_scratch(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e)
{
    uint64_t first = small_leaf(a);
    uint64_t second = small_leaf(first + b);
    return first * a + second * b + c * d + (e ^ first);
}

/* al says how many vector registers hold arguments. */
__attribute__((noinline)) static double sums_varargs(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    double sum = 0;
    while (count--)
        sum += va_arg(arguments, double);
    va_end(arguments);
    return sum;
}

#ifdef __clang__
/* clang has no nested functions, but passes the same chain in r10 on request. */
__attribute__((noinline)) static uint64_t inner(uint64_t value)
{
    uint64_t chain;
    __asm__ volatile("mov %%r10, %0" : "=r"(chain));
    return *(uint64_t *)chain += value;
}

__attribute__((noinline)) static uint64_t passes_chain(uint64_t value)
{
    uint64_t (*volatile callee)(uint64_t) = inner;
    uint64_t total = value;
    return __builtin_call_with_static_chain(callee(value >> 3), &total);
}
#else
__attribute__((noinline)) static uint64_t passes_chain(uint64_t value)
{
    uint64_t total = value;
    __attribute__((noipa)) uint64_t inner(uint64_t added)
    {
        return total += added;
    }
    return inner(value >> 3) + total;
}
#endif

/* Its only call is a tail call, so its array may lie in the red zone. */
__attribute__((noinline)) static uint64_t uses_red_zone(uint64_t value)
{
    volatile uint64_t slots[14];
    for (size_t i = 0; i < 14; i++)
        slots[i] = value = value & 4 ? value * 5 + i : value >> 1;
    uint64_t sum = 0;
    for (size_t i = 0; i < 14; i++)
        sum = sum * 3 + slots[i];
    return small_leaf(sum);
}

__attribute__((noinline)) static uint64_t reads_overflow(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? small_leaf(a) : (uint64_t)sum;
}

int main(int count, char **words)
{
    uint64_t rounds = count > 1 && strcmp(words[1], "train") == 0 ? 2 : 20000;
    uint64_t hash = (uint64_t)count;
    double sum = 0;
    long double wide_sum = 0;
    volatile int *error = &errno;
    for (uint64_t i = 0; i < rounds; i++) {
        *error = (int)i;
        hash += keeps_scratch(hash, i, hash >> 3, i * i, ~hash);
        hash += passes_chain(hash) + uses_red_zone(hash) + reads_overflow((int64_t)hash, (int64_t)(hash * 7));
        sum += sums_varargs(1 + (int)(i % 3), (double)i, 0.25, (double)(hash % 9));
        wide_sum += (long double)hash / 3;
        if (*error != (int)i)
            return 1;
    }
    printf("%lx %a %La\n", hash, sum, wide_sum);
    return 0;
}
