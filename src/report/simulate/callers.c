/* Keeps each thread's stack of frames, by the rules in callers.h. */
#include "report/simulate/callers.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

enum {
    NO_FUNCTION = 0,
    MAX_CHAINS = 1 << 18,     /* beyond that, a new chain keeps only its two innermost functions */
    MAX_FRAMES_IN_SLOT = 16,  /* tail calls may go on for ever, as in an interpreter */
    MAX_STUB_INSTRUCTIONS = 3 /* endbr64, mov, jmp */
};

/* All the code of a module that is in no function counts as one function. */
static const char unknown_name[] = "[unknown]";

struct caller_frame {
    uint64_t slot;     /* if that is not known, the slot of the frame before it, or the highest address */
    uint32_t function; /* NO_FUNCTION until the callee is seen, which untraced code never is */
    uint32_t chain;
    uint32_t call_step;
    bool lacks_slot;
};

struct caller_stack {
    VECTOR(struct caller_frame) frames; /* the first stands for the unknown outside, and is never removed */
    uint32_t last_step;                 /* of the last fetch */
    uint8_t flow;                       /* of that fetch, until its call or return has been applied */
    bool has_returned;
    bool follows_gap;
    bool follows_signal;
    uint64_t instructions; /* since control came into the function */
};

struct caller_tracker *caller_tracker_create(const struct memory_recording *recording)
{
    struct caller_tracker *tracker = allocate(1, sizeof *tracker);
    tracker->recording = recording;
    vector_push(&tracker->functions, (struct step_place){0});
    vector_push(&tracker->chains, (struct chain){0});
    return tracker;
}

void caller_tracker_destroy(struct caller_tracker *tracker)
{
    if (!tracker)
        return;
    vector_for_each (stack, &tracker->stacks)
        vector_deinit(&stack->frames);
    vector_deinit(&tracker->stacks);
    vector_deinit(&tracker->functions);
    vector_deinit(&tracker->step_functions);
    vector_deinit(&tracker->chains);
    vector_deinit(&tracker->misses);
    map_deinit(&tracker->function_numbers);
    map_deinit(&tracker->callees);
    map_deinit(&tracker->miss_numbers);
    free(tracker);
}

static uint32_t look_up_step(struct caller_tracker *tracker, uint32_t step)
{
    struct step_place place = place_of_step(tracker->recording, step);
    if (!traced_code_function_at(place.code, place.address)) {
        place.function = 0;
        place.name = unknown_name;
    }
    uint64_t *number = map_at(&tracker->function_numbers, code_key(place.code, place.function));
    if (!*number) {
        *number = tracker->functions.count;
        vector_push(&tracker->functions, place);
    }
    return tracker->step_functions.items[step] = (uint32_t)*number * 2 + (place.address == place.function);
}

/* Finds the place in the chain where its innermost function has called this one before; zero if there is none. */
static uint32_t find_recursion(const struct chain *chains, uint32_t caller, uint32_t function)
{
    for (uint32_t outer = caller; outer; outer = chains[outer].caller)
        if (chains[outer].function == function &&
            (outer == caller || chains[chains[outer].caller].function == chains[caller].function))
            return outer;
    return 0;
}

static uint32_t chain_of_call(struct caller_tracker *tracker, uint32_t caller, uint32_t function)
{
    const uint64_t key = (uint64_t)caller << 32 | function;
    uint64_t chain;
    if (map_find(&tracker->callees, key, &chain))
        return (uint32_t)chain;
    chain = find_recursion(tracker->chains.items, caller, function);
    if (!chain && tracker->chains.count >= MAX_CHAINS && tracker->chains.items[caller].caller)
        return chain_of_call(tracker, chain_of_call(tracker, 0, tracker->chains.items[caller].function), function);
    if (!chain) {
        chain = tracker->chains.count;
        vector_push(&tracker->chains, (struct chain){caller, function});
    }
    *map_at(&tracker->callees, key) = chain;
    return (uint32_t)chain;
}

/* Gives the innermost frame its function. A function that calls itself keeps the call step that first led to it. */
static void name_frame(struct caller_tracker *tracker, struct caller_stack *stack, uint32_t function)
{
    struct caller_frame *frame = vector_last(&stack->frames);
    const struct caller_frame *outer = frame - 1;
    frame->function = function;
    frame->chain = chain_of_call(tracker, outer->chain, function);
    if (frame->chain == outer->chain)
        frame->call_step = outer->call_step;
}

static void end_frames_up_to(struct caller_stack *stack, uint64_t slot)
{
    while (stack->frames.count > 1 && vector_last(&stack->frames)->slot <= slot)
        stack->frames.count--;
}

static void apply_call(struct caller_stack *stack, uint64_t slot)
{
    end_frames_up_to(stack, slot);
    struct caller_frame frame = {slot, NO_FUNCTION, vector_last(&stack->frames)->chain, stack->last_step};
    vector_push(&stack->frames, frame);
}

/* The index of the outermost frame that has the innermost one's slot. */
static size_t first_in_slot(const struct caller_stack *stack)
{
    size_t first = stack->frames.count - 1;
    while (first > 1 && stack->frames.items[first - 1].slot == stack->frames.items[first].slot)
        first--;
    return max_u64(first, 1);
}

/* Ends the innermost frame that lacks a slot, if only tail calls have followed it. Returns whether there was one. */
static bool end_frame_without_slot(struct caller_stack *stack)
{
    for (size_t i = stack->frames.count, first = first_in_slot(stack); i-- > first;) {
        if (stack->frames.items[i].lacks_slot) {
            stack->frames.count = i;
            return true;
        }
    }
    return false;
}

/* Ends the innermost function, which has returned from below its frame's slot. So what looked like a jump to it went to
 * untraced code, such as the lazy binder, which called it and is still running. */
static void end_callee_of_untraced(struct caller_stack *stack)
{
    struct caller_frame *frame = vector_last(&stack->frames);
    if (stack->frames.count == 1)
        return;
    frame->function = NO_FUNCTION;
    frame->chain = frame[-1].chain;
}

static void apply_return(struct caller_stack *stack, uint64_t slot)
{
    end_frames_up_to(stack, slot - 1);
    if (vector_last(&stack->frames)->slot == slot)
        end_frames_up_to(stack, slot);
    else if (!end_frame_without_slot(stack))
        end_callee_of_untraced(stack);
    stack->has_returned = true;
}

/* Ends the frames inside the function's innermost one, from index `first` on. Returns false if it has none there. */
static bool go_back_to(struct caller_stack *stack, uint32_t function, size_t first)
{
    for (size_t i = stack->frames.count; i-- > first;) {
        if (stack->frames.items[i].function == function) {
            stack->frames.count = i + 1;
            return true;
        }
    }
    return false;
}

/* Whether control is leaving a stub of the PLT, which would only clutter the chain. */
static bool leaves_stub(const struct caller_tracker *tracker, const struct caller_stack *stack)
{
    const char *name = tracker->functions.items[vector_last(&stack->frames)->function].name;
    return name && stack->flow == FETCH_INDIRECT_JUMP && stack->instructions <= MAX_STUB_INSTRUCTIONS &&
           (!*name || name == unknown_name || strstr(name, PLT_SUFFIX));
}

/* Opens a frame for a function that no traced call has led to. A handler may run on another stack, so its frame gets
 * the highest slot, which keeps its calls from ending the interrupted frames. */
static void open_frame(struct caller_tracker *tracker, struct caller_stack *stack, uint32_t function, bool is_tail_call)
{
    const struct caller_frame *outer = vector_last(&stack->frames);
    struct caller_frame frame = {outer->slot, .call_step = NO_INDEX, .lacks_slot = !is_tail_call};
    if (stack->follows_signal)
        frame.slot = UINT64_MAX;
    else if (is_tail_call)
        frame.call_step = stack->last_step;
    else if (outer->function == NO_FUNCTION)
        frame.call_step = outer->call_step;
    bool is_full = !stack->follows_signal && stack->frames.count - first_in_slot(stack) >= MAX_FRAMES_IN_SLOT;
    if (!is_full && !(is_tail_call && leaves_stub(tracker, stack)))
        vector_push(&stack->frames, frame);
    name_frame(tracker, stack, function);
}

/* Follows control into another function than the innermost frame's. */
static void arrive(struct caller_tracker *tracker, struct caller_stack *stack, uint32_t function, bool is_entry)
{
    if (stack->flow == FETCH_SYSTEM_CALL && !stack->follows_signal)
        end_frame_without_slot(stack); /* that was sigreturn */
    bool is_direct = !stack->follows_gap && !stack->follows_signal && !stack->has_returned && stack->frames.count > 1;
    bool may_unwind =
        !is_entry && (!is_direct || stack->flow == FETCH_INDIRECT_JUMP || stack->flow == FETCH_SYSTEM_CALL);
    if (is_direct && vector_last(&stack->frames)->function == NO_FUNCTION)
        name_frame(tracker, stack, function);
    else if (stack->follows_signal || !go_back_to(stack, function, may_unwind ? 1 : first_in_slot(stack)))
        open_frame(tracker, stack, function, is_direct);
    stack->instructions = 0;
}

static void take_fetch(struct caller_tracker *tracker, struct caller_stack *stack, const struct trace_record *fetch)
{
    uint32_t known = tracker->step_functions.items[fetch->step];
    if (!known)
        known = look_up_step(tracker, fetch->step);
    if (known / 2 != vector_last(&stack->frames)->function || stack->follows_signal)
        arrive(tracker, stack, known / 2, known % 2);
    stack->last_step = fetch->step;
    stack->flow = fetch->flow;
    stack->has_returned = stack->follows_gap = stack->follows_signal = false;
    stack->instructions++;
}

static void count_miss(struct caller_tracker *tracker, const struct caller_frame *frame, const struct miss *miss)
{
    uint64_t *number = map_at(&tracker->miss_numbers, (uint64_t)frame->chain << 32 | frame->call_step);
    if (!*number) {
        vector_push(&tracker->misses, (struct chain_misses){frame->chain, frame->call_step});
        *number = tracker->misses.count;
    }
    miss_counts_add(&tracker->misses.items[*number - 1].counts, miss);
}

/* Applies what a record does to the stack once it has been counted. */
static void finish_record(struct caller_stack *stack, const struct trace_record *record)
{
    if (record->type == ACCESS_STORE && (stack->flow == FETCH_CALL || stack->flow == FETCH_INDIRECT_CALL))
        apply_call(stack, record->address);
    else if (record->type == ACCESS_LOAD && stack->flow == FETCH_RETURN)
        apply_return(stack, record->address);
    stack->follows_gap |= record->type == RECORD_GAP;
    stack->follows_signal |= record->type == RECORD_SIGNAL;
}

static struct caller_stack *stack_of(struct caller_tracker *tracker, const struct memory_thread *thread)
{
    while (tracker->stacks.count <= thread->number)
        vector_push(&tracker->stacks, (struct caller_stack){0});
    struct caller_stack *stack = &tracker->stacks.items[thread->number];
    if (!stack->frames.count)
        vector_push(&stack->frames, (struct caller_frame){UINT64_MAX, .call_step = NO_INDEX});
    return stack;
}

static void take_batch(void *context, const struct simulated_batch *batch)
{
    struct caller_tracker *tracker = context;
    struct caller_stack *stack = stack_of(tracker, batch->trace->thread);
    const struct miss *miss = batch->misses;
    while (tracker->step_functions.count < tracker->recording->step_count)
        vector_push(&tracker->step_functions, 0);
    for (size_t i = 0; i < batch->trace->count; i++) {
        const struct trace_record *record = &batch->trace->records[i];
        if (record->type == ACCESS_FETCH)
            take_fetch(tracker, stack, record);
        if (miss < batch->misses + batch->miss_count && miss->record == i)
            count_miss(tracker, vector_last(&stack->frames), miss++);
        if (record->type != ACCESS_FETCH)
            finish_record(stack, record);
    }
}

struct machine_observer caller_tracker_observer(struct caller_tracker *tracker)
{
    return (struct machine_observer){tracker, take_batch, .needs_each_fetch = true, .reads_recording = true};
}
