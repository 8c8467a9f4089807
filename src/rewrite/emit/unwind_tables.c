/* Writes the unwind tables and the exception tables. Each part of a copy gets an FDE, in which every instruction
 * unwinds as its origin did, allowing for what inserted code has pushed.
 *
 * The new .eh_frame repeats the old FDEs too, because debuggers read only one section of that name. The old section
 * leaves the file where binary/elf/old_frames.h allows it. */
#include "binary/cfi/writer.h"
#include "rewrite/emit/emitter.h"

/* An import's thunk has no original, and no stack frame: it unwinds as the first instruction of any function does. */
static const struct cfi_placed_row thunk_row = {
    .end = UINT64_MAX,
    .row = {.cfa_register = CFI_STACK_POINTER, .cfa_offset = 8, .registers[CFI_RETURN_ADDRESS] = {CFI_AT_OFFSET, -8}},
};

void unwind_info_init(const struct program *program, const struct function *function, struct unwind_info *info,
                      struct lsda_handlers *handlers)
{
    *info = (struct unwind_info){0};
    if (function_is_import(function)) {
        vector_push(&info->rows, thunk_row);
        return;
    }
    for (const struct fragment *fragment = function_first_fragment(program, function);
         fragment && fragment->unwind_entry; fragment = fragment_next(program, fragment)) {
        cfi_entry_rows(&program->eh_frame, fragment->unwind_entry, &info->rows);
        fragment_read_exceptions(program, fragment, &info->sites, handlers);
        info->has_exception_table |=
            fragment->unwind_entry->fde.lsda && cfi_entry_cie(&program->eh_frame, fragment->unwind_entry)->personality;
    }
    vector_sort_by_key(&info->rows);
    vector_sort_by_key(&info->sites);
}

void unwind_info_deinit(struct unwind_info *info)
{
    vector_deinit(&info->rows);
    vector_deinit(&info->sites);
}

/* The end of the original bytes that decide how a stretch unwinds. */
static uint64_t origin_end(const struct stretch *stretch)
{
    return stretch->origin + (stretch->is_copy ? stretch->size : 1);
}

/* The new address for `original`. An address before or behind the stretch's origin gives the stretch's start or end. */
static uint64_t moved(const struct stretch *stretch, uint64_t original)
{
    if (original <= stretch->origin)
        return stretch->address;
    return stretch->address + (original < origin_end(stretch) ? original - stretch->origin : stretch->size);
}

/* Where the part's FDE starts. A landing pad is given as an offset from there, and zero means none. So the FDE of a
 * part that opens with one of its own landing pads starts at the spare byte before it. */
static uint64_t fde_start(const struct part *part)
{
    vector_for_each (site, &part->call_sites)
        if (site->landing_pad == part->address && part->first)
            return part->address - 1;
    return part->address;
}

static void encode_rows(const cfi_row_vector *rows, const stretch_vector *stretches, struct part *part)
{
    struct cfi_encoder encoder;
    const struct cfi_placed_row *current = NULL;
    int16_t current_depth = 0;
    uint64_t start = fde_start(part);
    cfi_encoder_init(&encoder, &part->unwind_program);
    vector_for_each (stretch, stretches) {
        for (const struct cfi_placed_row *row = vector_floor(rows, stretch->origin);
             row && row < rows->items + rows->count && row->start < origin_end(stretch); row++) {
            if (row == current && stretch->depth == current_depth)
                continue;
            struct cfi_row deepened = row->row;
            cfi_row_deepen(&deepened, stretch->depth);
            cfi_encode_row(&encoder, moved(stretch, row->start) - start, &deepened);
            current = row;
            current_depth = stretch->depth;
        }
    }
}

static void add_call_site(lsda_site_vector *sites, struct lsda_site site)
{
    struct lsda_site *last = sites->count ? vector_last(sites) : NULL;
    if (last && last->end == site.start && last->landing_pad == site.landing_pad && last->action == site.action)
        last->end = site.end;
    else if (site.start < site.end)
        vector_push(sites, site);
}

static void move_call_sites(const struct emitter *emitter, const lsda_site_vector *sites,
                            const stretch_vector *stretches, struct part *part)
{
    vector_for_each (stretch, stretches) {
        const struct lsda_site *site = vector_floor(sites, stretch->origin);
        for (site = site ? site : sites->items;
             site && site < sites->items + sites->count && site->start < origin_end(stretch); site++)
            add_call_site(&part->call_sites,
                          (struct lsda_site){moved(stretch, site->start), moved(stretch, site->end),
                                             entry_new_address(emitter, site->landing_pad), site->action});
    }
}

void describe_unwinding(const struct emitter *emitter, const struct unwind_info *original,
                        const stretch_vector *stretches, struct part *part)
{
    if (original->has_exception_table)
        move_call_sites(emitter, &original->sites, stretches, part);
    encode_rows(&original->rows, stretches, part);
    part->has_exception_table = original->has_exception_table;
}

static void write_exception_tables(struct emitter *emitter)
{
    size_t start = emitter->data.count;
    for (size_t i = 0; i < emitter->plan->functions.count; i++) {
        struct placed_function *placed = &emitter->functions[i];
        for (struct part *part = placed->parts; part < placed->parts + PART_KINDS; part++)
            if (part->size && part->has_exception_table)
                part->lsda = lsda_write(&emitter->data, emitter->data_address, fde_start(part), &part->call_sites,
                                        &placed->handlers);
    }
    add_data_section(emitter, ".graft.except_table", start, 1);
}

static void add_copies(const struct emitter *emitter, struct cfi_writer *writer)
{
    const struct program *program = emitter->program;
    for (size_t i = 0; i < emitter->plan->functions.count; i++) {
        const struct function *function = emitter->plan->functions.items[i].function;
        bool is_thunk = function_is_import(function);
        const struct cfi_entry *model = is_thunk ? NULL : function_first_fragment(program, function)->unwind_entry;
        if (!model && !is_thunk)
            continue;
        struct cfi_cie cie = cfi_standard_cie(model ? cfi_entry_cie(&program->eh_frame, model) : NULL);
        for (const struct part *part = emitter->functions[i].parts; part < emitter->functions[i].parts + PART_KINDS;
             part++) {
            uint64_t start = fde_start(part);
            struct cfi_fde fde = {start, part->address + part->size - start, part->lsda,
                                  buffer_span(&part->unwind_program, 0)};
            if (part->size)
                cfi_writer_add(writer, &cie, &fde);
        }
    }
}

/* Makes a trampoline unwind as the patch that leads to it. One in padding needs an FDE for that. For one inside a
 * function, plan_patches has made sure that the function's own FDE will do. */
static void add_trampoline(const struct program *program, const struct plan_patch *patch, struct cfi_writer *writer)
{
    const struct cfi_entry *entry = cfi_table_find(&program->eh_frame, patch->address);
    cfi_row_vector rows = {0};
    if (entry && !cfi_table_find(&program->eh_frame, patch->trampoline) &&
        cfi_entry_rows(&program->eh_frame, entry, &rows)) {
        byte_buffer instructions = {0};
        struct cfi_encoder encoder;
        struct cfi_cie cie = cfi_standard_cie(NULL);
        cfi_encoder_init(&encoder, &instructions);
        cfi_encode_row(&encoder, 0, &vector_floor(&rows, patch->address)->row);
        cfi_writer_add(writer, &cie,
                       &(struct cfi_fde){patch->trampoline, X86_JUMP_SIZE, 0, buffer_span(&instructions, 0)});
        vector_deinit(&instructions);
    }
    vector_deinit(&rows);
}

static struct error *add_runtime(const struct placed_runtime *runtime, struct cfi_writer *writer)
{
    struct cfi_table table;
    TRY(cfi_table_init(image_section_bytes(&runtime->image, image_section(&runtime->image, ".eh_frame")), 0, &table));
    cfi_writer_add_table(writer, &table, runtime->shift);
    cfi_table_deinit(&table);
    return NULL;
}

static void append_section(struct emitter *emitter, const char *name, const byte_buffer *contents, uint64_t alignment)
{
    size_t start = emitter->data.count;
    buffer_append(&emitter->data, contents->items, contents->count);
    add_data_section(emitter, name, start, alignment);
}

/* Whether the file can do without its old .eh_frame, as far as the FDEs tell: none has its exception table in there. An
 * instrumented file keeps it, since its size does not matter and it may be put into a running process. */
static bool can_spare_old_frames(const struct emitter *emitter)
{
    const struct program *program = emitter->program;
    vector_for_each (entry, &program->eh_frame.entries)
        if (old_frames_hold(program->movables.frames, entry->fde.lsda))
            return false;
    return !emitter->plan->runtime.kind;
}

struct error *write_unwind_tables(struct emitter *emitter)
{
    emitter->extension.may_cut_old_frames = can_spare_old_frames(emitter);
    write_exception_tables(emitter);
    buffer_align(&emitter->data, 8);
    struct cfi_writer writer = {.address = emitter->data_address + emitter->data.count};
    cfi_writer_add_table(&writer, &emitter->program->eh_frame, 0);
    add_copies(emitter, &writer);
    vector_for_each (patch, &emitter->plan->patches)
        if (patch->trampoline)
            add_trampoline(emitter->program, patch, &writer);
    struct error *error = add_runtime(&emitter->runtime, &writer);

    byte_buffer header = {0};
    cfi_writer_finish(&writer, &header);
    append_section(emitter, ".eh_frame", &writer.section, 8);
    append_section(emitter, ".eh_frame_hdr", &header, 4);
    vector_deinit(&header);
    cfi_writer_deinit(&writer);
    return error;
}
