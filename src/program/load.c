#include "base/memory.h"
#include "base/parallel.h"
#include "cfi/search.h"
#include "program/entry_state.h"
#include "program/survey.h"

static struct error *read_frames(struct program *program)
{
    const struct image *image = program->image;
    const struct section *section = image_section(image, ".eh_frame");
    struct span header = image_segment_bytes(image, image_segment(image, PT_GNU_EH_FRAME));
    struct span frames = image_section_bytes(image, section);
    uint64_t address = 0;
    uint64_t count = UINT64_MAX;
    if (header.size && !cfi_read_header(header, &address, &count))
        return error_create("its .eh_frame_hdr is damaged; get a sound copy of the file");
    vector_for_each (segment, &image->segments)
        if (!address && !section && !image->sections.count && segment->p_type == PT_LOAD)
            address = cfi_search_section(image_segment_bytes(image, segment));
    if (address && !section) {
        struct cursor cursor = image_cursor(image, address);
        frames = cursor_take(&cursor, cursor_remaining(&cursor));
    }
    if (relocations_touch(&program->relocations, frames.address, section ? frames.size : 0))
        return error_create("the loader relocates its .eh_frame; build it with -fPIC");
    TRY(cfi_table_init(frames, count ? count : UINT64_MAX, &program->frames));
    if (count != UINT64_MAX && program->frames.entries.count < count / 2)
        return error_create("its .eh_frame is damaged: it has fewer records than its index; get a sound copy");
    return NULL;
}

static void add_code(struct program *program, uint64_t address, uint64_t size)
{
    const Elf64_Phdr *segment = image_segment_at(program->image, address);
    struct span code = image_bytes(program->image, address, size);
    if (code.size && (segment->p_flags & PF_X) && !program_code_at(program, address).size)
        vector_push(&program->code, code);
}

static int compare_spans(const void *a, const void *b)
{
    return compare_u64(((const struct span *)a)->address, ((const struct span *)b)->address);
}

static struct error *find_code(struct program *program)
{
    const struct image *image = program->image;
    vector_for_each (section, &image->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            add_code(program, section->header.sh_addr, section->header.sh_size);
    for (size_t i = 0; !image->sections.count && i < image->segments.count; i++)
        if (image->segments.items[i].p_type == PT_LOAD)
            add_code(program, image->segments.items[i].p_vaddr, image->segments.items[i].p_filesz);
    vector_sort(&program->code, compare_spans);
    vector_for_each (code, &program->code) {
        if (code == program->code.items)
            program->code_start = code->address;
        else if (code->address < program->code_start + program->code_size)
            return error_create("has code sections that overlap; get a sound copy of the file");
        program->code_size = code->address + code->size - program->code_start;
    }
    if (program->code_size > IMAGE_MAX_CODE_SPAN)
        return error_create("its code spans more than Graft's limit of 1 GiB, out of reach of relative branches");
    program->marks = allocate(program->code_size, sizeof *program->marks);
    return NULL;
}

static void add_framed_fragments(struct program *program)
{
    vector_for_each (entry, &program->frames.entries) {
        struct span code = program_code_at(program, entry->fde.start);
        if (!code.size)
            continue;
        struct fragment fragment = {.start = entry->fde.start, .frame = entry, .next = NO_INDEX};
        fragment.end = min_u64(entry->fde.start + entry->fde.size, code.address + code.size);
        struct fragment *previous = program->fragments.count ? vector_last(&program->fragments) : NULL;
        if (previous && previous->end > fragment.start) {
            fragment_pin(previous, STAY_OVERLAPPING_FRAMES);
            previous->end = max_u64(previous->end, fragment.end);
        } else {
            vector_push(&program->fragments, fragment);
        }
    }
}

struct parallel_survey {
    struct program *program;
    link_vector links[PARALLEL_MAX_WORKERS];
};

static void survey_one(void *context, size_t index, size_t worker)
{
    struct parallel_survey *survey = context;
    survey_fragment(survey->program, &survey->program->fragments.items[index], &survey->links[worker]);
}

static void survey_framed_fragments(struct program *program, link_vector *links)
{
    struct parallel_survey survey = {.program = program};
    parallel_for(program->fragments.count, survey_one, &survey);
    for (size_t worker = 0; worker < PARALLEL_MAX_WORKERS; worker++) {
        vector_for_each (link, &survey.links[worker])
            vector_push(links, *link);
        vector_deinit(&survey.links[worker]);
    }
    vector_sort_by_key(links); /* so that nothing depends on which thread took which fragment */
}

static void find_functions(struct program *program)
{
    link_vector links = {0};
    address_vector pointer_slots = {0};
    add_framed_fragments(program);
    program_index_fragments(program);
    survey_framed_fragments(program, &links);
    mark_pointers(program, &pointer_slots);
    discover_functions(program, &links);
    mark_hidden_code(program);
    mark_tables(program, &links);
    pin_address_bound_code(program, &links, &pointer_slots);
    join_fragments(program, &links);
    find_entry_state(program);
    vector_deinit(&pointer_slots);
    vector_deinit(&links);
}

static struct error *load(struct program *program)
{
    TRY(image_read_relocations(program->image, &program->relocations));
    TRY(find_code(program));
    TRY(read_frames(program));
    image_read_symbols(program->image, &program->symbols);
    image_read_sdt_probes(program->image, &program->sdt_probes);
    movables_init(program->image, &program->relocations, &program->movables);
    find_functions(program);
    return NULL;
}

struct error *program_load(const struct image *image, struct program *program)
{
    *program = (struct program){
        .image = image,
        .is_position_independent = image_is_position_independent(image),
    };
    struct error *error = error_about(image->path, load(program));
    if (error)
        program_deinit(program);
    return error;
}
