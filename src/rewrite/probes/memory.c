/* Places the checks of the buffer and the calls of the runtime's slow path, and describes the module. runs.c places
 * the probes that log. */
#include "rewrite/probes/memory.h"

#include "base/memory.h"
#include "recording/memory/code.h"
#include "rewrite/probes/allocators.h"
#include "rewrite/probes/chains.h"
#include "rewrite/probes/data_description.h"
#include "rewrite/probes/gates.h"
#include "rewrite/probes/module.h"
#include "rewrite/probes/page_steps.h"
#include "rewrite/probes/regions.h"
#include "runtime/abi/config.h"
#include "symbolize/source.h"

#include <xxhash.h>

struct tracer {
    const struct program *program;
    const struct graph *graph;
    const struct plan_runtime *runtime;
    bool is_within; /* --within names this function */
    struct plan_function *function;
    uint32_t *unchecked; /* by block: the most bytes that may have been logged before it since a check */
    uint8_t *traits;     /* by block: the run_trait bits of its first run */
};

/* In `unchecked`, this forces a check at the block's start. */
#define MUST_CHECK UINT32_MAX

static struct item slow_path_call(uint64_t origin, uint32_t reason)
{
    return (struct item){.kind = ITEM_MEMORY_SLOW_PATH, .origin = origin, .slow_path.reason = reason};
}

static uint32_t add_slow_path_block(const struct tracer *tracer, struct item item, struct target next, uint32_t rank)
{
    uint32_t block = plan_add_block(tracer->function, (struct plan_edge){.target = next}, item.origin, rank);
    plan_append(tracer->function, block, item);
    return block;
}

/* Marks the blocks that must start with a check: entries, heads of loops, and those behind calls. What is logged
 * between two checks is then bounded. Also notes each block's traits. */
static void find_checks(const struct tracer *tracer)
{
    const struct graph *graph = tracer->graph;
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        if (block->is_entry || block->is_open)
            tracer->unchecked[i] = MUST_CHECK;
        if (block->is_open)
            tracer->traits[i] |= RUN_IS_JUMP_TARGET;
        if (block->is_entry)
            tracer->traits[i] |= RUN_IS_ENTRY;
        for (const struct edge *edge = block_edges(graph, block); edge < block_edges(graph, block) + block->edge_count;
             edge++) {
            if (edge->block != NO_INDEX && (edge->block <= i || x86_suspends(block->flow)))
                tracer->unchecked[edge->block] = MUST_CHECK;
            if (edge->block != NO_INDEX && x86_is_call(block->flow))
                tracer->traits[edge->block] |= RUN_FOLLOWS_CALL;
            if (edge->block != NO_INDEX && block->flow == X86_INDIRECT_JUMP)
                tracer->traits[edge->block] |= RUN_IS_JUMP_TARGET;
        }
    }
}

/* Puts a check of the buffer at the very start of the block. It must come before any logging: behind a fork, the
 * thread has no cursor until a check has noticed that.
 *
 *         testl  $BUFFER_LIMIT, %gs:cursor
 *         jne    1f
 *         push   $SLOW_PATH_WHEN_FULL
 *         call   graft_trace_event
 *     1:
 */
static void add_check(const struct tracer *tracer, const struct block *block, uint32_t copy)
{
    if (block->live & X86_FLAGS)
        plan_prepend(tracer->function, copy, (struct item){.kind = ITEM_RESTORE_FLAGS, .origin = block->address});
    plan_prepend(tracer->function, copy, (struct item){.kind = ITEM_CHECK_BUFFER, .origin = block->address});
    if (block->live & X86_FLAGS)
        plan_prepend(tracer->function, copy, (struct item){.kind = ITEM_SAVE_FLAGS, .origin = block->address});
}

static void log_blocks(const struct tracer *tracer, struct chains *chains)
{
    const struct graph *graph = tracer->graph;
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        struct logged_block runs = chains_log_block(chains, i, tracer->traits[i]);
        uint32_t logged = runs.bytes;
        uint8_t traits = tracer->traits[i] | (runs.switches_stack ? RUN_SWITCHES_STACK : 0);
        if (tracer->runtime->has_regions)
            logged += log_stack_pointer(graph, i, traits, tracer->is_within, tracer->function);
        if (tracer->unchecked[i] > MAX_UNCHECKED)
            add_check(tracer, block, i);
        else
            logged += tracer->unchecked[i];
        for (const struct edge *edge = block_edges(graph, block); edge < block_edges(graph, block) + block->edge_count;
             edge++)
            if (edge->block != NO_INDEX)
                tracer->unchecked[edge->block] = (uint32_t)max_u64(tracer->unchecked[edge->block], logged);
    }
}

static void log_runs(const struct tracer *tracer, struct memory_tracing *tracing)
{
    struct chains chains;
    block_part_vector clones = {0};
    chains_init((struct run_logger){tracer->program, tracer->graph, tracer->function, tracing}, &chains);
    log_blocks(tracer, &chains);
    chains_log_edges(&chains, &clones);
    vector_for_each (clone, &clones)
        add_check(tracer, &tracer->graph->blocks.items[clone->block], clone->copy);
    vector_deinit(&clones);
    chains_deinit(&chains);
}

/* Calls the slow path behind a system call or a call to another file, so that the runtime catches up with what
 * happened there, such as a fork. For physical pages it also calls it before, while the pages that were touched are
 * still mapped. Under `graft record` the C library is traced too, so that doing this before its system calls is
 * enough. For regions it calls it before a fork. */
static void watch_other_code(const struct tracer *tracer, uint32_t index)
{
    const struct block *block = &tracer->graph->blocks.items[index];
    uint64_t last = block_last_instruction(block);
    bool is_system_call = block->flow == X86_SYSTEM_CALL;
    bool sees_libc = tracer->runtime->memory.packer;
    bool may_leave = block->calls_import ||
                     (block->flow == X86_RETURN &&
                      (program_marks(tracer->program, tracer->graph->function->address) & (MARK_POINTER | MARK_LABEL)));
    if ((tracer->runtime->memory.has_pages && (is_system_call || (may_leave && !sees_libc))) ||
        (tracer->runtime->has_regions && (is_system_call || calls_fork(tracer->program, block))))
        plan_insert(tracer->function, index,
                    slow_path_call(last, is_system_call ? SLOW_PATH_BEFORE_SYSTEM_CALL : SLOW_PATH_BEFORE_LEAVING));
    if (!is_system_call && !block->calls_import)
        return;
    struct item after =
        slow_path_call(block_edges(tracer->graph, block)->block == NO_INDEX ? last : block->address + block->size,
                       is_system_call ? SLOW_PATH_AFTER_SYSTEM_CALL : SLOW_PATH_AFTER_IMPORT);
    uint32_t next = add_slow_path_block(tracer, after, tracer->function->blocks.items[index].next.target,
                                        rank_of(index, RANK_AFTER));
    tracer->function->blocks.items[index].next.target = target_block(next);
}

/* Adds the probes for wherever control passes between this copy and other code: landings, translated jumps, and
 * calls of the slow path. The one at an entry does the work of a gate. */
static void connect_other_code(const struct tracer *tracer)
{
    const struct graph *graph = tracer->graph;
    struct plan_function *function = tracer->function;
    for (uint32_t i = 0; i < graph->blocks.count; i++)
        if (graph->blocks.items[i].is_open)
            add_landing(function, i, graph->blocks.items[i].address);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        watch_other_code(tracer, i);
        if (has_unresolved_jump(graph, block) && function->landings.count)
            plan_insert(function, block_with_indirect_branch(function, i),
                        (struct item){
                            .kind = ITEM_TRANSLATE_TARGET, .origin = block_last_instruction(block), .site.number = 0});
    }
    vector_for_each (entry, &function->entries)
        if (entry->patch_block != NO_INDEX)
            entry->patch_block = add_slow_path_block(tracer, slow_path_call(entry->address, SLOW_PATH_AT_ENTRY),
                                                     target_block(entry->block), rank_of(entry->block, RANK_GATE));
}

void add_memory_probes(const struct plan *plan, const struct graph *graph, bool is_within,
                       const struct allocators *allocators, struct plan_function *function,
                       struct memory_tracing *tracing)
{
    const struct tracer tracer = {plan->program,
                                  graph,
                                  &plan->runtime,
                                  is_within,
                                  function,
                                  allocate(graph->blocks.count, sizeof *tracer.unchecked),
                                  allocate(graph->blocks.count, sizeof *tracer.traits)};
    add_allocator_entry_probe(graph, function, allocators, tracing);
    find_checks(&tracer);
    log_runs(&tracer, tracing);
    connect_other_code(&tracer);
    add_allocator_probes(graph, function, allocators, tracing);
    free(tracer.unchecked);
    free(tracer.traits);
}

/* Moves each function's runs and steps to the plan's runtime, and renumbers them for the whole file. */
static void gather_tables(struct plan *plan, struct memory_tracing *tracings)
{
    struct plan_runtime *runtime = &plan->runtime;
    vector_for_each (function, &plan->functions) {
        function->first_run = runtime->first_number + (uint32_t)(runtime->runs.count / sizeof(struct trace_run));
        vector_for_each (run, &tracings->runs)
            run->first_step += (uint32_t)(runtime->steps.count / sizeof(struct trace_step));
        buffer_append(&runtime->runs, tracings->runs.items, tracings->runs.count * sizeof(struct trace_run));
        buffer_append(&runtime->steps, tracings->steps.items, tracings->steps.count * sizeof(struct trace_step));
        vector_deinit(&tracings->runs);
        vector_deinit(&tracings->steps);
        tracings++;
    }
}

/* Gives each stub in a fragment of the PLT a range of its own. `names` gets the texts to free. */
static void describe_stubs(const struct program *program, const struct fragment *fragment, struct traced_code *traced,
                           text_vector *names)
{
    const uint64_t smallest_stub = 8;
    for (uint64_t address = fragment->start; address < fragment->end; address += smallest_stub) {
        struct plt_stub stub;
        if (!program_read_stub(program, address, &stub) || !stub.got_slot)
            continue;
        vector_push(names, text_format("%s" PLT_SUFFIX, program_callee_name(program, address)));
        vector_push(&traced->ranges, (struct function_range){address, stub.jump + 1, address, *vector_last(names)});
    }
}

/* Adds function names and source lines to the description, since the debug information may be gone by the time that
 * the recording is read. */
static void describe_sources(const struct program *program, struct source_map *sources, struct traced_code *traced,
                             text_vector *names)
{
    vector_for_each (fragment, &program->fragments) {
        const struct function *function = &program->functions.items[fragment->function];
        const struct symbol *symbol = function->name ? NULL : source_map_function_at(sources, function->address);
        const char *name = symbol ? symbol->name : function->name;
        vector_push(&traced->ranges,
                    (struct function_range){fragment->start, fragment->end, function->address, name ? name : ""});
        if (fragment->stay_reason == STAY_PLT_STUB)
            describe_stubs(program, fragment, traced, names);
    }
    source_line_vector lines = {0};
    dwarf_index_list_lines(source_map_index(sources), &lines);
    vector_for_each (line, &lines)
        vector_push(&traced->lines, (struct traced_line){line->address, line->file, line->line});
    vector_deinit(&lines);
}

static void describe_code(struct plan *plan)
{
    const struct program *program = plan->program;
    struct plan_runtime *runtime = &plan->runtime;
    byte_buffer code = {0};
    char *path = realpath(program->image->path, NULL);
    struct traced_code traced = {.path = path ? path : program->image->path,
                                 .id = image_build_id(program->image),
                                 .base = program->image->base,
                                 .first_number = runtime->first_number,
                                 .runs = (const void *)runtime->runs.items,
                                 .run_count = runtime->run_count,
                                 .steps = (const void *)runtime->steps.items,
                                 .step_count = (uint32_t)(runtime->steps.count / sizeof(struct trace_step))};
    vector_for_each (range, &program->code) {
        buffer_extend(&code, range->address - program->code_start - code.count);
        buffer_append(&code, range->bytes, range->size);
    }
    traced.code = buffer_span(&code, program->code_start);
    struct source_map own_sources = {0};
    text_vector stub_names = {0};
    if (!plan->sources)
        error_destroy(source_map_open(program->image->path, &own_sources));
    describe_sources(program, plan->sources ? plan->sources : &own_sources, &traced, &stub_names);
    byte_buffer data = {0};
    describe_data(program, plan->sources ? plan->sources : &own_sources, &traced, &data);
    traced.data = buffer_span(&data, 0);
    runtime->key = traced_code_write(&traced, &runtime->description);
    source_map_close(&own_sources);
    vector_deinit(&traced.lines);
    vector_deinit(&traced.ranges);
    texts_deinit(&stub_names);
    vector_deinit(&code);
    vector_deinit(&data);
    free(path);
}

struct error *finish_memory_tracing(struct plan *plan, struct memory_tracing *tracings, uint32_t *next_number)
{
    struct plan_runtime *runtime = &plan->runtime;
    struct build_id id = image_build_id(plan->program->image);
    for (size_t i = 0; i < plan->functions.count; i++)
        runtime->run_count += (uint32_t)tracings[i].runs.count;
    uint32_t room =
        ALLOCATOR_EVENT_BIT - FIRST_RUN_NUMBER - (uint32_t)min_u64(runtime->run_count, ALLOCATOR_EVENT_BIT / 2);
    uint32_t first = next_number ? *next_number : (uint32_t)(XXH3_64bits(id.bytes, id.size) % room);
    if (next_number)
        *next_number += runtime->run_count;
    runtime->kind = RECORDING_MEMORY;
    runtime->first_number = FIRST_RUN_NUMBER + first;
    gather_tables(plan, tracings);
    if (first >= room)
        return error_create("has more code, with the files before it, than a trace can number; select less");
    describe_code(plan);
    if (!runtime->memory.has_pages && !runtime->memory.skip && !runtime->memory.limit)
        runtime->runs.count = runtime->steps.count = 0;
    else
        keep_steps_for_pages(runtime);
    return NULL;
}
