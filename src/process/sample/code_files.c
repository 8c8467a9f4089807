/* Finds the files that sampled processes have mapped, keeps them readable, and names the functions in them. */
#include "base/files/version.h"
#include "base/memory.h"
#include "binary/elf/eh_frame.h"
#include "process/sample/stacks.h"
#include "rewrite/program/program.h"
#include "symbolize/source.h"

#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
    SMALLEST_STUB = 8,
    MAX_VDSO_SIZE = 1 << 16,
    MAX_COPIED_SIZE = 1 << 22, /* copying takes time, in which the kernel's buffers fill */
};

static const struct stack_collector *active_collector;
static struct sigaction usual_bus_action;

/* The file whose code an anonymous mapping holds, or NULL. With --huge-pages, a rewritten file may replace some of
 * its new code by such a copy, which lies above its old code. */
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

/* Handles SIGBUS. A mapped file that has been cut short faults; from then on it reads as zeros, which only end a
 * stack early. Any other fault meets the action that was there before. */
static void survive_truncation(int number, siginfo_t *details, void *context)
{
    (void)context;
    vector_for_each (file, &active_collector->files) {
        struct span bytes = file->image.file;
        if (file->image.owns_mapping && in_range((uintptr_t)details->si_addr, (uintptr_t)bytes.bytes, bytes.size) &&
            mmap((void *)bytes.bytes, bytes.size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
                MAP_FAILED)
            return;
    }
    sigaction(number, &usual_bus_action, NULL);
    raise(number);
}

void catch_truncated_files(const struct stack_collector *collector)
{
    active_collector = collector;
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = survive_truncation, .sa_flags = SA_SIGINFO},
              &usual_bus_action);
}

void close_collected_files(struct stack_collector *collector)
{
    sigaction(SIGBUS, &usual_bus_action, NULL);
    vector_for_each (file, &collector->files) {
        image_close(&file->image);
        free(file->copy);
        vector_deinit(&file->origins);
        inferred_frames_deinit(&file->inferred);
    }
    vector_deinit(&collector->files);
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

/* Looks for a file by its build ID: among the spare files, and in ~/.debug, where perf keeps a copy of each file
 * that it has samples of. */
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

static struct unwind_module find_unwind_table(const struct image *image)
{
    struct unwind_module module = {.table = image_locate_eh_frame(image)};
    module.memory = image_cursor(image, module.table.header ? module.table.header : module.table.section).span;
    return module;
}

/* Copies a small file into memory. A mapping would show whatever is written over the file later, and fault where
 * that is cut short. */
static void copy_if_small(struct code_file *file)
{
    struct image mapped = file->image;
    if (!mapped.owns_mapping || mapped.file.size > MAX_COPIED_SIZE)
        return;
    file->copy = memcpy(reallocate(NULL, mapped.file.size, 1), mapped.file.bytes, mapped.file.size);
    error_destroy(image_open_memory(mapped.path, (struct span){file->copy, mapped.file.size, 0}, &file->image));
    image_close(&mapped);
}

/* Whether a file that was too large to copy has been written since. One that was removed or renamed over is still
 * sound. */
static bool was_overwritten(const struct stack_collector *collector, const struct code_file *file)
{
    const struct mapped_file *mapped = &collector->processes.files.items[file - collector->files.items];
    uint64_t version = file->image.owns_mapping && mapped->version ? file_version(mapped->path, mapped->inode) : 0;
    return version && version != mapped->version;
}

void collect_files(struct stack_collector *collector)
{
    while (!collector->take_address && collector->files.count < collector->processes.files.count) {
        struct code_file file = {.number = NO_INDEX};
        struct origin_header header;
        open_image(collector, &collector->processes.files.items[collector->files.count], &file.image);
        copy_if_small(&file);
        if (file.image.path)
            file.unwind = find_unwind_table(&file.image);
        if (file.image.path && image_is_rewritten(&file.image))
            error_destroy(image_read_origin(&file.image, &header, &file.origins));
        vector_push(&collector->files, file);
    }
}

/* Returns false if the place is not in the PLT stub of an import, up to its jump. */
static bool name_stub(const struct program *program, struct sampled_place *place)
{
    uint64_t start = place->address / SMALLEST_STUB * SMALLEST_STUB;
    struct plt_stub stub;
    if (!program_read_stub(program, start, &stub) || place->address > stub.jump ||
        !program_import_of_stub(program, start))
        return false;
    place->function = start;
    place->name = text_format("%s@plt", program_callee_name(program, start));
    return true;
}

static void name_place(const struct program *program, struct sampled_place *place)
{
    const struct function *function = program_function_at(program, place->address);
    const struct symbol *nearest = vector_floor(&program->symbols, place->address);
    const struct symbol *symbol = nearest ? program_symbol_at(program, nearest->address) : NULL;
    const char *name = function ? function->name : NULL;
    if (!name && name_stub(program, place))
        return;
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
    sample_set_finish(&collector->samples);
}
