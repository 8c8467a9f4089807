/* With another FRAME_SIZE, its code has the same addresses but other unwind rules. */
#ifndef FRAME_SIZE
#define FRAME_SIZE 200
#endif
#ifndef RELAY
#define RELAY relay
#endif

static void RELAY(void (*function)(void))
{
    volatile char room[FRAME_SIZE];
    room[0] = 0;
    function();
    room[1] = room[0];
}

void (*const entry)(void (*)(void)) = RELAY;
