#include "subject.h"

SEPARATE unsigned library_step(unsigned value)
{
    for (unsigned i = 0; i < value % 4; i++)
        value = value * 33 + i;
    return value;
}
