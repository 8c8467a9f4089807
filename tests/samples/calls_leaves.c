/* Calls each function of leaves.S from a function of its own. */
#include "../programs/subject.h"

#include <time.h>

void frameless(long count);
void saves_registers(long count);
void leaves_by_register(long count);
void opaque(long count);
void keeps_frame_pointer(long count);
void passes_on_stack(long count);

void *decoy; /* a return address of a function that calls no leaf */

SEPARATE static void note_decoy(void)
{
    decoy = __builtin_return_address(0);
}

SEPARATE static void innocent(void)
{
    note_decoy();
    BARRIER();
}

SEPARATE static void caller(void (*leaf)(long))
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 25; clock() < end;)
        leaf(1000000);
}

int main(void)
{
    innocent();
    caller(frameless);
    caller(saves_registers);
    caller(leaves_by_register);
    caller(opaque);
    caller(keeps_frame_pointer);
    caller(passes_on_stack);
    return 0;
}
