#include "launch/stacks.h"

#include "base/memory.h"
#include "base/process.h"
#include "cfi/search.h"
#include "program/program.h"
#include "symbolize/source.h"

#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define KERNEL_NAME "[kernel]"

enum {
    MAX_FRAMES = 1 << 16,
    READ_SIZE = 1 << 14,
    MAX_VDSO_SIZE = 1 << 16,
    MAX_COPIED_SIZE = 1 << 22, /* copying takes time, in which the kernel's buffers fill */
};

static const struct stack_collector *guarded_collector;
static struct sigaction usual_bus_action;

static struct stack_collector *collector_of(const struct unwind_space *space)
{
    return (struct stack_collector *)space;
}

/* With --huge-pages, a rewrite may replace some of its new code by an anonymous copy, above its old code. */
static struct code_file *file_of_copied_code(struct stack_collector *collector, const mapping_vector *mappings,
                                             const struct mapping *copy, uint64_t *bias)
{
    const struct mapping *below = copy == mappings->items ? NULL : copy - 1;
    struct code_file *file =
        below && below->file < collector->files.count ? &collector->files.items[below->file] : NULL;
    if (!file || !file->origins.count || !mapping_bias(below, &file->image, bias))
        return NULL;
    const Elf64_Phdr *segment = image_segment_at(&file->image, copy->start - *bias);
    return segment && (segment->p_flags & PF_X) ? file : NULL;
}

struct code_file *collected_file_at(struct stack_collector *collector, uint32_t process, uint64_t address,
                                    uint64_t *bias)
{
    const mapping_vector *mappings = process_mappings(&collector->processes, process);
    const struct mapping *mapping = mapping_at(mappings, address);
    if (mapping && mapping->file == NO_INDEX)
        return file_of_copied_code(collector, mappings, mapping, bias);
    struct code_file *file =
        mapping && mapping->file < collector->files.count ? &collector->files.items[mapping->file] : NULL;
    if (file && !file->image.path)
        *bias = mapping->start - mapping->offset;
    return file && (!file->image.path || mapping_bias(mapping, &file->image, bias)) ? file : NULL;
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
    *module = file->frames;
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

/* A mapped file that has been cut short faults. From then on it reads as zeros, which only end a stack early. Any other
 * fault meets the action that was there before. */
static void survive_truncation(int number, siginfo_t *details, void *context)
{
    (void)context;
    vector_for_each (file, &guarded_collector->files) {
        struct span bytes = file->image.file;
        if (file->image.owns_mapping && in_range((uintptr_t)details->si_addr, (uintptr_t)bytes.bytes, bytes.size) &&
            mmap((void *)bytes.bytes, bytes.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
                MAP_FAILED)
            return;
    }
    sigaction(number, &usual_bus_action, NULL);
    raise(number);
}

void stack_collector_init(struct stack_collector *collector)
{
    *collector = (struct stack_collector){
        .space = {allocate(1, sizeof(struct unwind_cache)), identify_module, describe_module, open_window},
        .frames = allocate(MAX_FRAMES, sizeof *collector->frames),
        .is_exact = allocate(MAX_FRAMES, sizeof *collector->is_exact),
        .memory = allocate(READ_SIZE, 1),
        .is_live = true,
    };
    guarded_collector = collector;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = survive_truncation, .sa_flags = SA_SIGINFO},
              &usual_bus_action);
}

void stack_collector_deinit(struct stack_collector *collector)
{
    sigaction(SIGBUS, &usual_bus_action, NULL);
    vector_for_each (file, &collector->files) {
        image_close(&file->image);
        free(file->copy);
        vector_deinit(&file->origins);
    }
    vector_deinit(&collector->files);
    process_table_deinit(&collector->processes);
    sample_set_deinit(&collector->samples);
    free(collector->space.cache);
    free(collector->frames);
    free(collector->is_exact);
    free(collector->memory);
}

static bool try_open(char *path, const struct mapped_file *wanted, bool checks_inode, struct image *image)
{
    struct stat status;
    if (!checks_inode || (stat(path, &status) == 0 && status.st_ino == wanted->inode))
        error_destroy(image_open(path, image));
    free(path);
    struct build_id id = image->path && wanted->id.size ? image_build_id(image) : wanted->id;
    if (!build_ids_equal(&id, &wanted->id))
        image_close(image);
    return image->path;
}

/* perf keeps a copy of each file that it has samples of. */
static void open_elsewhere(const struct stack_collector *collector, const struct mapped_file *wanted,
                           struct image *image)
{
    struct build_id_text id = build_id_format(&wanted->id);
    for (size_t i = 0; collector->spare_files && i < collector->spare_files->count; i++)
        if (try_open(text_copy(collector->spare_files->items[i]), wanted, false, image))
            return;
    if (getenv("HOME"))
        try_open(text_format("%s/.debug/.build-id/%.2s/%s/elf", getenv("HOME"), id.digits, id.digits + 2), wanted,
                 false, image);
}

static bool has_changed(const struct stack_collector *collector, const struct mapped_file *wanted)
{
    struct stat status;
    return collector->recorded_at && !wanted->id.size && stat(wanted->path, &status) == 0 &&
           status.st_mtime > collector->recorded_at;
}

/* The process may see other files than Graft does, and its program may have been replaced. */
static void open_image(const struct stack_collector *collector, const struct mapped_file *wanted, struct image *image)
{
    if (wanted->path[0] != '/') {
        struct span own_vdso = {(const uint8_t *)getauxval(AT_SYSINFO_EHDR), MAX_VDSO_SIZE, 0};
        if (own_vdso.bytes)
            error_destroy(image_open_memory(wanted->path, own_vdso, image));
    } else if (!collector->is_live ||
               (!try_open(text_format("/proc/%u/root%s", wanted->process, wanted->path), wanted, true, image) &&
                !try_open(text_format("/proc/%u/exe", wanted->process), wanted, true, image))) {
        if (!has_changed(collector, wanted) && !try_open(text_copy(wanted->path), wanted, false, image) &&
            wanted->id.size)
            open_elsewhere(collector, wanted, image);
    }
}

static struct unwind_module find_frames(const struct image *image)
{
    const Elf64_Phdr *table = image_segment(image, PT_GNU_EH_FRAME);
    const struct section *section = image_section(image, ".eh_frame");
    struct unwind_module module = {.search_table = table ? table->p_vaddr : 0,
                                   .frames = section ? section->header.sh_addr : 0};
    vector_for_each (segment, &image->segments)
        if (!table && !module.frames && segment->p_type == PT_LOAD)
            module.frames = cfi_search_section(image_segment_bytes(image, segment));
    module.memory = image_cursor(image, table ? module.search_table : module.frames).span;
    return module;
}

/* A mapping shows whatever is written over its file later, and faults where that is cut short. */
static void copy_if_small(struct code_file *file)
{
    struct image mapped = file->image;
    if (!mapped.owns_mapping || mapped.file.size > MAX_COPIED_SIZE)
        return;
    file->copy = memcpy(reallocate(NULL, mapped.file.size, 1), mapped.file.bytes, mapped.file.size);
    error_destroy(image_open_memory(mapped.path, (struct span){file->copy, mapped.file.size, 0}, &file->image));
    image_close(&mapped);
}

/* For a large file. One that was removed or renamed over is still sound. */
static bool was_overwritten(const struct stack_collector *collector, const struct code_file *file)
{
    const struct mapped_file *mapped = &collector->processes.files.items[file - collector->files.items];
    uint64_t version = file->image.owns_mapping && mapped->version ? file_version(mapped->path, mapped->inode) : 0;
    return version && version != mapped->version;
}

void collect_files(struct stack_collector *collector)
{
    while (collector->files.count < collector->processes.files.count) {
        struct code_file file = {.number = NO_INDEX};
        struct origin_header header;
        open_image(collector, &collector->processes.files.items[collector->files.count], &file.image);
        copy_if_small(&file);
        if (file.image.path)
            file.frames = find_frames(&file.image);
        if (file.image.path && image_is_rewritten(&file.image))
            error_destroy(image_read_origin(&file.image, &header, &file.origins));
        vector_push(&collector->files, file);
    }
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

static uint32_t add_kernel_frame(struct sample_set *samples, uint32_t parent)
{
    uint32_t node = sample_set_child(samples, parent, sample_set_file(samples, KERNEL_NAME, &(struct build_id){0}), 0);
    struct sampled_place *place = &samples->places.items[samples->nodes.items[node].place];
    place->name = place->name ? place->name : text_copy(KERNEL_NAME);
    return node;
}

static void add_stack(struct stack_collector *collector, uint32_t thread, size_t count, bool is_cut)
{
    struct sample_set *samples = &collector->samples;
    uint32_t node =
        sample_set_root(samples, collector->process, thread, process_thread_name(&collector->processes, thread));
    if (is_cut)
        node = sample_set_child(samples, node, PLACE_OF_CUT, 0);
    for (size_t i = count; i-- > 0;)
        node = add_frame(collector, node, collector->frames[i] - !collector->is_exact[i]);
    if (collector->is_in_kernel)
        node = add_kernel_frame(samples, node);
    samples->nodes.items[node].count++;
}

static struct unwind_walk walk_stack(struct stack_collector *collector, const struct unwind_registers *registers)
{
    struct unwind_walk walk = {&collector->space, collector->frames, collector->is_exact, MAX_FRAMES};
    collector->has_read_live_stack = false;
    memset(collector->is_exact, false, MAX_FRAMES);
    unwind_stack(&walk, registers, true);
    return walk;
}

/* The kernel copies at most 64 KiB. The frames beyond change slowly, so they are read from the running process, and
 * believed if they lead to the outermost one. */
void collect_stack(struct stack_collector *collector, uint32_t process, uint32_t thread,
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
    add_stack(collector, thread, walk.count, walk.end != UNWIND_COMPLETE);
}

static struct unwind_registers registers_of(uint64_t mask, struct span words)
{
    /* By the kernel's numbers, which have the flags and the segments in the middle. */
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

void collect_perf_sample(struct stack_collector *collector, const struct perf_event_attr *attributes,
                         const struct perf_sample *sample)
{
    collector->is_in_kernel = sample->address > INT64_MAX;
    if (sample->registers.size && sample->stack.size) {
        struct unwind_registers registers = registers_of(attributes->sample_regs_user, sample->registers);
        collect_stack(collector, sample->process, sample->thread, &registers, sample->stack);
        return;
    }
    size_t count = 0;
    struct cursor chain = cursor_over(sample->call_chain);
    for (uint64_t address; count < MAX_FRAMES && cursor_read(&chain, &address, sizeof address);)
        if (address <= INT64_MAX) /* neither the kernel's nor a marker */
            collector->frames[count++] = address;
    if (!count && !collector->is_in_kernel)
        collector->frames[count++] = sample->address;
    memset(collector->is_exact, false, count);
    collector->is_exact[0] = true;
    collector->process = sample->process;
    add_stack(collector, sample->thread, count, attributes->sample_type & PERF_SAMPLE_STACK_USER);
}

static void name_place(const struct program *program, struct sampled_place *place)
{
    const struct function *function = program_function_at(program, place->address);
    const struct symbol *nearest = vector_floor(&program->symbols, place->address);
    const struct symbol *symbol = nearest ? program_symbol_at(program, nearest->address) : NULL;
    const char *name = function ? function->name : NULL;
    if (function) {
        place->function = function->address;
    } else if (symbol && in_range(place->address, symbol->address, symbol->size)) {
        place->function = symbol->address;
        name = symbol->name;
    }
    place->name = name ? text_copy(name) : NULL;
}

void collect_functions(struct stack_collector *collector)
{
    bool *is_done = allocate(collector->samples.files.count, sizeof *is_done);
    vector_for_each (file, &collector->files) {
        struct program program;
        if (file->number == NO_INDEX || !file->image.path || is_done[file->number] || was_overwritten(collector, file))
            continue;
        is_done[file->number] = true;
        error_destroy(program_load(&file->image, &program));
        vector_for_each (place, &collector->samples.places)
            if (place->file == file->number)
                name_place(&program, place);
        program_deinit(&program);
    }
    free(is_done);
    collector->samples.lost = collector->processes.lost;
}
