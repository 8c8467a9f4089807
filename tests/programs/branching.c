/* Branches, a switch and indirect calls with lopsided odds, laid out the wrong way round. Usage: subject ROUNDS */
#include "subject.h"

#include <stdint.h>

#define RARELY(condition) __builtin_expect(condition, 0)

uint64_t (*other_twin(void))(uint64_t);

#ifdef SECOND_FILE
static uint64_t twin(uint64_t value)
{
    return value & 64 ? value * 11 : value / 7;
}

uint64_t (*other_twin(void))(uint64_t)
{
    return twin;
}
#else
static volatile uint64_t sink;

SEPARATE static uint64_t twin(uint64_t value)
{
    if (value & 32)
        sink = value;
    return value + 3;
}

SEPARATE uint64_t on_usual(uint64_t value)
{
    for (uint64_t i = 0; i < 3; i++)
        sink = value = value * 5 + i;
    return value;
}

SEPARATE uint64_t on_error(uint64_t value)
{
    return (uint64_t)printf("%lu\n", value);
}

SEPARATE uint64_t classify(uint64_t value)
{
    if (RARELY(value % 16 != 0))
        sink = value = on_usual(value) / (value | 1);
    if (RARELY(value != 77777777))
        sink = value = value / 3 + sink;
    else
        sink = on_error(value);
    return value + sink;
}

SEPARATE uint64_t dispatch(uint64_t value, uint64_t (*volatile *handlers)(uint64_t))
{
    switch (value % 7) {
    case 0:
        return value * 3 + sink;
    case 1:
        return twin(value) + 1;
    case 2:
        return value ^ sink;
    case 3:
        return value / 9;
    case 4:
        return value - sink;
    default:
        return handlers[value % 32 == 0](value) + 1;
    }
}

int main(int count, char **words)
{
    uint64_t (*volatile handlers[])(uint64_t) = {other_twin(), twin};
    uint64_t sum = 0;
    for (uint64_t i = 0, rounds = count > 1 ? strtoull(words[1], NULL, 10) : 0; i < rounds; i++)
        sum += classify(i) + dispatch(i, handlers);
    printf("%lu\n", sum);
    return 0;
}
#endif
