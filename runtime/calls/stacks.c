/* Records native stacks, with the unwinder's core. With no loader to ask, the files that hold the code are found in
 * /proc/self/maps. All state lies in the hub's workspace, under its lock. */
#include "calls.h"

#include "binary/cfi/search.h"
#include "binary/elf/note_format.h"
#include "binary/elf/origin_format.h"
#include "unwind/readable.h"
#include "unwind/segments.h"
#include "unwind/walk.h"

#include <elf.h>

enum {
    MAX_FILES = 4096,
    MAX_STACK_FRAMES = 1024,
    FINGERPRINT_SIZE = 1024, /* holds the headers and the build ID */
};

struct known_file {
    uint64_t start; /* of its ELF header */
    uint64_t size;
    uint64_t fingerprint;  /* a hash of its first bytes */
    uint64_t checked_walk; /* the last walk in which it was found still to be loaded */
    struct unwind_module unwind;
};

struct stacks {
    struct unwind_cache cache;
    uint64_t frames[MAX_STACK_FRAMES];
    bool is_exact[MAX_STACK_FRAMES];
    uint64_t walks;
    uint32_t file_count;
    struct known_file files[MAX_FILES];
    struct text path;
};

_Static_assert(sizeof(struct stacks) <= HUB_WORKSPACE_SIZE, "the hub must hold it");

static struct stacks *hub_stacks(void)
{
    return (struct stacks *)process_hub()->workspace;
}

struct header_search {
    uint64_t address;
    uint64_t header;
};

/* Keeps the last mapping at or below the address that starts a file. A shared one is the runtime's own tally. */
static bool note_mapping(void *context, const struct mapping *mapping)
{
    struct header_search *search = context;
    bool is_file = *mapping->path == '/' || __builtin_memcmp(mapping->path, "[vdso]", 6) == 0;
    if (mapping->start <= search->address && !mapping->offset && is_file && mapping->permissions[3] == 'p') {
        search->header = mapping->start;
        text_set(&hub_stacks()->path, mapping->path);
    }
    return mapping->start <= search->address;
}

static uint64_t find_header(struct runtime_state *state, uint64_t address)
{
    struct header_search search = {.address = address};
    visit_mappings(state, note_mapping, &search);
    uint64_t header = search.header;
    return header && page_is_readable(header) && __builtin_memcmp((const void *)header, ELFMAG, SELFMAG) == 0 ? header
                                                                                                              : 0;
}

static void set_id(struct process_note *note, const uint8_t *id, uint64_t size)
{
    note->id_size = (uint8_t)(size <= sizeof note->id ? size : 0);
    __builtin_memcpy(note->id, id, note->id_size);
}

static void read_build_id(struct span notes, struct process_note *note)
{
    struct span id = notes_find(notes, 4, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
    if (id.size)
        set_id(note, id.bytes, id.size);
}

/* A stand-in is gone when the recording is read, so its address map goes into the folder. */
static void keep_origins(struct runtime_state *state, const struct origin_header *origin, uint64_t bias,
                         struct process_note *note)
{
    const void *map = (const void *)(bias + origin->map_address);
    set_id(note, origin->original_id.bytes, origin->original_id.size);
    note->key = hash_bytes(hash_bytes(0, origin, sizeof *origin), map, (int64_t)origin->map_size) | 1;
    start_path(state, note->key);
    text_add(&state->path, ORIGINS_SUFFIX);
    if (!path_exists(state->path.bytes) && publish(state, map, origin->map_size, process_hub()->is_private) != 0)
        note->key = 0;
}

static void read_segment(struct runtime_state *state, const Elf64_Phdr *segment, struct known_file *file,
                         struct process_note *note)
{
    uint64_t start = file->unwind.bias + segment->p_vaddr;
    struct span bytes = {(const uint8_t *)start, segment->p_filesz, segment->p_vaddr};
    if (segment->p_type == PT_NOTE && segment->p_align <= 4 && !note->key)
        read_build_id(bytes, note);
    if (segment->p_type != PT_LOAD)
        return;
    file->size = start + segment->p_memsz - file->start;
    if (segment->p_flags == PF_R && bytes.size >= sizeof(struct origin_header) &&
        __builtin_memcmp(bytes.bytes, ORIGIN_MAGIC, sizeof ORIGIN_MAGIC - 1) == 0)
        keep_origins(state, (const struct origin_header *)start, file->unwind.bias, note);
    cfi_locate_in_segment(&file->unwind.table, segment, bytes);
    if (in_range(file->unwind.table.header | file->unwind.table.section, bytes.address, bytes.size) &&
        !file->unwind.memory.size)
        file->unwind.memory = bytes;
}

/* Reads the headers of the file at `address`, and notes the file in the recording. Returns NULL on failure. */
static struct known_file *add_file(struct runtime_state *state, struct stacks *stacks, uint64_t address)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)find_header(state, address);
    const Elf64_Phdr *segments = header ? loaded_segments(header) : NULL;
    if (!segments || stacks->file_count == MAX_FILES)
        return NULL;
    struct known_file file = {(uint64_t)header, 0, hash_bytes(0, header, FINGERPRINT_SIZE), stacks->walks};
    uint64_t end = 0;
    for (const Elf64_Phdr *segment = segments + header->e_phnum; segment-- > segments;) {
        file.unwind.table.header = segment->p_type == PT_GNU_EH_FRAME ? segment->p_vaddr : file.unwind.table.header;
        file.unwind.bias =
            segment->p_type == PT_LOAD ? file.start - (segment->p_vaddr - segment->p_offset) : file.unwind.bias;
        end = segment->p_type == PT_LOAD ? max_u64(end, segment->p_vaddr + segment->p_memsz) : end;
    }
    if (address >= file.unwind.bias + end)
        return NULL;
    struct process_note note = {.type = NOTE_FILE};
    for (const Elf64_Phdr *segment = segments; segment < segments + header->e_phnum; segment++)
        read_segment(state, segment, &file, &note);
    if (add_process_note(state, note, stacks->path.bytes) != 0)
        return NULL;
    stacks->files[stacks->file_count] = file;
    return &stacks->files[stacks->file_count++];
}

/* The file at an address, or NULL. Each file is checked once a walk: it may have been unloaded since the last, and
 * another loaded in its place. */
static struct known_file *file_at(uint64_t address)
{
    struct stacks *stacks = hub_stacks();
    for (struct known_file *file = stacks->files; file < stacks->files + stacks->file_count; file++) {
        if (!in_range(address, file->start, file->size))
            continue;
        if (file->checked_walk == stacks->walks ||
            (page_is_readable(file->start) &&
             hash_bytes(0, (const void *)file->start, FINGERPRINT_SIZE) == file->fingerprint)) {
            file->checked_walk = stacks->walks;
            return file;
        }
        file->size = 0;
    }
    take_lock(&module_gate()->lock);
    struct known_file *file = add_file(module_state(), stacks, address);
    release_lock(&module_gate()->lock);
    return file;
}

static uint32_t identify_module(const struct unwind_space *space, uint64_t address)
{
    (void)space;
    const struct known_file *file = file_at(address);
    uint64_t seed = file ? (uint64_t)(file - hub_stacks()->files) : 0;
    return file ? (uint32_t)random_next(&seed) | UINT32_C(1) << 31 : 0;
}

static bool describe_module(const struct unwind_space *space, uint64_t address, struct unwind_module *module)
{
    (void)space;
    const struct known_file *file = file_at(address);
    if (file)
        *module = file->unwind;
    return file;
}

static bool open_window(const struct unwind_space *space, uint64_t address, struct unwind_window *window)
{
    (void)space;
    uint64_t page = address / PAGE_BYTES * PAGE_BYTES;
    bool is_readable = page_is_readable(page);
    *window = (struct unwind_window){page, page + (is_readable ? PAGE_BYTES : 0), 0};
    return is_readable;
}

static uint64_t caller_value(const struct stacks *stacks, uint64_t address)
{
    const struct known_file *file = file_at(address);
    if (!file)
        return (uint64_t)CALLER_IN_NO_FILE << CALLER_ADDRESS_BITS;
    return (uint64_t)(file - stacks->files) << CALLER_ADDRESS_BITS | (address - file->unwind.bias);
}

void append_stack(struct stream *stream, const uint64_t *frame, const uint64_t *saved)
{
    static const uint8_t saved_numbers[] = {3, 6, 12, 13, 14, 15};
    struct stacks *stacks = hub_stacks();
    struct unwind_registers registers = {.known = 1 << CFI_STACK_POINTER | 1 << CFI_RETURN_ADDRESS};
    registers.values[CFI_STACK_POINTER] = (uint64_t)(frame + 1);
    registers.values[CFI_RETURN_ADDRESS] = *frame;
    for (size_t i = 0; i < sizeof saved_numbers; i++) {
        registers.values[saved_numbers[i]] = saved[i];
        registers.known |= 1U << saved_numbers[i];
    }
    const struct unwind_space space = {&stacks->cache, identify_module, describe_module, open_window};
    struct unwind_walk walk = {&space, stacks->frames, stacks->is_exact, MAX_STACK_FRAMES};

    take_lock(&process_hub()->workspace_lock);
    stacks->walks++;
    __builtin_memset(stacks->is_exact, false, sizeof stacks->is_exact);
    unwind_stack(&walk, &registers, false);
    bool has_room = true;
    for (size_t i = 0; has_room && i < walk.count; i++) {
        uint64_t caller = caller_value(stacks, walk.frames[i] - !walk.is_exact[i]);
        has_room = append_word(stream, control_word(CONTROL_CALLER, caller));
    }
    if (has_room && walk.end != UNWIND_COMPLETE)
        append_word(stream, control_word(CONTROL_CUT, 0));
    release_lock(&process_hub()->workspace_lock);
}
