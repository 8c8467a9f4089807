/* Drives the emitter, and writes what needs no file of its own: patches, SDT notes, symbols, sections, the
 * address map and the provenance. emitter_init reads as the list of steps. */
#include "base/memory.h"
#include "rewrite/emit/emitter.h"
#include "rewrite/plan/packing.h"

#include <string.h>

static struct error *out_of_reach(void)
{
    return error_create("its code or data lies more than 2 GiB from where copies can go, out of reach of relative "
                        "addresses; make its static data smaller");
}

static void write_one(void *context, size_t index, size_t worker)
{
    (void)worker;
    write_function(context, (uint32_t)index);
}

static struct error *write_functions(struct emitter *emitter)
{
    plan_for_each_in_parallel(emitter->plan, write_one, emitter);
    for (size_t i = 0; i < emitter->plan->functions.count; i++)
        if (emitter->functions[i].out_of_reach)
            return out_of_reach();
    return NULL;
}

static void add_jump_patch(struct emitter *emitter, uint64_t address, uint64_t target, bool is_short)
{
    struct x86_code code;
    x86_code_init(&code, address, 0);
    x86_put_jump(&code, target, is_short);
    struct patch patch = {.address = address, .size = code.size};
    memcpy(patch.bytes, code.bytes, code.size);
    vector_push(&emitter->extension.patches, patch);
}

static void write_patches(struct emitter *emitter)
{
    vector_for_each (patch, &emitter->plan->patches) {
        if (patch->trampoline)
            add_jump_patch(emitter, patch->address, patch->trampoline, true);
        add_jump_patch(emitter, patch->trampoline ? patch->trampoline : patch->address,
                       block_address(emitter, patch->function, patch->block), false);
    }
}

/* Lists the SDT probes of the original and of the copies. One at the very address of a patch is left out, since it
 * would fire there and again in the copy. */
static void write_sdt_notes(struct emitter *emitter)
{
    vector_for_each (probe, &emitter->program->sdt_probes) {
        const struct plan_patch *patch = vector_floor(&emitter->plan->patches, probe->address);
        if (!patch || patch->address != probe->address)
            sdt_probe_write(probe, &emitter->extension.sdt_notes);
    }
    for (size_t i = 0; i < emitter->plan->functions.count; i++)
        vector_for_each (probe, &emitter->functions[i].sdt_probes)
            sdt_probe_write(probe, &emitter->extension.sdt_notes);
}

/* If the copy opens with an entry stub, which only some calls pass through, returns the suffix for that stub's
 * symbol. Otherwise returns NULL. */
static const char *entry_stub_suffix(const struct plan_function *planned)
{
    const struct plan_entry *import_entry = plan_entry_at(planned, internal_entry(planned->function, IMPORT_ENTRY));
    const struct plan_entry *entry = plan_entry_at(planned, planned->function->address);
    uint32_t first = planned->order.items[0];
    if (import_entry && import_entry->block == first)
        return ".import";
    return entry && entry->patch_block == first && entry->block != first ? ".gate" : NULL;
}

/* Makes the name for a part or an entry stub, which the caller frees. gdb takes every clone of a C++ function for an
 * entry of it, unless the clone's last suffix is `.cold`; so that is added to mangled names. */
static char *name_of_piece(const char *name, const char *suffix)
{
    bool needs_mark = strncmp(name, "_Z", 2) == 0 && *suffix && strcmp(suffix, ".cold") != 0;
    return text_format("%s%s%s", name, suffix, needs_mark ? ".cold" : "");
}

/* Adds a symbol for each part of a copy. A debugger stops at the function's own symbol, so that must lie behind any
 * entry stub, where every call passes. */
static void name_copy(struct emitter *emitter, uint32_t index)
{
    static const char *const suffixes[PART_KINDS] = {"", ".warm", ".cold"};
    const struct plan_function *planned = &emitter->plan->functions.items[index];
    const char *stub_suffix = entry_stub_suffix(planned);
    const struct function *function = planned->function;
    struct source_map *sources = emitter->plan->sources;
    const struct symbol *symbol =
        sources && !function->name ? source_map_function_at(sources, function->address) : NULL;
    char *name = function_display_name(symbol ? symbol->name : function->name, function->address);
    for (size_t kind = 0; kind < PART_KINDS; kind++) {
        const struct part *part = &emitter->functions[index].parts[kind];
        uint64_t start = part->address;
        if (kind == PART_HOT && stub_suffix && part->end > 1) {
            start = block_address(emitter, index, planned->order.items[1]);
            vector_push(&emitter->extension.symbols,
                        (struct new_symbol){part->address, start - part->address, name_of_piece(name, stub_suffix)});
        }
        if (part->size)
            vector_push(
                &emitter->extension.symbols,
                (struct new_symbol){start, part->address + part->size - start,
                                    name_of_piece(name, function_is_import(function) ? ".thunk" : suffixes[kind])});
    }
    free(name);
}

/* Starts the lists from which debug information is made, if the copies are to get any. */
static void start_copies(struct emitter *emitter)
{
    for (uint32_t i = 0; emitter->plan->sources && i < emitter->plan->functions.count; i++) {
        uint64_t address = emitter->plan->functions.items[i].function->address;
        vector_push(&emitter->copies, (struct copied_function){address, entry_new_address(emitter, address)});
    }
}

static void add_section(struct emitter *emitter, const char *name, uint64_t flags, struct span contents,
                        uint64_t alignment)
{
    uint32_t type = flags & SHF_WRITE ? SHT_NOBITS : SHT_PROGBITS;
    if (contents.size)
        vector_push(&emitter->extension.sections,
                    (struct new_section){name, type, SHF_ALLOC | flags, alignment, contents});
}

void add_data_section(struct emitter *emitter, const char *name, size_t start, uint64_t alignment)
{
    add_section(emitter, name, 0, (struct span){NULL, emitter->data.count - start, emitter->data_address + start},
                alignment);
}

static void add_runtime_memory(struct emitter *emitter)
{
    const struct placed_runtime *runtime = &emitter->runtime;
    add_section(emitter, ".graft.bss", SHF_WRITE, (struct span){NULL, runtime->memory_size, runtime->memory},
                PAGE_BYTES);
}

static void add_first_sections(struct emitter *emitter)
{
    if (emitter->runtime.memory < emitter->data_address)
        add_runtime_memory(emitter);
    add_section(emitter, ".graft.text", SHF_EXECINSTR, buffer_span(&emitter->code, emitter->code_address), PAGE_BYTES);
    add_data_section(emitter, ".graft.rodata", 0, PAGE_BYTES);
}

static void write_address_map(struct emitter *emitter)
{
    origin_group_vector groups = {0}; /* it borrows the parts' buffers */
    for (size_t kind = 0; kind < PART_KINDS; kind++)
        for (size_t i = 0; i < emitter->plan->functions.count; i++)
            if (emitter->functions[i].parts[kind].size)
                vector_push(&groups, emitter->functions[i].parts[kind].origins);
    origin_map_write(&groups, &emitter->data);
    vector_deinit(&groups);
}

/* Appends the address map, and fills in the origin header, by which Graft later finds that map and the original's
 * build ID. */
static void write_origin(struct emitter *emitter)
{
    struct build_id id = image_build_id(emitter->program->image);
    struct origin_header header = origin_header_create(&id);
    size_t start = emitter->data.count;
    write_address_map(emitter);
    add_data_section(emitter, ".graft.map", start, 1);
    header.code_address = emitter->code_address;
    header.code_size = emitter->code.count;
    header.map_address = emitter->data_address + start;
    header.map_size = emitter->data.count - start;
    memcpy(emitter->data.items, &header, sizeof header);
}

static void write_provenance(struct emitter *emitter)
{
    const uint64_t alignment = _Alignof(Elf64_Nhdr);
    buffer_align(&emitter->data, alignment);
    size_t start = emitter->data.count;
    provenance_encode(&emitter->plan->provenance, &emitter->data);
    add_data_section(emitter, PROVENANCE_SECTION_NAME, start, alignment);
    vector_last(&emitter->extension.sections)->type = SHT_NOTE;
}

/* Frees what has gone into the data, since the file is about to double the memory that the output takes. */
static void release_written_tables(struct emitter *emitter)
{
    for (size_t i = 0; i < emitter->plan->functions.count; i++) {
        struct placed_function *placed = &emitter->functions[i];
        for (struct part *part = placed->parts; part < placed->parts + PART_KINDS; part++) {
            vector_deinit(&part->unwind_program);
            vector_deinit(&part->call_sites);
            origin_group_deinit(&part->origins);
        }
    }
    release_free_memory();
}

static struct error *write_file(struct emitter *emitter, byte_buffer *file)
{
    const struct image *image = emitter->program->image;
    if (emitter->data_address + emitter->data.count - image->base > INT32_MAX)
        return out_of_reach();
    vector_for_each (section, &emitter->extension.sections)
        if (section->contents.address >= emitter->data_address)
            section->contents.bytes = emitter->data.items + (section->contents.address - emitter->data_address);
    if (emitter->runtime.memory > emitter->data_address)
        add_runtime_memory(emitter);
    emitter->extension.movables = &emitter->program->movables;
    emitter->extension.discards_contents = true;
    release_written_tables(emitter);
    TRY(image_extend(image, &emitter->extension, file));
    vector_deinit(&emitter->code);
    vector_deinit(&emitter->data);
    return NULL;
}

struct error *emitter_init(const struct plan *plan, struct emitter *emitter, byte_buffer *file)
{
    *emitter = (struct emitter){.plan = plan, .program = plan->program};
    emitter->functions = allocate(plan->functions.count, sizeof *emitter->functions);
    TRY(open_runtime(emitter));
    place_code(emitter); /* all addresses of code and tables are final from here on */
    add_first_sections(emitter);
    start_copies(emitter);
    TRY(write_functions(emitter));
    write_patches(emitter);
    write_sdt_notes(emitter);
    for (uint32_t i = 0; i < plan->functions.count; i++)
        name_copy(emitter, i);
    TRY(write_unwind_tables(emitter));
    if (plan->runtime.kind)
        configure_runtime(emitter);
    else if (needs_startup_code(plan))
        configure_huge_pages(emitter);
    write_origin(emitter);
    if (plan->provenance.version)
        write_provenance(emitter);
    if (emitter->copies.count)
        emitter->debug_failure = describe_copies(plan->sources, &emitter->copies, &emitter->extension);
    return write_file(emitter, file);
}

static void placed_function_deinit(struct placed_function *placed)
{
    for (struct part *part = placed->parts; part < placed->parts + PART_KINDS; part++) {
        vector_deinit(&part->unwind_program);
        vector_deinit(&part->call_sites);
        origin_group_deinit(&part->origins);
    }
    vector_deinit(&placed->handlers.types);
    vector_deinit(&placed->sdt_probes);
    free(placed->blocks);
    free(placed->tables);
}

void emitter_deinit(struct emitter *emitter)
{
    for (size_t i = 0; i < emitter->plan->functions.count; i++)
        placed_function_deinit(&emitter->functions[i]);
    free(emitter->functions);
    vector_for_each (copy, &emitter->copies)
        vector_deinit(&copy->pieces);
    vector_deinit(&emitter->copies);
    error_destroy(emitter->debug_failure);
    map_deinit(&emitter->entries);
    image_close(&emitter->runtime.image);
    vector_deinit(&emitter->code);
    vector_deinit(&emitter->data);
    extension_deinit(&emitter->extension);
}

struct error *emit_recording_file(const struct plan *plan, emit_warning *warn, byte_buffer *file, uint64_t *config)
{
    struct emitter emitter;
    struct error *error = emitter_init(plan, &emitter, file);
    if (!error)
        error = verify_file(&emitter, buffer_span(file, 0));
    if (!error && emitter.debug_failure)
        warn("%s: %s", plan->program->image->path, emitter.debug_failure->message);
    *config = emitter.runtime.config;
    emitter_deinit(&emitter);
    return error_about(plan->program->image->path, error);
}

struct error *emit_file(const struct plan *plan, emit_warning *warn, byte_buffer *file)
{
    uint64_t unused;
    return emit_recording_file(plan, warn, file, &unused);
}

static void report_part(const struct emitter *emitter, uint32_t function, enum part_kind kind, block_placement *take,
                        void *context)
{
    const struct plan_function *planned = &emitter->plan->functions.items[function];
    const struct part *part = &emitter->functions[function].parts[kind];
    for (uint32_t position = part->first; position < part->end; position++) {
        const uint32_t *block = &planned->order.items[position];
        uint64_t start = block_address(emitter, function, block[0]);
        uint64_t end =
            position + 1 < part->end ? block_address(emitter, function, block[1]) : part->address + part->size;
        take(context, planned, *block, kind, start, (uint32_t)(end - start));
    }
}

struct error *place_blocks(const struct plan *plan, block_placement *take, void *context)
{
    struct emitter emitter = {plan, plan->program, allocate(plan->functions.count, sizeof *emitter.functions)};
    struct error *error = open_runtime(&emitter);
    if (!error)
        place_code(&emitter);
    for (uint32_t function = 0; !error && function < plan->functions.count; function++)
        for (enum part_kind kind = PART_HOT; kind < PART_KINDS; kind++)
            report_part(&emitter, function, kind, take, context);
    emitter_deinit(&emitter);
    return error;
}
