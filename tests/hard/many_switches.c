/* Switches of the shapes that compilers turn into jump tables: each width and sign, masked, nested, and in loops. */
#include <stdint.h>
#include <stdio.h>

static volatile uint64_t state = 1;

#define CASE(value)                                                                                                    \
    case value:                                                                                                        \
        state = state * (2 * (value) + 3) + __LINE__;                                                                  \
        break
#define FOUR_CASES(first)                                                                                              \
    CASE(first);                                                                                                       \
    case (first) + 1:                                                                                                  \
        state ^= state >> ((first)&15 | 1);                                                                            \
        break;                                                                                                         \
    case (first) + 2:                                                                                                  \
        state -= (first) + 9;                                                                                          \
        break;                                                                                                         \
    case (first) + 3:                                                                                                  \
        printf("%d %lx\n", (first), state);                                                                            \
        break
#define EIGHT_CASES(first)                                                                                             \
    FOUR_CASES(first);                                                                                                 \
    FOUR_CASES((first) + 4)

#define SWITCHES(name, type, first)                                                                                    \
    __attribute__((noinline)) static void name##_in_register(type number)                                              \
    {                                                                                                                  \
        switch (number) {                                                                                              \
            EIGHT_CASES(first);                                                                                        \
        }                                                                                                              \
    }                                                                                                                  \
    __attribute__((noinline)) static void name(uint64_t number)                                                        \
    {                                                                                                                  \
        static type numbers[4];                                                                                        \
        numbers[number % 4] = (type)number;                                                                            \
        for (uint64_t i = 0; i <= number % 4; i++) {                                                                   \
            switch (numbers[i]) {                                                                                      \
                EIGHT_CASES(first);                                                                                    \
                CASE((first) + 20);                                                                                    \
            }                                                                                                          \
        }                                                                                                              \
        name##_in_register((type)number);                                                                              \
    }

SWITCHES(of_bytes, uint8_t, 0)
SWITCHES(of_characters, int8_t, 97)
SWITCHES(of_shorts, uint16_t, 3)
SWITCHES(of_negatives, int32_t, -4)
SWITCHES(of_integers, uint32_t, 0)
SWITCHES(of_longs, int64_t, 100)

__attribute__((noinline)) static void masked(uint64_t number)
{
    switch (number & 7) {
        EIGHT_CASES(0);
    }
}

__attribute__((noinline)) static void without_default(uint64_t number)
{
    switch (number) {
        EIGHT_CASES(0);
        CASE(10);
    default:
        __builtin_unreachable();
    }
}

__attribute__((noinline)) static void nested(uint64_t number)
{
    while (number--) {
        switch (number % 11) {
            EIGHT_CASES(0);
        case 8:
            switch (number / 11) {
                EIGHT_CASES(2);
            }
        }
    }
}

int main(void)
{
    void (*volatile const functions[])(uint64_t) = {of_bytes,    of_characters, of_shorts, of_negatives,
                                                    of_integers, of_longs,      masked,    nested};
    for (int64_t number = -8; number < 128; number++) {
        for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
            functions[i](functions[i] == nested ? number & 127 : number);
        without_default(state % 8);
    }
    return 0;
}
