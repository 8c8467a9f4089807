/* Finds each function's tail calls, and follows chains of them backwards from those that leave a stack frame open. */
#include "rewrite/probes/call_survey.h"

#include "base/memory.h"
#include "base/threads/parallel.h"

enum trait {
    IS_TRACED = 1 << 0,
    LEAVES_OPEN = 1 << 1,     /* a call of it may return with a traced stack frame still open */
    JUMPS_BY_POINTER = 1 << 2 /* it may end by a tail call through a pointer */
};

/* A direct tail call, between two of the program's functions. */
struct tail_call {
    uint64_t callee;
    uint32_t caller;
};

struct surveyor {
    struct call_survey *survey;
    index_vector *callees; /* for each function: those that it reaches by a direct tail call */
    bool *is_traced;       /* a copy of that trait, which no thread changes */
};

static uint32_t number_of(const struct program *program, const struct function *function)
{
    return (uint32_t)(function - program->functions.items);
}

static bool has_trait(const struct call_survey *survey, const struct function *function, enum trait trait)
{
    return function && (survey->traits[number_of(survey->program, function)] & trait);
}

void call_survey_init(const struct program *program, struct call_survey *survey)
{
    *survey = (struct call_survey){program, allocate(program->functions.count, sizeof *survey->traits)};
}

void call_survey_trace(struct call_survey *survey, const struct function *function)
{
    survey->traits[number_of(survey->program, function)] |= IS_TRACED;
}

void call_survey_deinit(struct call_survey *survey)
{
    vector_for_each (import, &survey->imports)
        vector_deinit(&import->stubs);
    vector_deinit(&survey->imports);
    free(survey->traits);
}

bool call_survey_is_traced(const struct call_survey *survey, uint64_t address)
{
    const struct function *function = program_function_at(survey->program, address);
    return has_trait(survey, function, IS_TRACED) && function->address == address;
}

const struct traced_import *call_survey_import(const struct call_survey *survey, const struct relocation *got_slot)
{
    const struct traced_import *import = got_slot ? vector_floor(&survey->imports, got_slot->address) : NULL;
    return import && import->function.address == got_slot->address ? import : NULL;
}

/* Notes a direct tail call to `target`, and returns the traits that it gives to its function. */
static uint8_t note_jump(const struct surveyor *surveyor, uint32_t number, uint64_t target)
{
    const struct function *callee = program_function_at(surveyor->survey->program, target);
    uint32_t callee_number = callee ? number_of(surveyor->survey->program, callee) : NO_INDEX;
    if (callee_number == number)
        return 0;
    if (callee)
        vector_push(&surveyor->callees[number], callee_number);
    bool reaches_entry_probe = callee && callee->address == target && surveyor->is_traced[callee_number];
    return surveyor->is_traced[number] && !reaches_entry_probe ? LEAVES_OPEN : 0;
}

static uint8_t note_jump_to_import(const struct surveyor *surveyor, uint32_t number, const struct relocation *got_slot)
{
    if (got_slot->target)
        return note_jump(surveyor, number, got_slot->target);
    return surveyor->is_traced[number] || call_survey_import(surveyor->survey, got_slot) ? LEAVES_OPEN : 0;
}

/* Most indirect jumps are those of a `switch`, which only the function's graph can tell from tail calls. */
static uint8_t note_indirect_jumps(const struct surveyor *surveyor, uint32_t number)
{
    const struct program *program = surveyor->survey->program;
    const struct function *function = &program->functions.items[number];
    if (function->stay_reason)
        return JUMPS_BY_POINTER;
    uint8_t traits = 0;
    struct graph graph;
    graph_lift(program, function, WORLD_OPEN, &graph);
    vector_for_each (block, &graph.blocks) {
        if (block->flow != X86_INDIRECT_JUMP)
            continue;
        if (block->table == NO_INDEX)
            traits |= JUMPS_BY_POINTER | (surveyor->is_traced[number] ? LEAVES_OPEN : 0);
        for (uint32_t i = 0; i < block->edge_count; i++)
            traits |= note_jump(surveyor, number, block_edges(&graph, block)[i].target);
    }
    graph_deinit(&graph);
    return traits;
}

static void find_tail_calls(void *context, size_t index, size_t worker)
{
    (void)worker;
    const struct surveyor *surveyor = context;
    const struct program *program = surveyor->survey->program;
    uint32_t number = (uint32_t)index;
    uint8_t traits = 0;
    bool has_indirect_jump = false;
    struct instruction_walk walk;
    instruction_walk_init(program, &program->functions.items[number], &walk);
    for (struct x86_outline jump; next_instruction(&walk, &jump);) {
        bool is_direct = jump.flow == X86_JUMP || jump.flow == X86_BRANCH;
        if ((is_direct ? fragment_holds(walk.fragment, jump.target) : jump.flow != X86_INDIRECT_JUMP) ||
            program_stack_frame_at(program, jump.address) == STACK_FRAME_PRESENT)
            continue;
        const struct relocation *got_slot = program_import_of_branch(program, &jump);
        if (got_slot)
            traits |= note_jump_to_import(surveyor, number, got_slot);
        else if (is_direct)
            traits |= note_jump(surveyor, number, jump.target);
        else
            has_indirect_jump = true;
    }
    surveyor->survey->traits[number] |= traits | (has_indirect_jump ? note_indirect_jumps(surveyor, number) : 0);
}

typedef VECTOR(struct tail_call) tail_call_vector;

/* Passes LEAVES_OPEN on from each function that has it to all whose tail calls lead there. */
static void spread_to_callers(struct call_survey *survey, const tail_call_vector *tail_calls)
{
    index_vector pending = {0};
    for (uint32_t i = 0; i < survey->program->functions.count; i++)
        if (survey->traits[i] & LEAVES_OPEN)
            vector_push(&pending, i);
    while (pending.count) {
        uint32_t callee = pending.items[--pending.count];
        for (size_t i = vector_lower_bound(tail_calls, callee);
             i < tail_calls->count && tail_calls->items[i].callee == callee; i++) {
            uint32_t caller = tail_calls->items[i].caller;
            if (!(survey->traits[caller] & LEAVES_OPEN))
                vector_push(&pending, caller);
            survey->traits[caller] |= LEAVES_OPEN;
        }
    }
    vector_deinit(&pending);
}

static bool pointers_leave_open(const struct call_survey *survey)
{
    vector_for_each (function, &survey->program->functions)
        if (has_trait(survey, function, LEAVES_OPEN) &&
            (program_marks(survey->program, function->address) & (MARK_POINTER | MARK_LABEL)))
            return true;
    return survey->imports.count;
}

void call_survey_complete(struct call_survey *survey)
{
    size_t count = survey->program->functions.count;
    struct surveyor surveyor = {survey, allocate(count, sizeof *surveyor.callees), allocate(count, sizeof(bool))};
    tail_call_vector tail_calls = {0};
    for (size_t i = 0; i < count; i++)
        surveyor.is_traced[i] = survey->traits[i] & IS_TRACED;
    parallel_for(count, find_tail_calls, &surveyor);
    for (uint32_t i = 0; i < count; i++) {
        vector_for_each (callee, &surveyor.callees[i])
            vector_push(&tail_calls, (struct tail_call){*callee, i});
        vector_deinit(&surveyor.callees[i]);
    }
    vector_sort_by_key(&tail_calls);
    spread_to_callers(survey, &tail_calls);
    survey->pointers_leave_open = pointers_leave_open(survey);
    for (size_t i = 0; survey->pointers_leave_open && i < count; i++)
        survey->traits[i] |= survey->traits[i] & JUMPS_BY_POINTER ? LEAVES_OPEN : 0;
    spread_to_callers(survey, &tail_calls);
    vector_deinit(&tail_calls);
    free(surveyor.callees);
    free(surveyor.is_traced);
    survey->is_complete = true;
}

/* Whether the call may leave a stack frame of this file's open, or one of its traced imports. */
static bool leaves_own_frame_open(const struct call_survey *survey, const struct x86_outline *call)
{
    const struct relocation *got_slot = program_import_of_branch(survey->program, call);
    if (!got_slot && !x86_is_direct(call))
        return survey->pointers_leave_open;
    return call_survey_import(survey, got_slot) ||
           has_trait(survey, program_function_at(survey->program, got_slot ? got_slot->target : call->target),
                     LEAVES_OPEN);
}

/* A call through a pointer or the PLT may reach another traced file, of which nothing is known. */
bool call_may_leave_open(const struct call_survey *survey, uint64_t address)
{
    struct x86_outline call;
    return x86_decode_outline(program_code_at(survey->program, address), address, &call) &&
           (!x86_is_direct(&call) || program_import_of_branch(survey->program, &call) ||
            leaves_own_frame_open(survey, &call));
}

bool call_survey_needs_copy(const struct call_survey *survey, const struct function *function)
{
    if (!survey->is_complete)
        return false;
    struct instruction_walk walk;
    instruction_walk_init(survey->program, function, &walk);
    for (struct x86_outline outline; next_instruction(&walk, &outline);) {
        if (x86_is_call(outline.flow) && leaves_own_frame_open(survey, &outline))
            return true;
        if (outline.flow == X86_INDIRECT_JUMP &&
            call_survey_import(survey, program_import_of_branch(survey->program, &outline)))
            return true;
    }
    return false;
}
