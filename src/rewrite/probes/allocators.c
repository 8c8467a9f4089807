/* Finds the allocator's functions and their callers, and places the probes for allocator events:
 *
 *     caller:   log rsp, arguments          malloc:   log rsp, arguments
 *               call malloc                           ...
 *               log rsp, rax                          log rsp, rax
 *                                                     ret
 *
 * The probes in the caller serve when the allocator is not traced. Those in the allocator catch calls through pointers,
 * and the results of tail calls. */
#include "rewrite/probes/allocators.h"

#include "base/memory.h"
#include "rewrite/probes/allocator_names.h"
#include "rewrite/probes/gates.h"
#include "runtime/abi/config.h"

/* The registers that an event logs behind rsp, in the order that data_format.h gives. */
struct logged_registers {
    uint8_t count;
    uint8_t registers[3];
};

static const struct logged_registers arguments_of[ALLOCATOR_FUNCTIONS] = {
    [ALLOCATOR_MALLOC] = {1, {X86_RDI}},
    [ALLOCATOR_CALLOC] = {2, {X86_RDI, X86_RSI}},
    [ALLOCATOR_MEMALIGN] = {1, {X86_RSI}},
    [ALLOCATOR_POSIX_MEMALIGN] = {1, {X86_RDX}},
    [ALLOCATOR_REALLOC] = {2, {X86_RDI, X86_RSI}},
    [ALLOCATOR_REALLOCARRAY] = {3, {X86_RDI, X86_RSI, X86_RDX}},
    [ALLOCATOR_FREE] = {1, {X86_RDI}},
    [ALLOCATOR_MMAP] = {2, {X86_RSI, X86_RCX}},
    [ALLOCATOR_MUNMAP] = {2, {X86_RDI, X86_RSI}},
    [ALLOCATOR_MREMAP] = {3, {X86_RDI, X86_RDX, X86_RSI}},
};

static const struct logged_registers result = {1, {X86_RAX}};

static bool has_result(enum allocator_function function)
{
    return may_allocate(function) || function == ALLOCATOR_FORK;
}

/* The others are only noted where they are called. */
static bool has_probes_inside(enum allocator_function function)
{
    return (function && function < ALLOCATOR_STRDUP) || function == ALLOCATOR_FORK;
}

static enum allocator_function listed_at(const struct map *map, uint64_t address)
{
    uint64_t function;
    return map_find(map, address, &function) ? (enum allocator_function)function : ALLOCATOR_NONE;
}

/* The allocator function that a call or a jump goes to. */
static enum allocator_function function_called(const struct allocators *allocators, const struct x86_outline *branch)
{
    const struct relocation *import = program_import_of_branch(allocators->program, branch);
    if (import)
        return allocator_function_named(import_name(allocators->program->image, import));
    return x86_is_direct(branch) ? listed_at(&allocators->defined, branch->target) : ALLOCATOR_NONE;
}

static bool is_jump(const struct x86_outline *outline)
{
    return outline->flow == X86_JUMP || outline->flow == X86_INDIRECT_JUMP;
}

/* Notes that `function` may end in `code`, and in all that this code jumps to. */
static void add_returning(struct allocators *allocators, const struct function *code, enum allocator_function function)
{
    if (!code || listed_at(&allocators->returning, code->address))
        return;
    *map_at(&allocators->returning, code->address) = function;
    struct instruction_walk walk;
    instruction_walk_init(allocators->program, code, &walk);
    for (struct x86_outline outline; next_instruction(&walk, &outline);)
        if ((outline.flow == X86_JUMP || outline.flow == X86_BRANCH) &&
            !program_import_of_branch(allocators->program, &outline))
            add_returning(allocators, program_function_at(allocators->program, outline.target), function);
}

static void add_definitions(struct allocators *allocators, const symbol_vector *symbols)
{
    vector_for_each (symbol, symbols) {
        enum allocator_function function = symbol->type == STT_FUNC ? allocator_function_named(symbol->name) : 0;
        const struct function *code = function ? program_function_at(allocators->program, symbol->address) : NULL;
        if (!code || code->address != symbol->address)
            continue;
        *map_at(&allocators->defined, symbol->address) = function;
        if (has_probes_inside(function))
            add_returning(allocators, code, function);
    }
}

/* A jump from one function to another, by their addresses. */
struct tail_call {
    uint64_t callee;
    uint64_t caller;
};

typedef VECTOR(struct tail_call) tail_call_vector;

static void add_tail_caller(struct allocators *allocators, const tail_call_vector *calls, uint64_t caller,
                            enum allocator_function function)
{
    if (listed_at(&allocators->tail_callers, caller) || listed_at(&allocators->defined, caller))
        return;
    *map_at(&allocators->tail_callers, caller) = function;
    allocators->has_hidden_callers |= (program_marks(allocators->program, caller) & (MARK_POINTER | MARK_LABEL)) != 0;
    for (size_t i = vector_lower_bound(calls, caller); i < calls->count && calls->items[i].callee == caller; i++)
        add_tail_caller(allocators, calls, calls->items[i].caller, function);
}

/* The function of this file that a call or a jump goes to, perhaps through the PLT; or zero. */
static uint64_t local_callee(const struct program *program, const struct x86_outline *branch)
{
    const struct relocation *import = program_import_of_branch(program, branch);
    if (import)
        return import->target;
    return x86_is_direct(branch) ? branch->target : 0;
}

static void find_tail_callers(struct allocators *allocators)
{
    const struct program *program = allocators->program;
    tail_call_vector calls = {0};
    struct map first_callers = {0};
    vector_for_each (code, &program->functions) {
        struct instruction_walk walk;
        instruction_walk_init(program, code, &walk);
        for (struct x86_outline outline; next_instruction(&walk, &outline);) {
            if (!is_jump(&outline) || program_function_at(program, outline.target) == code)
                continue;
            enum allocator_function function = function_called(allocators, &outline);
            if (has_result(function) && function != ALLOCATOR_CONTAINER)
                *map_at(&first_callers, code->address) = function;
            else
                vector_push(&calls, (struct tail_call){local_callee(program, &outline), code->address});
        }
    }
    vector_sort_by_key(&calls);
    map_for_each (bucket, &first_callers)
        add_tail_caller(allocators, &calls, bucket->key_plus_one - 1, (enum allocator_function)bucket->value);
    map_deinit(&first_callers);
    vector_deinit(&calls);
}

struct allocators *allocators_create(const struct program *program, const struct source_map *sources, bool is_alone)
{
    struct allocators *allocators = allocate(1, sizeof *allocators);
    allocators->program = program;
    add_definitions(allocators, &program->symbols);
    struct source_map own_sources = {0};
    if (!sources) {
        error_destroy(source_map_open(program->image->path, &own_sources));
        sources = &own_sources;
    }
    if (sources->debug.path)
        add_definitions(allocators, &sources->symbols);
    source_map_close(&own_sources);
    if (is_alone)
        find_tail_callers(allocators);
    return allocators;
}

void allocators_destroy(struct allocators *allocators)
{
    map_deinit(&allocators->defined);
    map_deinit(&allocators->returning);
    map_deinit(&allocators->tail_callers);
    free(allocators);
}

/* The work on one function. */
struct placer {
    const struct graph *graph;
    struct plan_function *function;
    const struct allocators *allocators;
    struct memory_tracing *tracing;
};

/* Describes an event's run, and returns the probe that logs it. */
static struct item event_probe(const struct placer *placer, uint64_t origin, enum allocator_point point,
                               enum allocator_function function)
{
    const struct logged_registers *logged = point >= POINT_RETURN ? &result : &arguments_of[function];
    struct memory_tracing *tracing = placer->tracing;
    struct item item = {.kind = ITEM_LOG,
                        .origin = origin,
                        .log = {.registers = (x86_log)(1 + logged->count) << 32 | X86_RSP,
                                .run = (uint32_t)tracing->runs.count + ALLOCATOR_EVENT_BIT,
                                .scratch = X86_NO_REGISTER}};
    for (uint32_t i = 0; i < logged->count; i++)
        item.log.registers |= (x86_log)logged->registers[i] << 4 * (i + 1);
    vector_push(&tracing->runs,
                (struct trace_run){.first_step = (uint32_t)tracing->steps.count,
                                   .target = (uint32_t)(origin - placer->allocators->program->image->base),
                                   .event = allocator_event(point, function)});
    return item;
}

static struct item slow_path_call(uint64_t origin, uint32_t reason)
{
    return (struct item){.kind = ITEM_MEMORY_SLOW_PATH, .origin = origin, .slow_path.reason = reason};
}

void add_allocator_entry_probe(const struct graph *graph, struct plan_function *function,
                               const struct allocators *allocators, struct memory_tracing *tracing)
{
    const struct placer placer = {graph, function, allocators, tracing};
    uint64_t entry = graph->function->address;
    enum allocator_function defined = listed_at(&allocators->defined, entry);
    if (!has_probes_inside(defined))
        return;
    if (defined == ALLOCATOR_POSIX_MEMALIGN)
        plan_prepend(function, graph_block_at(graph, entry), slow_path_call(entry, SLOW_PATH_BEFORE_POSIX_MEMALIGN));
    plan_prepend(function, graph_block_at(graph, entry), event_probe(&placer, entry, POINT_ENTRY, defined));
}

/* Adds an empty block on the path by which the call at the end of a block returns, behind those that are there. */
static uint32_t add_block_after_call(const struct placer *placer, uint32_t index)
{
    const struct block *block = &placer->graph->blocks.items[index];
    struct plan_function *function = placer->function;
    uint32_t last = index;
    for (uint32_t next; (next = block_of_target(function->blocks.items[last].next.target)) != NO_INDEX &&
                        next >= placer->graph->blocks.count;)
        last = next;
    uint32_t added = plan_add_block(function, function->blocks.items[last].next, block->address + block->size,
                                    rank_of(index, RANK_AFTER));
    function->blocks.items[last].next.target = target_block(added);
    return added;
}

/* The check is for the child of a fork, which has no buffer yet. */
static void log_result(const struct placer *placer, uint32_t index, enum allocator_function function)
{
    const struct block *block = &placer->graph->blocks.items[index];
    uint64_t origin = block->address + block->size;
    uint32_t added = add_block_after_call(placer, index);
    insert_keeping_flags(placer->function, added, (struct item){.kind = ITEM_CHECK_BUFFER, .origin = origin},
                         graph_live_at(placer->graph, origin));
    if (function == ALLOCATOR_POSIX_MEMALIGN)
        plan_append(placer->function, added, slow_path_call(origin, SLOW_PATH_AFTER_POSIX_MEMALIGN));
    plan_append(placer->function, added, event_probe(placer, origin, POINT_AFTER_CALL, ALLOCATOR_NONE));
}

static void log_arguments(const struct placer *placer, uint32_t index, const struct x86_outline *branch,
                          enum allocator_function function)
{
    if (function == ALLOCATOR_POSIX_MEMALIGN)
        plan_insert(placer->function, index, slow_path_call(branch->address, SLOW_PATH_BEFORE_POSIX_MEMALIGN));
    plan_insert(placer->function, index,
                event_probe(placer, branch->address, is_jump(branch) ? POINT_TAIL_CALL : POINT_CALL, function));
}

static const char *callee_name(const struct program *program, const struct x86_outline *call)
{
    const struct relocation *import = program_import_of_branch(program, call);
    if (import)
        return import_name(program->image, import);
    return x86_is_direct(call) ? program_callee_name(program, call->target) : "";
}

/* A wait that did not block made no system call, and so left no time marker. The reader needs one all the same, to put
 * what this thread does next behind what the others have done. */
static void watch_call(const struct placer *placer, uint32_t index, const struct x86_outline *call)
{
    const struct allocators *allocators = placer->allocators;
    const struct block *block = &placer->graph->blocks.items[index];
    enum allocator_function called = function_called(allocators, call);
    if (called)
        log_arguments(placer, index, call, called);
    if (!block->edge_count || block_edges(placer->graph, block)->block == NO_INDEX)
        return;
    enum allocator_function passed_on = listed_at(&allocators->tail_callers, local_callee(allocators->program, call));
    bool is_through_pointer = call->flow == X86_INDIRECT_CALL && !block->calls_import;
    if (has_result(called) || passed_on || (is_through_pointer && allocators->has_hidden_callers))
        log_result(placer, index, called ? called : passed_on);
    else if (is_waiting_function(callee_name(allocators->program, call)))
        plan_append(placer->function, add_block_after_call(placer, index),
                    slow_path_call(x86_end(call), SLOW_PATH_AFTER_SYSTEM_CALL));
}

/* `returning` is the allocator function that may end in this code. If it jumps to code without probes for its return,
 * the reader must be told not to wait for one. */
static void watch_jump(const struct placer *placer, uint32_t index, const struct x86_outline *jump,
                       enum allocator_function returning)
{
    enum allocator_function called = function_called(placer->allocators, jump);
    bool is_loop = jump->flow == X86_JUMP && jump->target == placer->graph->function->address;
    bool leaves = jump->flow == X86_INDIRECT_JUMP || program_import_of_branch(placer->allocators->program, jump);
    if ((called && !is_loop) || (returning && leaves))
        log_arguments(placer, index, jump, called);
}

static void log_return(const struct placer *placer, uint32_t index, uint64_t origin, enum allocator_function returning)
{
    if (returning == ALLOCATOR_POSIX_MEMALIGN)
        plan_insert(placer->function, index, slow_path_call(origin, SLOW_PATH_AFTER_POSIX_MEMALIGN));
    plan_insert(placer->function, index, event_probe(placer, origin, POINT_RETURN, ALLOCATOR_NONE));
}

void add_allocator_probes(const struct graph *graph, struct plan_function *function,
                          const struct allocators *allocators, struct memory_tracing *tracing)
{
    const struct placer placer = {graph, function, allocators, tracing};
    enum allocator_function returning = listed_at(&allocators->returning, graph->function->address);
    for (uint32_t i = 0; i < graph->blocks.count; i++) {
        const struct block *block = &graph->blocks.items[i];
        uint64_t address = block_last_instruction(block);
        struct x86_outline last;
        if (block->table != NO_INDEX || block->flow == X86_NEXT || block->flow == X86_BRANCH ||
            !x86_decode_outline(program_code_at(allocators->program, address), address, &last))
            continue;
        if (x86_is_call(last.flow))
            watch_call(&placer, i, &last);
        else if (is_jump(&last))
            watch_jump(&placer, i, &last, returning);
        else if (last.flow == X86_RETURN && returning)
            log_return(&placer, i, address, returning);
    }
}
