/* Follows one thread into and out of the functions of C++'s library that make a container grow. What the library
 * allocates there belongs to the call that led into it. Code of the program that the library calls back, such as an
 * element's constructor, keeps its own sites. */
#pragma once

#include "recording/memory/records.h"
#include "report/simulate/data_owners.h"

struct container_call {
    uint64_t frame;
    struct data_owner *site;
    bool is_tail_call; /* it may end unseen, so it gets only one block */
};

/* The calls that are under way, the outermost first. */
typedef VECTOR(struct container_call) container_call_vector;

/* Takes the group of records of any allocator event, after the block that it may end has got its owner. */
void container_calls_take(container_call_vector *calls, struct data_owners *owners, const struct trace_record *group);

/* Returns the owner of a block that this site has just allocated. */
struct data_owner *container_calls_claim(container_call_vector *calls, struct data_owners *owners,
                                         struct data_owner *site);
