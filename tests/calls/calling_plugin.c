/* A library for reloading_host.c. NAME and FRAME_SIZE make builds differ in their symbols and their unwind rules. */
#include "../programs/subject.h"

#ifndef NAME
#define NAME in_plugin
#endif
#ifndef FRAME_SIZE
#define FRAME_SIZE 200
#endif

SEPARATE static void NAME(void (*callback)(void))
{
    volatile char room[FRAME_SIZE];
    room[0] = 0;
    callback();
    room[1] = room[0];
}

void enter_plugin(void (*callback)(void))
{
    NAME(callback);
    BARRIER();
}
