/* Unwind information for the copies. The new .eh_frame repeats the old FDEs too, because debuggers read the one
 * section of that name. The old section stays where it is: a static program registers it at start-up. */
#include "binary/cfi/writer.h"
#include "rewrite/emit/emitter.h"

void original_frames_init(const struct program *program, const struct function *function,
                          struct original_frames *frames, struct lsda_handlers *handlers)
{
    *frames = (struct original_frames){0};
    for (const struct fragment *fragment = function_first_fragment(program, function);
         fragment && fragment->unwind_entry; fragment = fragment_next(program, fragment)) {
        cfi_entry_rows(&program->eh_frame, fragment->unwind_entry, &frames->rows);
        fragment_read_exceptions(program, fragment, &frames->sites, handlers);
        frames->has_exception_table |=
            fragment->unwind_entry->fde.lsda && cfi_entry_cie(&program->eh_frame, fragment->unwind_entry)->personality;
    }
    vector_sort_by_key(&frames->rows);
    vector_sort_by_key(&frames->sites);
}

void original_frames_deinit(struct original_frames *frames)
{
    vector_deinit(&frames->rows);
    vector_deinit(&frames->sites);
}

/* The original bytes that decide how a trace unwinds. */
static uint64_t origin_end(const struct trace *trace)
{
    return trace->origin + (trace->is_copy ? trace->size : 1);
}

/* Where `original`, which lies in the trace or beside it, comes to lie. */
static uint64_t moved(const struct trace *trace, uint64_t original)
{
    if (original <= trace->origin)
        return trace->address;
    return trace->address + (original < origin_end(trace) ? original - trace->origin : trace->size);
}

/* A landing pad is an offset from the FDE's start, and zero means none. So the FDE of a part that opens with one of
 * its own landing pads starts at the spare byte before it. */
static uint64_t frame_start(const struct part *part)
{
    vector_for_each (site, &part->call_sites)
        if (site->landing_pad == part->address && part->first)
            return part->address - 1;
    return part->address;
}

static void encode_rows(const cfi_row_vector *rows, const trace_vector *traces, struct part *part)
{
    struct cfi_encoder encoder;
    const struct cfi_placed_row *current = NULL;
    int16_t current_depth = 0;
    uint64_t start = frame_start(part);
    cfi_encoder_init(&encoder, &part->unwind_program);
    vector_for_each (trace, traces) {
        for (const struct cfi_placed_row *row = vector_floor(rows, trace->origin);
             row && row < rows->items + rows->count && row->start < origin_end(trace); row++) {
            if (row == current && trace->depth == current_depth)
                continue;
            struct cfi_row deepened = row->row;
            cfi_row_deepen(&deepened, trace->depth);
            cfi_encode_row(&encoder, moved(trace, row->start) - start, &deepened);
            current = row;
            current_depth = trace->depth;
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

static void move_call_sites(const struct emitter *emitter, const lsda_site_vector *sites, const trace_vector *traces,
                            struct part *part)
{
    vector_for_each (trace, traces) {
        const struct lsda_site *site = vector_floor(sites, trace->origin);
        for (site = site ? site : sites->items;
             site && site < sites->items + sites->count && site->start < origin_end(trace); site++)
            add_call_site(&part->call_sites,
                          (struct lsda_site){moved(trace, site->start), moved(trace, site->end),
                                             entry_new_address(emitter, site->landing_pad), site->action});
    }
}

void describe_frames(const struct emitter *emitter, const struct original_frames *original, const trace_vector *traces,
                     struct part *part)
{
    if (original->has_exception_table)
        move_call_sites(emitter, &original->sites, traces, part);
    encode_rows(&original->rows, traces, part);
    part->has_exception_table = original->has_exception_table;
}

static void write_exception_tables(struct emitter *emitter)
{
    size_t start = emitter->data.count;
    for (size_t i = 0; i < emitter->plan->functions.count; i++) {
        struct placed_function *placed = &emitter->functions[i];
        for (struct part *part = placed->parts; part < placed->parts + PART_KINDS; part++)
            if (part->size && part->has_exception_table)
                part->lsda = lsda_write(&emitter->data, emitter->data_address, frame_start(part), &part->call_sites,
                                        &placed->handlers);
    }
    add_data_section(emitter, ".graft.except_table", start, 1);
}

static void add_copies(const struct emitter *emitter, struct cfi_writer *writer)
{
    const struct program *program = emitter->program;
    for (size_t i = 0; i < emitter->plan->functions.count; i++) {
        const struct cfi_entry *model =
            function_first_fragment(program, emitter->plan->functions.items[i].function)->unwind_entry;
        if (!model)
            continue;
        struct cfi_cie cie = cfi_standard_cie(cfi_entry_cie(&program->eh_frame, model));
        for (const struct part *part = emitter->functions[i].parts; part < emitter->functions[i].parts + PART_KINDS;
             part++) {
            uint64_t start = frame_start(part);
            struct cfi_fde fde = {start, part->address + part->size - start, part->lsda,
                                  buffer_span(&part->unwind_program, 0)};
            if (part->size)
                cfi_writer_add(writer, &cie, &fde);
        }
    }
}

/* A trampoline unwinds as the patch that leads to it. In padding it needs an FDE for that; inside a function, the plan
 * has seen to it that the function's own will do. */
static void add_trampoline(const struct program *program, const struct plan_patch *patch, struct cfi_writer *writer)
{
    const struct cfi_entry *frame = cfi_table_find(&program->eh_frame, patch->address);
    cfi_row_vector rows = {0};
    if (frame && !cfi_table_find(&program->eh_frame, patch->trampoline) &&
        cfi_entry_rows(&program->eh_frame, frame, &rows)) {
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

struct error *write_frames(struct emitter *emitter)
{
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
