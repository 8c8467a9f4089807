/* Interpreters: through a table of labels, through one whose address is on the stack, through differences of labels,
 * and through labels on the heap. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum operation {
    ADD,
    MULTIPLY,
    MIX,
    ROTATE,
    REPEAT,
    STOP,
    CODE_SIZE = 8,
    ROUNDS = 2000,
};

/* NEXT goes on to the operation at `position`. */
#define OPERATIONS(NEXT)                                                                                               \
    add:                                                                                                               \
    value += 0x1234567;                                                                                                \
    NEXT;                                                                                                              \
    multiply:                                                                                                          \
    value *= 0x7654321;                                                                                                \
    NEXT;                                                                                                              \
    mix:                                                                                                               \
    value ^= value >> 7;                                                                                               \
    NEXT;                                                                                                              \
    rotate:                                                                                                            \
    value = value << 9 | value >> 55;                                                                                  \
    NEXT;                                                                                                              \
    repeat:                                                                                                            \
    position = --rounds ? 0 : position;                                                                                \
    NEXT;                                                                                                              \
    stop:                                                                                                              \
    return value

__attribute__((noinline)) static uint64_t by_table(const uint32_t *code, uint64_t value)
{
    static const void *const labels[] = {&&add, &&multiply, &&mix, &&rotate, &&repeat, &&stop};
    size_t position = 0;
    size_t rounds = ROUNDS;
    goto *labels[code[position++]];
    OPERATIONS(goto * labels[code[position++]]);
}

/* ROTATE switches to another table, which a copy must notice. */
__attribute__((noinline)) static uint64_t by_stack(const uint32_t *code, uint64_t value)
{
    static const void *const labels[] = {&&add, &&multiply, &&mix, &&switch_tables, &&repeat, &&stop};
    static const void *const swapped[] = {&&multiply, &&add, &&mix, &&rotate, &&repeat, &&stop};
    const void *const *volatile table = labels;
    size_t position = 0;
    size_t rounds = ROUNDS;
    goto *table[code[position++]];
switch_tables:
    table = swapped;
    OPERATIONS(goto * table[code[position++]]);
}

__attribute__((noinline)) static uint64_t by_differences(const uint32_t *code, uint64_t value)
{
    // NOLINTBEGIN(bugprone-narrowing-conversions): a function is far smaller than 2 GiB
    static const int differences[] = {
        0, &&multiply - &&add, &&mix - &&add, &&rotate - &&add, &&repeat - &&add, &&stop - &&add};
    // NOLINTEND(bugprone-narrowing-conversions)
    size_t position = 0;
    size_t rounds = ROUNDS;
    goto *(&&add + differences[code[position++]]);
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): it does not see that STOP ends the code
    OPERATIONS(goto * (&&add + differences[code[position++]]));
}

/* A label must have the same value in data, in code and on the heap. */
__attribute__((noinline)) static uint64_t by_heap(const uint32_t *code, const void *volatile *threaded, uint64_t value)
{
    static const void *const labels[] = {&&add, &&multiply, &&mix, &&rotate, &&repeat, &&stop};
    for (size_t i = 0; i < CODE_SIZE; i++) {
        threaded[i] = labels[code[i]];
        if ((threaded[i] == &&multiply) != (code[i] == MULTIPLY))
            return 0;
    }
    size_t position = 0;
    size_t rounds = ROUNDS;
    goto *threaded[position++];
    OPERATIONS(goto * threaded[position++]);
}

int main(int count, char **words)
{
    uint32_t code[CODE_SIZE] = {ADD, MULTIPLY, MIX, ADD, MIX, MULTIPLY, REPEAT, STOP};
    if (count < 2 || strcmp(words[1], "train") != 0)
        code[3] = ROTATE;
    const void **threaded = calloc(CODE_SIZE, sizeof *threaded);
    if (!threaded)
        return 1;
    uint64_t values[] = {by_table(code, count), by_differences(code, count), by_heap(code, threaded, count)};
    free((void *)threaded);
    printf("%lx %lx %lx %lx\n", values[0], values[1], values[2], by_stack(code, count));
    return values[0] != values[1] || values[0] != values[2];
}
