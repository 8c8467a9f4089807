/* Two releases of one program. With -DLATER, functions are added and moved, a structure grows, and hot code changes. */
#include <stdio.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, noclone))

struct machine {
#ifdef LATER
    long limit;
#endif
    long value;
    long steps;
};

#ifdef LATER
KEEP static long added_hot(long value)
{
    return value % 1000003;
}

KEEP static void added_cold(const struct machine *machine)
{
    printf("over the limit after %ld steps\n", machine->steps);
}
#endif

/* The twins have the same code. Only their callers tell them apart. */
#define TWIN(name)                                                                                                     \
    __attribute__((noipa)) static long name(long value)                                                                \
    {                                                                                                                  \
        return value % 7 ? value * 3 + 1 : value / 7;                                                                  \
    }

#ifdef LATER
TWIN(hot_twin)
TWIN(cold_twin)
#else
TWIN(cold_twin)
TWIN(hot_twin)
#endif

KEEP static long usual_callback(long value)
{
    return value ^ (value >> 3);
}

KEEP static long unused_callback(long value)
{
    return value + (value << 5) - 11;
}

static long (*volatile callbacks[])(long) = {usual_callback, unused_callback};

KEEP static void step(struct machine *machine, long input)
{
    switch (input % 8) {
    case 0:
        machine->value = hot_twin(machine->value);
        break;
    case 1:
        machine->value = callbacks[input < 0](machine->value);
        break;
    case 2:
        machine->value += input;
        break;
    case 3:
        machine->value /= 3;
        break;
    case 4:
        machine->value ^= machine->steps;
        break;
    default:
        machine->value &= 0xffffff;
    }
#ifdef LATER
    machine->value = added_hot(machine->value);
#endif
    machine->steps++;
}

KEEP static long interpret(const unsigned char *code, long rounds)
{
    static void *const labels[] = {&&add, &&twice, &&never, &&again};
    const unsigned char *next = code;
    long value = 1;
    goto *labels[*next++];
add:
    value += rounds * 5 + 123456;
    goto *labels[*next++];
twice:
    value = (value * 2 + 654321) & 0xffff;
    goto *labels[*next++];
never:
    value = cold_twin(value);
    goto *labels[*next++];
again:
    if (!--rounds)
        return value;
    next = code;
    goto *labels[*next++];
}

int main(int count, char **words)
{
    struct machine machine = {.value = 1};
    long rounds = strtol(words[1], NULL, 10);
    unsigned char code[] = {0, 1, count > 2 ? 2 : 0, 3};
    for (long i = 0; i < rounds; i++)
        step(&machine, count > 2 ? i - 9 : i);
#ifdef LATER
    if (count > 2 && machine.value > machine.limit)
        added_cold(&machine);
#endif
    printf("%ld %ld\n", machine.value, interpret(code, rounds));
    return 0;
}
