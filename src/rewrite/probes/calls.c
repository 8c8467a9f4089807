/* Finds where a function is entered, left and resumed, and puts a probe at each such place. */
#include "rewrite/probes/calls.h"

#include "recording/calls/calls_format.h"
#include "rewrite/probes/module.h"
#include "runtime/abi/config.h"

#include <string.h>

enum {
    PROLOGUE_LENGTH = 24, /* how many instructions saves_return_address looks at */
    DWARF_FRAME_POINTER = 6,
};

struct tracer {
    const struct call_survey *survey;
    const struct program *program;
    const struct graph *graph;
    struct plan_function *function;
};

static struct item probe(enum event_kind kind, uint64_t origin, uint32_t flags)
{
    return (struct item){.kind = ITEM_TRACE, .origin = origin, .event = {.kind = (uint8_t)kind, .flags = flags}};
}

static uint32_t add_probe_block(const struct tracer *tracer, struct item item, struct target next, uint32_t rank)
{
    uint32_t block = plan_add_block(tracer->function, (struct plan_edge){.target = next}, item.origin, rank);
    plan_append(tracer->function, block, item);
    return block;
}

/* Whether the function has no stack frame at `address`, so that a jump out of it is a tail call. Without unwind
 * information, this assumes so. */
static bool may_be_frameless(const struct tracer *tracer, uint64_t address)
{
    return program_stack_frame_at(tracer->program, address) != STACK_FRAME_PRESENT;
}

/* The probe for a tail call at `jump`. `target` is zero if it is not known. A traced callee takes over the place on the
 * stack, so the function just exits; otherwise its stack frame stays open. */
static struct item tail_call_probe(const struct tracer *tracer, uint64_t jump, uint64_t target)
{
    const struct relocation *got_slot =
        target ? program_import_of_stub(tracer->program, target) : program_import_of_branch_at(tracer->program, jump);
    if (call_survey_is_traced(tracer->survey, got_slot ? got_slot->target : target))
        return (struct item){.kind = ITEM_TRACE, .origin = jump, .event = {.kind = EVENT_EXIT, .has_no_result = true}};
    struct item item = probe(EVENT_TAIL_CALL, jump, 0);
    item.kind = ITEM_TRACE_TAIL_CALL;
    return item;
}

/* Puts a probe on the block's edge with this number, if that is a direct tail call. */
static void trace_tail_call(const struct tracer *tracer, uint32_t index, uint32_t number)
{
    const struct plan_block block = tracer->function->blocks.items[index];
    struct target target = plan_edge_at(&block, number)->target;
    if (block_of_target(target) != NO_INDEX || x86_suspends(block.flow) || !may_be_frameless(tracer, block.exit_origin))
        return;
    uint32_t exit = add_probe_block(tracer, tail_call_probe(tracer, block.exit_origin, target.bits), target,
                                    number ? RANK_LAST : block.rank);
    plan_edge_at(&tracer->function->blocks.items[index], number)->target = target_block(exit);
}

static void trace_table_exits(const struct tracer *tracer, uint32_t index)
{
    uint64_t jump = block_last_instruction(&tracer->graph->blocks.items[index]);
    vector_for_each (entry, &tracer->function->tables.items[tracer->function->blocks.items[index].table].entries)
        if (block_of_target(entry->target) == NO_INDEX && may_be_frameless(tracer, jump))
            entry->target = target_block(
                add_probe_block(tracer, tail_call_probe(tracer, jump, entry->target.bits), entry->target, RANK_LAST));
}

/* An unresolved jump may be a tail call or go to a label, so it is translated first. If it finds a landing, it stays
 * in the copy, and never reaches a probe for tail calls that is added later. */
static void keep_jumps_in_copy(const struct tracer *tracer)
{
    struct plan_function *function = tracer->function;
    for (uint32_t i = 0; i < tracer->graph->blocks.count; i++)
        if (tracer->graph->blocks.items[i].is_open)
            add_landing(function, i, tracer->graph->blocks.items[i].address);
    for (uint32_t i = 0; function->landings.count && i < tracer->graph->blocks.count; i++) {
        const struct block *block = &tracer->graph->blocks.items[i];
        if (has_unresolved_jump(tracer->graph, block))
            plan_insert(function, block_with_indirect_branch(function, i),
                        (struct item){.kind = ITEM_TRANSLATE_TARGET, .origin = block_last_instruction(block)});
    }
}

/* Puts a probe before each return and tail call. */
static void trace_exits(const struct tracer *tracer)
{
    struct plan_function *function = tracer->function;
    for (uint32_t i = 0, count = (uint32_t)function->blocks.count; i < count; i++)
        for (uint32_t edge = 0; edge < plan_edge_count(&function->blocks.items[i]); edge++)
            trace_tail_call(tracer, i, edge);
    for (uint32_t i = 0; i < tracer->graph->blocks.count; i++) {
        const struct block *block = &tracer->graph->blocks.items[i];
        uint64_t last = block_last_instruction(block);
        if (block->table != NO_INDEX)
            trace_table_exits(tracer, i);
        if (block->flow == X86_RETURN)
            plan_insert(function, i, probe(EVENT_EXIT, last, 0));
        else if (has_unresolved_jump(tracer->graph, block) && may_be_frameless(tracer, last))
            plan_insert(function, block_with_indirect_branch(function, i), tail_call_probe(tracer, last, 0));
    }
}

/* Adds a block that reports that the function resumes at `address`, and goes on to `next`. Returns that block; or
 * `next` itself, if the return address is at no fixed distance from rsp or rbp there. */
static struct target add_resume(const struct tracer *tracer, uint64_t address, uint32_t flags, struct target next,
                                uint32_t rank)
{
    struct cfi_row row;
    if (!program_row_at(tracer->program, address, &row) || row.cfa_expression.kind != CFI_UNSPECIFIED ||
        (row.cfa_register != CFI_STACK_POINTER && row.cfa_register != DWARF_FRAME_POINTER) || row.cfa_offset < 8)
        return next;
    struct item item = probe(EVENT_RESUME, address, flags);
    item.kind = ITEM_TRACE_RESUME;
    item.event.base = row.cfa_register == CFI_STACK_POINTER ? X86_RSP : X86_RBP;
    item.event.return_offset = row.cfa_offset - 8;
    return target_block(add_probe_block(tracer, item, next, rank));
}

/* Whether the function at `address` reads its return address before it has a stack frame. Like setjmp, it then means
 * to come back there by other means than a return. */
static bool saves_return_address(const struct program *program, uint64_t address)
{
    struct x86_instruction instruction;
    for (uint32_t i = 0; i < PROLOGUE_LENGTH && x86_decode(program_code_at(program, address), address, &instruction);
         i++) {
        const struct x86_outline *outline = &instruction.outline;
        if (outline->traits & X86_READS_TOP_OF_STACK)
            return true;
        if ((instruction.writes & x86_state_of(X86_RSP)) || (outline->flow != X86_NEXT && outline->flow != X86_JUMP))
            return false;
        address = outline->flow == X86_JUMP ? outline->target : x86_end(outline);
    }
    return false;
}

/* Whether the block's call may return twice, or from another stack; sets the flags for the probe behind it. Another
 * file's code cannot be looked at, so imports go by the names that compilers know to do so. */
static bool may_return_abruptly(const struct program *program, const struct block *block, uint32_t *flags)
{
    static const char *const names[] = {"vfork", "setjmp", "sigsetjmp", "getcontext", "swapcontext", "jump_fcontext"};
    const struct relocation *import = program_import_of_branch_at(program, block_last_instruction(block));
    const char *name = import ? import_name(program->image, import) : "";
    name += strspn(name, "_");
    *flags = strcmp(name, names[0]) == 0 ? PROBE_CHECKS_THREAD : 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return !import && block->flow == X86_CALL && saves_return_address(program, block->target);
}

/* Adds a block behind the call that reports the callee's exit, and goes on to `next`. A traced import always exits
 * there. For other callees, the runtime looks whether one has ended by a tail call. Returns `next` if none can. */
static struct target add_return(const struct tracer *tracer, uint32_t index, uint32_t flags, struct target next)
{
    const struct call_survey *survey = tracer->survey;
    const struct block *block = &tracer->graph->blocks.items[index];
    uint64_t call = block_last_instruction(block);
    const struct traced_import *import = call_survey_import(survey, program_import_of_branch_at(tracer->program, call));
    if (!import && (flags || !call_may_leave_open(survey, call)))
        return next;
    struct item item = probe(import ? EVENT_EXIT : EVENT_RETURN, block->address + block->size, flags);
    item.kind = import ? ITEM_TRACE_RESUME : ITEM_TRACE_RETURN;
    item.event.base = X86_RSP;
    item.event.return_offset = -(int32_t)sizeof(uint64_t);
    item.event.import = import ? survey->first_import + (uint32_t)(import - survey->imports.items) + 1 : 0;
    return target_block(add_probe_block(tracer, item, next, rank_of(index, RANK_AFTER)));
}

/* Puts the probes behind calls. */
static void trace_returns(const struct tracer *tracer)
{
    for (uint32_t i = 0; i < tracer->graph->blocks.count; i++) {
        const struct block *block = &tracer->graph->blocks.items[i];
        uint32_t flags;
        if (!x86_is_call(block->flow) || block_edges(tracer->graph, block)->block == NO_INDEX)
            continue;
        struct target next = tracer->function->blocks.items[i].next.target;
        if (may_return_abruptly(tracer->program, block, &flags))
            next = add_resume(tracer, block->address + block->size, flags, next, rank_of(i, RANK_AFTER));
        next = add_return(tracer, i, flags, next);
        tracer->function->blocks.items[i].next.target = next;
    }
}

/* Puts a resume probe at each landing pad, and in a traced function an entry probe at each entry that a call may
 * reach. */
static void trace_entries(const struct tracer *tracer, bool is_traced, bool takes_stacks)
{
    address_vector pads = function_landing_pads(tracer->program, tracer->graph->function);
    vector_for_each (entry, &tracer->function->entries) {
        const uint64_t *pad = vector_floor(&pads, entry->address);
        struct target block = target_block(entry->block);
        uint32_t rank = rank_of(entry->block, RANK_BEFORE);
        struct item enter = probe(EVENT_ENTER, entry->address, takes_stacks ? PROBE_TAKES_STACK : 0);
        if (pad && *pad == entry->address)
            entry->block = block_of_target(add_resume(tracer, entry->address, 0, block, rank));
        else if (is_traced && entry->patch_block != NO_INDEX && may_be_frameless(tracer, entry->address))
            entry->block = entry->patch_block = add_probe_block(tracer, enter, block, rank);
    }
    vector_deinit(&pads);
}

void add_call_probes(const struct call_survey *survey, const struct graph *graph, bool takes_stacks,
                     struct plan_function *function)
{
    const struct tracer tracer = {survey, survey->program, graph, function};
    bool is_traced = call_survey_is_traced(survey, graph->function->address);
    keep_jumps_in_copy(&tracer);
    if (is_traced)
        trace_exits(&tracer);
    trace_returns(&tracer);
    trace_entries(&tracer, is_traced, takes_stacks);
}

void finish_call_tracing(struct plan *plan, const struct import_list *imports)
{
    byte_buffer no_graph = {0};
    module_put_graph(&no_graph, &(struct counted_function){0});
    plan->runtime.kind = RECORDING_CALLS;
    begin_description(plan);
    vector_for_each (function, &plan->functions)
        describe_function(plan, function, &no_graph);
    module_put_imports(&plan->runtime.description, imports);
    plan->runtime.key = module_end(&plan->runtime.description);
    vector_deinit(&no_graph);
}
