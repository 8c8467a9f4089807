/* Applies what a thread does to its process's address space: its calls of the allocator, its stack, the modules that it
 * has seen loaded, and its forks. */
#include "report/simulate/data_events.h"

#include "base/numbers.h"

#include <string.h>
#include <sys/mman.h>

enum {
    GUESSED_STRING_SIZE = 256, /* of a block from a strdup that is not traced */
    MAX_INHERITANCES = 64,
};

static uint32_t thread_number(const struct tracking *tracking)
{
    return tracking->thread->turn.thread;
}

static void announce(const struct tracking *tracking, const struct extent *extent)
{
    const struct data_listener *listener = &tracking->tracker->listener;
    if (listener->on_allocation && !extent->has_vague_end)
        listener->on_allocation(listener->context, tracking->source, extent->start, extent->size);
}

static uint64_t size_asked_for(const struct allocator_call *call)
{
    const uint64_t *arguments = call->arguments;
    switch (call->function) {
    case ALLOCATOR_CALLOC:
        return arguments[0] * arguments[1];
    case ALLOCATOR_REALLOC:
        return arguments[1];
    case ALLOCATOR_REALLOCARRAY:
        return arguments[1] * arguments[2];
    case ALLOCATOR_MMAP:
        return align_up(arguments[0], PAGE_BYTES);
    case ALLOCATOR_MREMAP:
        return align_up(arguments[1], PAGE_BYTES);
    case ALLOCATOR_STRDUP:
        return GUESSED_STRING_SIZE;
    default:
        return arguments[0];
    }
}

/* Makes the extent of a call's new block, and counts it for its site. A block that is resized stays with the site that
 * first allocated it. */
static struct extent count_block(const struct tracking *tracking, const struct allocator_call *call, uint64_t start)
{
    struct data_owners *owners = &tracking->tracker->owners;
    struct data_owner *owner = tracking->thread->resized.owner;
    if (!owner)
        owner = container_calls_claim(&tracking->thread->container_calls, owners,
                                      owner_of_call(owners, call->module, call->place));
    struct extent block = {start, size_asked_for(call), start, owner, thread_number(tracking)};
    block.is_mapping = call->function == ALLOCATOR_MMAP || call->function == ALLOCATOR_MREMAP;
    block.has_vague_end = call->function == ALLOCATOR_STRDUP;
    uint64_t type_size = owner->type == NO_TYPE ? 0 : owner->data->types.items[owner->type - 1].size;
    block.has_fields = type_size && (block.is_mapping || type_size == OPEN_TYPE_SIZE || block.size % type_size == 0);
    owner->blocks++;
    owner->size += block.has_vague_end ? 0 : block.size;
    announce(tracking, &block);
    return block;
}

/* Like valgrind's DHAT, this counts the bytes that a realloc keeps as read and written, whether they move or not. */
static void end_allocation(const struct tracking *tracking, const struct allocator_call *call, uint64_t start)
{
    struct extent old = tracking->thread->resized;
    if (!start) {
        if (old.owner && size_asked_for(call))
            address_space_allocate(tracking->space, old);
        return;
    }
    struct extent block = count_block(tracking, call, start);
    if (old.owner && tracking->is_counted && !block.is_mapping && !old.has_vague_end) {
        block.owner->bytes[0] += min_u64(old.size, block.size);
        block.owner->bytes[1] += min_u64(old.size, block.size);
    }
    address_space_allocate(tracking->space, block);
}

/* Only the loader asks for MAP_DENYWRITE. It then maps the file's segments over that first mapping. */
static void end_mmap(const struct tracking *tracking, const struct allocator_call *call, uint64_t start)
{
    uint64_t flags = call->arguments[1];
    struct data_owner *loaded = tracking->tracker->owners.all.items[OTHER_LOADED_FILE];
    const struct range *old = flags & MAP_FIXED ? range_set_find(&tracking->space->ranges, start) : NULL;
    if ((flags & MAP_DENYWRITE) || (old && old->extent.owner == loaded))
        address_space_overwrite(tracking->space, (struct extent){start, size_asked_for(call), start, loaded});
    else if (flags & MAP_FIXED)
        address_space_overwrite(tracking->space, count_block(tracking, call, start));
    else
        end_allocation(tracking, call, start);
}

static void drop_inheritance(struct data_tracker *tracker, struct inheritance *inheritance)
{
    vector_deinit(&inheritance->extents);
    memmove(inheritance, inheritance + 1,
            (size_t)(vector_last(&tracker->inheritances) - inheritance) * sizeof *inheritance);
    tracker->inheritances.count--;
}

static void begin_fork(const struct tracking *tracking, const struct allocator_call *call)
{
    struct data_tracker *tracker = tracking->tracker;
    if (tracker->inheritances.count == MAX_INHERITANCES)
        drop_inheritance(tracker, tracker->inheritances.items);
    vector_push(&tracker->inheritances, (struct inheritance){tracking->thread, call->frame});
    address_space_list(tracking->space, &vector_last(&tracker->inheritances)->extents);
}

static void end_fork(const struct tracking *tracking, uint32_t child)
{
    vector_for_each (inheritance, &tracking->tracker->inheritances)
        if (inheritance->parent == tracking->thread && !inheritance->child)
            inheritance->child = child;
}

/* A child goes on in the stack from which its parent called fork. It may be replayed before that call has returned, and
 * under `daemon` it never does return. */
static void inherit(const struct tracking *tracking, const struct extent *stack)
{
    struct inheritance *found = NULL;
    uint32_t own_id = tracking->source->process->header.process;
    vector_for_each (inheritance, &tracking->tracker->inheritances)
        if (in_range(inheritance->frame, stack->start, stack->size) &&
            (inheritance->child == own_id || (!inheritance->child && !found)))
            found = inheritance;
    if (!found)
        return;
    vector_for_each (extent, &found->extents)
        address_space_overwrite(tracking->space, *extent);
    drop_inheritance(tracking->tracker, found);
}

static void begin_call(const struct tracking *tracking, const struct allocator_call *call)
{
    struct tracked_thread *thread = tracking->thread;
    uint64_t start = call->arguments[0];
    bool is_realloc = call->function == ALLOCATOR_REALLOC || call->function == ALLOCATOR_REALLOCARRAY;
    thread->resized = (struct extent){0};
    thread->stored_pointer = 0;
    if (start && (is_realloc || call->function == ALLOCATOR_FREE)) {
        thread->resized = address_space_free(tracking->space, &thread->turn, start, has_other_threads(tracking));
    } else if (call->function == ALLOCATOR_MUNMAP) {
        address_space_unmap(tracking->space, thread_number(tracking), start, align_up(call->arguments[1], PAGE_BYTES));
    } else if (call->function == ALLOCATOR_MREMAP) {
        const struct range *old = range_set_find(&tracking->space->ranges, start);
        thread->resized = old && old->extent.is_mapping ? old->extent : thread->resized;
    } else if (call->function == ALLOCATOR_FORK) {
        begin_fork(tracking, call);
    }
}

static void end_call(const struct tracking *tracking, const struct allocator_call *call, uint64_t result)
{
    bool is_mapped = result != (uintptr_t)MAP_FAILED;
    switch (call->function) {
    case ALLOCATOR_FREE:
    case ALLOCATOR_MUNMAP:
        break;
    case ALLOCATOR_FORK:
        end_fork(tracking, (uint32_t)result);
        break;
    case ALLOCATOR_MMAP:
        if (is_mapped)
            end_mmap(tracking, call, result);
        break;
    case ALLOCATOR_MREMAP:
        if (!is_mapped)
            break;
        address_space_overwrite(tracking->space,
                                (struct extent){call->arguments[0], align_up(call->arguments[2], PAGE_BYTES)});
        address_space_overwrite(tracking->space, count_block(tracking, call, result));
        break;
    case ALLOCATOR_STRDUP:
        tracking->thread->resized = (struct extent){0};
        end_allocation(tracking, call, result);
        break;
    default:
        end_allocation(tracking, call,
                       call->function == ALLOCATOR_POSIX_MEMALIGN ? tracking->thread->stored_pointer : result);
    }
}

static void place_thread_locals(const struct tracking *tracking)
{
    struct memory_module *program = tracking->thread->process->program;
    const struct module_data *data = program ? data_of_module(&tracking->tracker->owners, program) : NULL;
    if (data && tracking->thread->fs_base)
        address_space_place(tracking->space,
                            (struct placed_variables){program, &data->thread_locals,
                                                      tracking->thread->fs_base - data->thread_block_size});
}

static void place_module(const struct tracking *tracking, struct memory_module *module, uint64_t index, uint64_t start)
{
    struct tracked_process *process = tracking->thread->process;
    if (index < process->module_count)
        return;
    process->module_count = index + 1;
    const struct module_data *data = data_of_module(&tracking->tracker->owners, module);
    address_space_place(tracking->space,
                        (struct placed_variables){module, &data->variables, start - module->code.base});
    if (data->thread_locals.count) {
        process->program = module;
        place_thread_locals(tracking);
    }
}

/* A program may give a thread a block from malloc for a stack. The mapping around it then holds other blocks too. */
static void place_stack(const struct tracking *tracking, uint64_t start, uint64_t end)
{
    struct extent stack = {start, end - start, start,
                           add_stack_owner(&tracking->tracker->owners, tracking->source->owner)};
    if (tracking->thread->process->thread_count == 1)
        inherit(tracking, &stack);
    uint64_t fs_base = tracking->thread->fs_base;
    const struct range *around =
        range_set_find(&tracking->space->ranges, in_range(fs_base, start, stack.size) ? fs_base : end - 1);
    if (around && !around->freer &&
        (around->extent.owner->kind == DATA_HEAP || around->extent.owner->kind == DATA_GLOBAL)) {
        stack.start = max_u64(start, around->extent.start);
        stack.size = min_u64(end, around->extent.start + around->extent.size) - stack.start;
    }
    address_space_overwrite(tracking->space, stack);
    announce(tracking, &stack);
    place_thread_locals(tracking);
}

static void take_allocator_event(const struct tracking *tracking, const struct trace_record *group)
{
    struct allocator_call call;
    uint64_t result = 0;
    enum call_progress progress = allocator_calls_take(&tracking->thread->calls, group, &call, &result);
    if (progress == CALL_BEGINS)
        begin_call(tracking, &call);
    else if (progress == CALL_ENDS)
        end_call(tracking, &call, result);
    container_calls_take(&tracking->thread->container_calls, &tracking->tracker->owners, group);
}

void take_data_group(const struct tracking *tracking, const struct trace_record *group)
{
    struct tracked_thread *thread = tracking->thread;
    switch (group->flow) {
    case NOTICE_MODULE:
        place_module(tracking, (struct memory_module *)group->address, group[1].address, group[2].address);
        break;
    case NOTICE_FS_BASE:
        thread->fs_base = group[1].address;
        if (thread->has_stack)
            place_thread_locals(tracking);
        break;
    case NOTICE_STACK:
        thread->has_stack = true;
        place_stack(tracking, group[1].address, group[2].address);
        break;
    case NOTICE_STORED_POINTER:
        thread->stored_pointer = group[1].address;
        break;
    default:
        take_allocator_event(tracking, group);
    }
}
