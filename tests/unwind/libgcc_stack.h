/* libgcc's unwinder, as the judge of libgraft's. */
#pragma once

#include "../programs/subject.h"

#include <graft/unwind.h>
#include <unwind.h>

enum {
    MAX_FRAMES = 1024
};

struct stack {
    void *frames[MAX_FRAMES];
    bool is_exact[MAX_FRAMES];
    struct graft_unwind_result result;
};

static inline _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *argument)
{
    struct stack *stack = argument;
    int is_exact = 0;
    void *address = (void *)_Unwind_GetIPInfo(context, &is_exact);
    if (!address)
        stack->result.end = GRAFT_UNWIND_COMPLETE;
    if (!address || stack->result.count == MAX_FRAMES)
        return _URC_END_OF_STACK;
    stack->frames[stack->result.count] = address;
    stack->is_exact[stack->result.count++] = is_exact;
    return _URC_NO_REASON;
}

static inline void print_stack(const char *title, const struct stack *stack)
{
    fprintf(stderr, "%s (end %d):", title, stack->result.end);
    for (size_t i = 0; i < stack->result.count; i++)
        fprintf(stderr, " %p%s", stack->frames[i], stack->is_exact[i] ? "!" : "");
    fputc('\n', stderr);
}

/* Where code has no unwind information, libgcc stops and libgraft may go on. */
static inline void expect_same(const struct stack *ours, size_t our_first, const struct stack *theirs, size_t first)
{
    size_t count = theirs->result.count - first;
    size_t our_count = ours->result.count - our_first;
    bool is_whole = theirs->result.end == GRAFT_UNWIND_COMPLETE;
    bool ends_alike = our_count == count && (!is_whole || ours->result.end == GRAFT_UNWIND_COMPLETE);
    bool goes_further = !is_whole && our_count > count && ours->result.used_frame_pointers;
    if (count && (ends_alike || goes_further) &&
        memcmp(ours->frames + our_first, theirs->frames + first, count * sizeof(void *)) == 0 &&
        memcmp(ours->is_exact + our_first, theirs->is_exact + first, count) == 0)
        return;
    print_stack("libgraft", ours);
    print_stack("libgcc", theirs);
    _Exit(EXIT_FAILURE);
}

/* Compares the stack from here; and, given a handler's context, the stack from there too. */
SEPARATE static struct graft_unwind_result compare_stacks(const ucontext_t *context)
{
    struct stack theirs;
    struct stack ours;
    theirs.result = (struct graft_unwind_result){.end = GRAFT_UNWIND_NO_RULE};
    _Unwind_Backtrace(add_frame, &theirs);
    ours.result = graft_unwind_detailed(NULL, ours.frames, ours.is_exact, MAX_FRAMES);
    expect_same(&ours, 1, &theirs, 1);
    if (context) {
        size_t interrupted = 0;
        while (interrupted < theirs.result.count && !theirs.is_exact[interrupted])
            interrupted++;
        ours.result = graft_unwind_detailed(context, ours.frames, ours.is_exact, MAX_FRAMES);
        expect_same(&ours, 0, &theirs, interrupted);
    }
    return ours.result;
}
