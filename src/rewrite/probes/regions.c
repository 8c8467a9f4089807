/* Places the probes that log the stack pointer. All of them borrow a register, so that all log a value that is too low
 * by the same amount. */
#include "rewrite/probes/regions.h"

#include "recording/memory/memory_format.h"

#include <string.h>

static struct item probe(enum entry_marker marker, uint64_t origin)
{
    return (struct item){
        .kind = ITEM_LOG,
        .origin = origin,
        .log = {.registers = (x86_log)1 << 32 | X86_RSP, .scratch = X86_NO_REGISTER, .marker = (uint8_t)marker}};
}

static bool may_be_tail_call(const struct graph *graph, const struct block *block)
{
    if (block->flow == X86_INDIRECT_JUMP)
        return block->table == NO_INDEX;
    return (block->flow == X86_JUMP || block->flow == X86_BRANCH) && block_edges(graph, block)->block == NO_INDEX;
}

/* The marker that is due before the block's last instruction, or zero. */
static enum entry_marker marker_at_end(const struct graph *graph, const struct block *block, uint8_t traits,
                                       bool is_within)
{
    if (block->flow == X86_RETURN)
        return MARKER_RETURN;
    if (!may_be_tail_call(graph, block))
        return 0;
    if (block->flow == X86_INDIRECT_JUMP && (traits & RUN_SWITCHES_STACK))
        return MARKER_STACK;
    return is_within ? MARKER_WITHIN : 0;
}

/* Control comes back from a callee, an exception or a longjmp at an entry or behind a call. In a function that --within
 * names, a region may start at any such place, since a coroutine may be resumed there. Only a tail call then tells
 * where the function's stack frame ends. */
uint32_t log_stack_pointer(const struct graph *graph, uint32_t block, uint8_t traits, bool is_within,
                           struct plan_function *function)
{
    const struct block *source = &graph->blocks.items[block];
    bool is_arrival = traits & (RUN_IS_ENTRY | RUN_FOLLOWS_CALL);
    enum entry_marker at_end = marker_at_end(graph, source, traits, is_within);
    if (is_arrival)
        plan_prepend(function, block, probe(is_within ? MARKER_WITHIN : MARKER_STACK, source->address));
    if (at_end)
        plan_insert(function, block, probe(at_end, block_last_instruction(source)));
    return (uint32_t)(is_arrival + (at_end != 0)) * entry_size(entry_word(MARKER_STACK, 1));
}

/* Another file's code cannot be looked at, so this goes by the C library's names. */
bool calls_fork(const struct program *program, const struct block *block)
{
    static const char *const names[] = {"fork", "vfork", "Fork", "forkpty", "daemon"};
    const struct relocation *import = program_import_of_branch_at(program, block_last_instruction(block));
    const char *name = import ? import_name(program->image, import) : "";
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name + strspn(name, "_"), names[i]) == 0)
            return true;
    return false;
}
