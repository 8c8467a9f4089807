/* The state that a stream's control words set, and with which its events are decoded. Freestanding. */
#pragma once

#include "base/numbers.h"
#include "recording/calls/calls_format.h"

enum {
    TICK_FRACTION_BITS = 30,
    MAX_TICK_LENGTH = 1000, /* nanoseconds */
};

/* Times count from the process's start. */
struct stream_bases {
    uint64_t start_ticks; /* the time-stamp counter at that start */
    uint64_t ticks;       /* the base of times */
    uint64_t nanoseconds; /* the same base on the clock */
    uint64_t tick_length; /* in nanoseconds, with TICK_FRACTION_BITS behind the point */
    uint64_t frame_base;  /* in words */
    uint64_t paused;
    uint64_t cpu_time;
};

/* The length of a tick is computed over the whole time since the process's start, so it gets more exact as the stream
 * goes on. The runtime has no floating point. */
static inline uint64_t length_of_tick(uint64_t nanoseconds, uint64_t ticks)
{
    for (; nanoseconds >> (64 - TICK_FRACTION_BITS); ticks /= 2)
        nanoseconds /= 2;
    return ticks && nanoseconds / ticks < MAX_TICK_LENGTH ? (nanoseconds << TICK_FRACTION_BITS) / ticks : 0;
}

/* Applies a control word, if it is one that sets a base. Returns whether it is. */
static inline bool bases_take(struct stream_bases *bases, uint64_t word)
{
    uint64_t value = control_value_of(word);
    switch (control_type_of(word)) {
    case CONTROL_TICKS:
        bases->ticks = value >> (CONTROL_VALUE_BITS - 1) ? 0 : value; /* another CPU's counter may lag a little */
        return true;
    case CONTROL_NANOSECONDS:
        bases->nanoseconds = value;
        bases->tick_length = length_of_tick(value, bases->ticks);
        return true;
    case CONTROL_FRAME_BASE:
        bases->frame_base = value;
        return true;
    case CONTROL_PAUSED:
        bases->paused = value;
        return true;
    case CONTROL_CPU_TIME:
        bases->cpu_time = value;
        return true;
    default:
        return false;
    }
}

static inline uint64_t ticks_since_base(const struct stream_bases *bases, uint64_t event)
{
    return (event - bases->start_ticks - bases->ticks) % (1 << EVENT_TIME_BITS);
}

static inline uint64_t time_of_event(const struct stream_bases *bases, uint64_t event)
{
    return bases->nanoseconds + (ticks_since_base(bases, event) * bases->tick_length >> TICK_FRACTION_BITS);
}

/* The address of the event's return address. */
static inline uint64_t place_of_event(const struct stream_bases *bases, uint64_t event)
{
    return (bases->frame_base + (uint16_t)((event >> EVENT_TIME_BITS) - bases->frame_base)) * sizeof(uint64_t);
}

/* The base of stack frames to choose for a frame, both in words. Most of its range lies below, as stacks grow down. */
static inline uint64_t frame_base_for(uint64_t frame)
{
    uint64_t top = frame + (1 << (EVENT_FRAME_BITS - 2));
    return top > 1 << EVENT_FRAME_BITS ? top - (1 << EVENT_FRAME_BITS) : 0;
}
