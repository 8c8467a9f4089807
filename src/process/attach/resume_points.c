/* Finds resume points by scanning stacks for words that look like a context that the kernel saved for a signal,
 * since no unwinder is right about every stack. The context of a handler that returned long ago may be found too.
 * Changing that does no harm, and at worst it keeps some memory mapped. */
#include "process/attach/resume_points.h"

#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "runtime/abi/config.h"

#include <sys/ptrace.h>
#include <sys/ucontext.h>

enum {
    MAX_STACK_SCAN = 16 << 20,
    MAX_STACKS = 16, /* of one thread: a saved context or a private stack leads to another stack */
    USER_CODE_SELECTOR = 0x33,
};

struct stack_range {
    uint64_t start;
    uint64_t size;
};

struct search {
    const struct frozen_process *process;
    const struct stub *stub;
    struct frozen_thread *thread;
    resume_point_vector *points;
    struct stack_range stacks[MAX_STACKS];
    size_t stack_count;
};

/* Whether a stack word looks like the rip in a saved context. There, rsp comes before it, and the flags and the CS
 * selector follow. In user code, flag bits 1 and 9 are set, and bits 3, 5 and those from 22 up are clear. */
static bool is_saved_context(const uint64_t *at_instruction_pointer)
{
    uint64_t flags = at_instruction_pointer[REG_EFL - REG_RIP];
    return (uint16_t)at_instruction_pointer[REG_CSGSFS - REG_RIP] == USER_CODE_SELECTOR && flags >> 22 == 0 &&
           (flags & 0x22a) == 0x202;
}

/* Queues the stack from `stack_pointer` up for scanning, unless it is queued already. */
static void add_stack(struct search *search, uint64_t stack_pointer)
{
    const struct mapped_region *region = vector_floor(&search->process->regions, stack_pointer);
    uint64_t start = stack_pointer / 8 * 8;
    for (size_t i = 0; i < search->stack_count; i++)
        if (in_range(start, search->stacks[i].start, search->stacks[i].size))
            return;
    if (region && start < region->end && search->stack_count < MAX_STACKS)
        search->stacks[search->stack_count++] =
            (struct stack_range){start, min_u64(region->end - start, MAX_STACK_SCAN)};
}

static void add_point(struct search *search, uint64_t address, uint64_t saved_at, uint64_t stack_pointer)
{
    vector_push(search->points, (struct resume_point){address, saved_at, search->thread});
    uint64_t return_address_at = stub_locate_return_address(search->stub, address, stack_pointer);
    if (return_address_at && frozen_read(search->process, return_address_at, &address, sizeof address))
        vector_push(search->points, (struct resume_point){address, return_address_at, search->thread});
    add_stack(search, stack_pointer);
}

static void scan_stack(struct search *search, struct stack_range stack)
{
    uint64_t *words = reallocate(NULL, stack.size / sizeof *words + 1, sizeof *words);
    size_t count = process_read_memory(search->thread->id, stack.start, words, stack.size) / sizeof *words;
    for (size_t i = 1; i + 2 < count; i++)
        if (is_saved_context(&words[i]))
            add_point(search, words[i], stack.start + i * sizeof *words, words[i - 1]);
    /* A thread in a slow path is on a private stack, whose top leads back to the program's. */
    for (size_t i = 0; i + 1 < min_u64(count, PRIVATE_STACK_SIZE / sizeof *words); i++)
        if (words[i] == PRIVATE_STACK_MAGIC)
            add_stack(search, words[i + 1]);
    free(words);
}

resume_point_vector find_resume_points(struct frozen_process *process, const struct stub *stub)
{
    resume_point_vector points = {0};
    vector_for_each (thread, &process->threads) {
        struct search search = {process, stub, thread, .points = &points};
        add_point(&search, thread->registers.rip, 0, thread->registers.rsp);
        for (size_t i = 0; i < search.stack_count; i++)
            scan_stack(&search, search.stacks[i]);
    }
    vector_sort_by_key(&points);
    return points;
}

bool move_resume_point(const struct frozen_process *process, const struct resume_point *point, uint64_t address)
{
    if (point->saved_at)
        return frozen_write(process, point->saved_at, &address, sizeof address);
    point->thread->registers.rip = address;
    return ptrace(PTRACE_SETREGS, point->thread->id, NULL, &point->thread->registers) == 0;
}
