/* Implements libgraft-symbolize on source maps. For a process, it follows the loader's list of modules, and opens each
 * file when an address first falls into it. */
#include <graft/symbolize.h>
#include <graft/unwind.h>

#include "base/files/version.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf/mappings.h"
#include "binary/elf/note_format.h"
#include "symbolize/source.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file that has been opened. It stays open after the loader unloads it, in case it is loaded again. */
struct known_file {
    char *path;
    struct build_id id;
    uint64_t version; /* of a file with no ID */
    struct source_map map;
};

/* A module that is loaded in this process now. */
struct loaded_range {
    uint64_t start;
    uint64_t size;
    uint64_t bias;
    char *path; /* as the loader has it */
    struct build_id id;
    struct known_file *file; /* NULL until an address needs it */
};

struct graft_symbolizer {
    bool is_for_process;
    VECTOR(struct known_file *) files;
    VECTOR(struct loaded_range) loaded;
    uint64_t loader_changes;   /* the loader's count of loads and unloads when `loaded` was listed */
    struct map readable_names; /* demangled names, by the address of the mangled text */
    source_frame_vector found;
    VECTOR(struct graft_frame) frames;
};

static struct known_file *add_file(graft_symbolizer *symbolizer, const char *path)
{
    struct known_file *file = allocate(1, sizeof *file);
    file->path = text_copy(path);
    vector_push(&symbolizer->files, file);
    return file;
}

graft_symbolizer *graft_symbolizer_open(const char *path, char **message)
{
    graft_symbolizer *symbolizer = allocate(1, sizeof *symbolizer);
    struct error *error = source_map_open(path, &add_file(symbolizer, path)->map);
    if (message)
        *message = error ? text_copy(error->message) : NULL;
    if (!error) {
        source_map_index(&symbolizer->files.items[0]->map); /* while the path still leads to that file */
        return symbolizer;
    }
    error_destroy(error);
    graft_symbolizer_close(symbolizer);
    return NULL;
}

graft_symbolizer *graft_symbolizer_open_process(void)
{
    graft_symbolizer *symbolizer = allocate(1, sizeof *symbolizer);
    symbolizer->is_for_process = true;
    return symbolizer;
}

static void forget_loaded(graft_symbolizer *symbolizer)
{
    vector_for_each (range, &symbolizer->loaded)
        free(range->path);
    vector_deinit(&symbolizer->loaded);
}

void graft_symbolizer_close(graft_symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    vector_for_each (file, &symbolizer->files) {
        source_map_close(&(*file)->map);
        free((*file)->path);
        free(*file);
    }
    map_for_each (bucket, &symbolizer->readable_names)
        free((char *)bucket->value);
    forget_loaded(symbolizer);
    map_deinit(&symbolizer->readable_names);
    vector_deinit(&symbolizer->files);
    vector_deinit(&symbolizer->found);
    vector_deinit(&symbolizer->frames);
    free(symbolizer);
}

static int note_loaded(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    graft_symbolizer *symbolizer = context;
    symbolizer->loader_changes = module->dlpi_adds + module->dlpi_subs;
    struct loaded_range range = {.start = UINT64_MAX, .bias = module->dlpi_addr};
    uint64_t end = 0;
    for (const Elf64_Phdr *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
        uint64_t start = range.bias + segment->p_vaddr;
        struct span notes = {(const uint8_t *)start, segment->p_type == PT_NOTE ? segment->p_filesz : 0, start};
        struct span id = notes_find(notes, segment->p_align, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
        if (id.size && id.size <= BUILD_ID_MAX_SIZE)
            memcpy(range.id.bytes, id.bytes, range.id.size = (uint8_t)id.size);
        if (segment->p_type == PT_LOAD) {
            range.start = min_u64(range.start, start);
            end = max_u64(end, start + segment->p_memsz);
        }
    }
    range.path = text_copy(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe");
    range.size = end > range.start ? end - range.start : 0;
    vector_push(&symbolizer->loaded, range);
    return 0;
}

static int count_changes(struct dl_phdr_info *module, size_t size, void *changes)
{
    (void)size;
    *(uint64_t *)changes = module->dlpi_adds + module->dlpi_subs;
    return 1;
}

static void follow_loader(graft_symbolizer *symbolizer)
{
    uint64_t changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (symbolizer->loaded.count && changes == symbolizer->loader_changes)
        return;
    forget_loaded(symbolizer);
    dl_iterate_phdr(note_loaded, symbolizer);
    vector_sort_by_key(&symbolizer->loaded);
}

/* Chooses the path from which to read a module. The loader's may be relative to a folder that the process has left, or
 * lead to a newer file. So it serves only where the path in /proc/self/maps does not, as for a removed file. */
static char *find_path(const struct loaded_range *range)
{
    region_vector regions = {0};
    error_destroy(regions_read(gettid(), &regions));
    const struct mapped_region *region = vector_floor(&regions, range->start);
    struct stat status;
    bool is_mapped = region && region->path[0] == '/';
    bool is_there = is_mapped && stat(region->path, &status) == 0;
    bool is_replaced = is_mapped && (stat(range->path, &status) != 0 || status.st_ino != region->inode);
    char *path = text_copy(is_there || is_replaced ? region->path : range->path);
    regions_deinit(&regions);
    return path;
}

static void open_loaded(const struct loaded_range *range, struct known_file *file)
{
    struct image image;
    if (range->start == getauxval(AT_SYSINFO_EHDR)) {
        struct span bytes = {(const uint8_t *)range->start, align_up(range->size, PAGE_BYTES), 0};
        struct error *error = image_open_memory(range->path, bytes, &image);
        if (!error)
            source_map_init(image, &file->map);
        error_destroy(error);
    } else if (range->id.size) {
        source_map_open_build(file->path, &range->id, &file->map);
    } else {
        error_destroy(source_map_open(file->path, &file->map));
    }
}

/* Finds the file, or adds it with an empty map and sets `is_new`. */
static struct known_file *find_file(graft_symbolizer *symbolizer, const char *path, const struct build_id *id,
                                    uint64_t version, bool *is_new)
{
    *is_new = false;
    vector_for_each (file, &symbolizer->files)
        if (strcmp((*file)->path, path) == 0 && (*file)->version == version && build_ids_equal(&(*file)->id, id))
            return *file;
    struct known_file *file = add_file(symbolizer, path);
    file->id = *id;
    file->version = version;
    *is_new = true;
    return file;
}

static struct known_file *file_of(graft_symbolizer *symbolizer, struct loaded_range *range)
{
    if (range->file)
        return range->file;
    bool is_new;
    char *path = find_path(range);
    range->file = find_file(symbolizer, path, &range->id, range->id.size ? 0 : file_version(path, 0), &is_new);
    if (is_new)
        open_loaded(range, range->file);
    free(path);
    return range->file;
}

static bool is_unchanged(const struct graft_module *module)
{
    struct stat status;
    return !module->changed || (stat(module->path, &status) == 0 &&
                                status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec == module->changed);
}

/* A module that has no absolute path, such as the vDSO, can be read only while it is loaded. */
static struct known_file *file_of_module(graft_symbolizer *symbolizer, const struct graft_module *module)
{
    struct build_id id = {0};
    if (module->build_id_size && module->build_id_size <= BUILD_ID_MAX_SIZE)
        memcpy(id.bytes, module->build_id, id.size = (uint8_t)module->build_id_size);
    vector_for_each (range, &symbolizer->loaded)
        if (id.size && module->path[0] != '/' && build_ids_equal(&range->id, &id))
            return file_of(symbolizer, range);
    bool is_new;
    struct known_file *file = find_file(symbolizer, module->path, &id, (uint64_t)module->changed + 1, &is_new);
    if (is_new && id.size)
        source_map_open_build(file->path, &id, &file->map);
    else if (is_new && is_unchanged(module))
        error_destroy(source_map_open(file->path, &file->map));
    return file;
}

/* Finds the file that holds `address`, and subtracts its load bias from the address. Returns NULL if there is none. */
static struct known_file *locate(graft_symbolizer *symbolizer, uint64_t *address)
{
    if (!symbolizer->is_for_process)
        return symbolizer->files.items[0];
    struct loaded_range *range = vector_floor(&symbolizer->loaded, *address);
    if (!range || !in_range(*address, range->start, range->size))
        return NULL;
    *address -= range->bias;
    return file_of(symbolizer, range);
}

static const char *readable(graft_symbolizer *symbolizer, const char *name)
{
    if (!name || name[0] != '_')
        return name;
    uint64_t *known = map_at(&symbolizer->readable_names, (uintptr_t)name);
    if (!*known)
        *known = (uintptr_t)demangled(name);
    return (const char *)*known;
}

static uint64_t step_back_of(uint32_t flags)
{
    return flags & GRAFT_RETURN_ADDRESSES ? 1 : 0;
}

/* `address` is as in the file, which may be NULL, and has been stepped back already. */
static void add_frames(graft_symbolizer *symbolizer, size_t index, struct known_file *file, uint64_t address,
                       uint32_t flags)
{
    source_frame_vector *found = &symbolizer->found;
    found->count = 0;
    if (!file) {
        vector_push(&symbolizer->frames, (struct graft_frame){.index = index});
        return;
    }
    source_map_find(&file->map, address, found);
    for (size_t i = 0; i < (flags & GRAFT_INLINE_FRAMES ? found->count : 1); i++) {
        const struct source_frame *frame = &found->items[i];
        vector_push(&symbolizer->frames,
                    (struct graft_frame){
                        index, flags & GRAFT_DEMANGLE ? readable(symbolizer, frame->function) : frame->function,
                        frame->file, file->path, address + step_back_of(flags), frame->line, frame->column,
                        frame->discriminator, (flags & GRAFT_INLINE_FRAMES) && i + 1 < found->count});
    }
}

const struct graft_frame *graft_symbolize(graft_symbolizer *symbolizer, const uint64_t *addresses, size_t count,
                                          uint32_t flags, size_t *frame_count)
{
    if (symbolizer->is_for_process)
        follow_loader(symbolizer);
    symbolizer->frames.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = addresses[i] - step_back_of(flags);
        struct known_file *file = locate(symbolizer, &address);
        add_frames(symbolizer, i, file, address, flags);
    }
    *frame_count = symbolizer->frames.count;
    return symbolizer->frames.items;
}

const struct graft_frame *graft_symbolize_locations(graft_symbolizer *symbolizer,
                                                    const struct graft_location *locations, size_t count,
                                                    uint32_t flags, size_t *frame_count)
{
    struct known_file *file = NULL;
    follow_loader(symbolizer);
    symbolizer->frames.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || locations[i].module != locations[i - 1].module)
            file = locations[i].module ? file_of_module(symbolizer, locations[i].module) : NULL;
        add_frames(symbolizer, i, file, locations[i].offset - step_back_of(flags), flags);
    }
    *frame_count = symbolizer->frames.count;
    return symbolizer->frames.items;
}
