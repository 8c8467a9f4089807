/* Gives the unwinder access to a sample's stack and files, and adds the stacks that it finds to the sample set. */
#include "process/sample/stacks.h"

#include "base/files/procfs.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "symbolize/source.h"

#include <string.h>

#define KERNEL_NAME "[kernel]"

enum {
    MAX_FRAMES = 1 << 16,
    READ_SIZE = 1 << 14,
    SEARCHED_STACK_SIZE = 1 << 18,
};

static struct stack_collector *collector_of(const struct unwind_space *space)
{
    return (struct stack_collector *)space;
}

static struct code_file *file_at(struct stack_collector *collector, uint64_t address, uint64_t *bias)
{
    return collected_file_at(collector, collector->process, address, bias);
}

static uint32_t identify_module(const struct unwind_space *space, uint64_t address)
{
    uint64_t bias;
    const struct code_file *file = file_at(collector_of(space), address, &bias);
    if (!file)
        return 0;
    bias = random_next(&bias) + (uint64_t)(file - collector_of(space)->files.items);
    return (uint32_t)random_next(&bias) | UINT32_C(1) << 31;
}

static bool describe_module(const struct unwind_space *space, uint64_t address, struct unwind_module *module)
{
    uint64_t bias;
    const struct code_file *file = file_at(collector_of(space), address, &bias);
    if (!file)
        return false;
    *module = file->unwind;
    module->bias = bias;
    return true;
}

static void set_window(struct span bytes, uint64_t address, struct unwind_window *window)
{
    *window = (struct unwind_window){address, address + bytes.size, (uintptr_t)bytes.bytes - address};
}

static bool open_window(const struct unwind_space *space, uint64_t address, struct unwind_window *window)
{
    struct stack_collector *collector = collector_of(space);
    struct span stack = collector->stack;
    uint64_t bias;
    const struct code_file *file = file_at(collector, address, &bias);
    struct span code = file && file->image.path ? image_cursor(&file->image, address - bias).span : (struct span){0};
    if (in_range(address, stack.address, stack.size)) {
        set_window(stack, stack.address, window);
    } else if (code.size && in_range(address - bias, code.address, code.size)) {
        set_window(code, code.address + bias, window);
    } else {
        /* Below the copy lies only the red zone, which has long changed. */
        bool may_read = collector->is_live && !(stack.size && in_range(stack.address - address, 0, PAGE_BYTES));
        uint64_t page = address / PAGE_BYTES * PAGE_BYTES;
        size_t size = may_read ? process_read_memory((pid_t)collector->thread, page, collector->memory, READ_SIZE) : 0;
        collector->has_read_live_stack |= size && stack.size;
        set_window((struct span){collector->memory, size, 0}, page, window);
        return size;
    }
    return true;
}

static enum unwind_inference infer_row_of_file(const struct unwind_space *space, uint64_t address, bool is_exact,
                                               struct cfi_row *row)
{
    uint64_t bias;
    struct code_file *file = file_at(collector_of(space), address - !is_exact, &bias);
    return file && file->image.path ? infer_row(&file->inferred, &file->image, address - bias, is_exact, row)
                                    : UNWIND_INFERRED_NOTHING;
}

/* The instructions tell, unless the stack frame's size varies. The stack of a thread that stands still may then. */
static bool infer_frame_pointer_of_file(const struct unwind_space *space, uint64_t address, uint64_t stack,
                                        struct span function, uint64_t *distance)
{
    struct stack_collector *collector = collector_of(space);
    uint64_t bias;
    struct code_file *file = file_at(collector, address, &bias);
    if (!file || !file->image.path)
        return false;
    if (infer_frame_pointer(&file->inferred, &file->image, function, address - bias, distance))
        return true;
    if (!collector->is_live || collector->stack.size)
        return false;
    uint8_t *bytes = reallocate(NULL, SEARCHED_STACK_SIZE, 1);
    size_t size = process_read_memory((pid_t)collector->thread, stack, bytes, SEARCHED_STACK_SIZE);
    bool is_found =
        search_frame_pointer(&file->image, bias, function.address, (struct span){bytes, size, stack}, distance);
    free(bytes);
    return is_found;
}

void stack_collector_init(struct stack_collector *collector)
{
    *collector = (struct stack_collector){
        .space = {allocate(1, sizeof(struct unwind_cache)), identify_module, describe_module, open_window,
                  infer_row_of_file, infer_frame_pointer_of_file},
        .frames = allocate(MAX_FRAMES, sizeof *collector->frames),
        .is_exact = allocate(MAX_FRAMES, sizeof *collector->is_exact),
        .memory = allocate(READ_SIZE, 1),
        .is_live = true,
    };
    catch_truncated_files(collector);
}

void stack_collector_deinit(struct stack_collector *collector)
{
    close_collected_files(collector);
    process_table_deinit(&collector->processes);
    sample_set_deinit(&collector->samples);
    free(collector->space.cache);
    free(collector->frames);
    free(collector->is_exact);
    free(collector->memory);
}

static uint32_t add_frame(struct stack_collector *collector, uint32_t parent, uint64_t address)
{
    uint64_t bias;
    struct code_file *file = file_at(collector, address, &bias);
    if (!file)
        return sample_set_child(&collector->samples, parent, PLACE_IN_NO_FILE, 0);
    if (file->number == NO_INDEX) {
        const struct mapped_file *mapped = &collector->processes.files.items[file - collector->files.items];
        struct build_id id = file->image.path ? image_original_id(&file->image) : mapped->id;
        file->number = sample_set_file(&collector->samples, mapped->path, &id);
    }
    uint64_t original = origin_of(&file->origins, address - bias);
    return sample_set_child(&collector->samples, parent, file->number, original ? original : address - bias);
}

uint32_t add_kernel_frame(struct sample_set *samples, uint32_t parent)
{
    uint32_t node = sample_set_child(samples, parent, sample_set_file(samples, KERNEL_NAME, &(struct build_id){0}), 0);
    struct sampled_place *place = &samples->places.items[samples->nodes.items[node].place];
    place->name = place->name ? place->name : text_copy(KERNEL_NAME);
    return node;
}

static uint32_t keep_stack(struct stack_collector *collector, size_t count, bool is_cut)
{
    struct sample_set *samples = &collector->samples;
    struct process_table *processes = &collector->processes;
    uint32_t rank = collector->is_live ? process_rank_live(processes, collector->process) : UINT32_MAX;
    uint32_t node = sample_set_root(samples, collector->process, collector->thread,
                                    process_thread_name(processes, collector->thread), rank);
    if (is_cut)
        node = sample_set_child(samples, node, PLACE_OF_CUT, 0);
    for (size_t i = count; i-- > 0;)
        node = add_frame(collector, node, collector->frames[i] - !collector->is_exact[i]);
    return node;
}

uint32_t keep_walked_stack(struct stack_collector *collector, const struct unwind_walk *walk)
{
    return keep_stack(collector, walk->count, walk->end != UNWIND_COMPLETE);
}

uint32_t keep_unseen_stack(struct stack_collector *collector, uint32_t process, uint32_t thread)
{
    collector->process = process;
    collector->thread = thread;
    return keep_stack(collector, 0, true);
}

void collect_samples(struct stack_collector *collector, uint32_t node, enum sample_state state, uint64_t start,
                     uint32_t count)
{
    uint64_t time = start - min_u64(start, collector->started_at);
    sample_set_add(&collector->samples, (struct sampled_moment){time, node, count, state});
}

static struct unwind_walk walk_stack(struct stack_collector *collector, const struct unwind_registers *registers)
{
    struct unwind_walk walk = {&collector->space, collector->frames, collector->is_exact, MAX_FRAMES};
    collector->has_read_live_stack = false;
    memset(collector->is_exact, false, MAX_FRAMES);
    unwind_stack(&walk, registers, true);
    return walk;
}

/* The kernel copies at most 64 KiB of a stack. The stack frames beyond change slowly, so they are read from the
 * running process, and believed if they lead to the outermost one. */
struct unwind_walk walk_sampled_stack(struct stack_collector *collector, uint32_t process, uint32_t thread,
                                      const struct unwind_registers *registers, struct span stack)
{
    collector->process = process;
    collector->thread = thread;
    collector->stack = (struct span){stack.bytes, stack.size, registers->values[CFI_STACK_POINTER]};
    struct unwind_walk walk = walk_stack(collector, registers);
    if (walk.end != UNWIND_COMPLETE && collector->has_read_live_stack) {
        collector->is_live = false;
        walk = walk_stack(collector, registers);
        collector->is_live = true;
    }
    return walk;
}

static struct unwind_registers registers_of(uint64_t mask, struct span words)
{
    /* DWARF register numbers, indexed by perf's. Those have the flags and the segment registers in the middle. */
    static const uint8_t numbers[] = {0,  3,  2,  1,  4, 5, 6,  7,  16, 17, 17, 17,
                                      17, 17, 17, 17, 8, 9, 10, 11, 12, 13, 14, 15};
    struct cursor cursor = cursor_over(words);
    struct unwind_registers registers = {0};
    for (size_t bit = 0; bit < COUNT_OF(numbers); bit++) {
        uint64_t value = mask >> bit & 1 ? cursor_u64(&cursor) : 0;
        if ((mask >> bit & 1) && numbers[bit] < UNWIND_REGISTERS) {
            registers.values[numbers[bit]] = value;
            registers.known |= 1U << numbers[bit];
        }
    }
    return registers;
}

static uint32_t keep_call_chain(struct stack_collector *collector, const struct perf_sample *sample, bool is_cut)
{
    size_t count = 0;
    struct cursor chain = cursor_over(sample->call_chain);
    for (uint64_t address; count < MAX_FRAMES && cursor_read(&chain, &address, sizeof address);)
        if (address <= INT64_MAX) /* neither the kernel's nor a marker */
            collector->frames[count++] = address;
    if (!count && sample->address <= INT64_MAX)
        collector->frames[count++] = sample->address;
    memset(collector->is_exact, false, count);
    collector->is_exact[0] = true;
    collector->process = sample->process;
    collector->thread = sample->thread;
    return keep_stack(collector, count, is_cut);
}

uint32_t collect_perf_sample(struct stack_collector *collector, const struct perf_event_attr *attributes,
                             const struct perf_sample *sample)
{
    uint32_t node;
    if (collector->take_address) {
        collector->take_address(collector->context, sample->process, sample->address);
        return NO_INDEX;
    }
    if (sample->registers.size && sample->stack.size) {
        struct unwind_registers registers = registers_of(attributes->sample_regs_user, sample->registers);
        struct unwind_walk walk =
            walk_sampled_stack(collector, sample->process, sample->thread, &registers, sample->stack);
        node = keep_walked_stack(collector, &walk);
    } else {
        node = keep_call_chain(collector, sample,
                               sample->lacks_chain || (attributes->sample_type & PERF_SAMPLE_STACK_USER));
    }
    /* A sample stands for the period that it ends. */
    uint64_t start = sample->time - min_u64(sample->time, collector->samples.period);
    bool is_in_kernel = sample->address > INT64_MAX;
    collect_samples(collector, is_in_kernel ? add_kernel_frame(&collector->samples, node) : node, SAMPLE_RUNNING, start,
                    1);
    return node;
}
