/* Loads a program: finds the executable ranges, makes a fragment of each FDE, and runs the steps of
 * rewrite/program/survey.h. */
#include "base/memory.h"
#include "base/threads/parallel.h"
#include "rewrite/program/survey.h"
#include "rewrite/program/unwind_table.h"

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

/* Finds the executable ranges, by sections if the file has any and otherwise by segments, and allocates their marks. */
static struct error *find_code(struct program *program)
{
    const struct image *image = program->image;
    vector_for_each (section, &image->sections)
        if (section->header.sh_flags & SHF_EXECINSTR)
            add_code(program, section->header.sh_addr, section->header.sh_size);
    vector_for_each (segment, &image->segments) {
        /* A call of an absent weak function leads to the ELF header, which is no code even in an executable segment. */
        uint64_t header_size = segment->p_offset ? 0 : min_u64(sizeof(Elf64_Ehdr), segment->p_filesz);
        if (!image->sections.count && segment->p_type == PT_LOAD)
            add_code(program, segment->p_vaddr + header_size, segment->p_filesz - header_size);
    }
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

void program_index_fragments(struct program *program)
{
    uint32_t first = 0;
    program->fragment_index.count = 0;
    for (uint64_t offset = 0; offset < program->code_size; offset += FRAGMENT_STRIDE) {
        while (first < program->fragments.count && program->fragments.items[first].end <= program->code_start + offset)
            first++;
        vector_push(&program->fragment_index, first);
    }
}

/* Makes a fragment of each FDE. FDEs that overlap become one fragment, which cannot move. */
static void add_fde_fragments(struct program *program)
{
    vector_for_each (entry, &program->eh_frame.entries) {
        struct span code = program_code_at(program, entry->fde.start);
        if (!code.size)
            continue;
        struct fragment fragment = {.start = entry->fde.start, .unwind_entry = entry, .next = NO_INDEX};
        fragment.end = min_u64(entry->fde.start + entry->fde.size, code.address + code.size);
        struct fragment *previous = program->fragments.count ? vector_last(&program->fragments) : NULL;
        if (previous && previous->end > fragment.start) {
            fragment_pin(previous, STAY_OVERLAPPING_FDES);
            previous->end = max_u64(previous->end, fragment.end);
        } else {
            vector_push(&program->fragments, fragment);
        }
    }
}

struct parallel_survey {
    struct program *program;
    xref_vector xrefs[PARALLEL_MAX_WORKERS];
};

static void survey_one(void *context, size_t index, size_t worker)
{
    struct parallel_survey *survey = context;
    survey_fragment(survey->program, &survey->program->fragments.items[index], &survey->xrefs[worker]);
}

static void survey_fde_fragments(struct program *program, xref_vector *xrefs)
{
    struct parallel_survey survey = {.program = program};
    parallel_for(program->fragments.count, survey_one, &survey);
    for (size_t worker = 0; worker < PARALLEL_MAX_WORKERS; worker++) {
        vector_for_each (xref, &survey.xrefs[worker])
            vector_push(xrefs, *xref);
        vector_deinit(&survey.xrefs[worker]);
    }
    vector_sort_by_key(xrefs); /* so that nothing depends on which thread took which fragment */
}

/* Fills `stub_indices` from the PLT stubs that direct branches lead to. */
static void note_stub_indices(struct program *program, const xref_vector *xrefs)
{
    uint64_t previous = 0;
    vector_for_each (xref, xrefs) {
        struct plt_stub stub;
        if (!xref_is_direct_branch(xref) || xref->target == previous)
            continue;
        previous = xref->target;
        if (program_read_stub(program, xref->target, &stub) && stub.got_slot && stub.index != NO_INDEX)
            *map_at(&program->stub_indices, stub.got_slot->address) = stub.index;
    }
}

static void find_functions(struct program *program)
{
    xref_vector xrefs = {0};
    address_vector pointers = {0};
    add_fde_fragments(program);
    program_index_fragments(program);
    survey_fde_fragments(program, &xrefs);
    mark_pointers(program, &pointers);
    discover_functions(program, &xrefs);
    mark_hidden_code(program);
    mark_tables(program, &xrefs);
    note_stub_indices(program, &xrefs);
    join_fragments(program, &xrefs);
    check_personalities(program);
    pin_address_bound_code(program, &xrefs, &pointers);
    summarize_flags(program, &xrefs, &pointers);
    vector_deinit(&pointers);
    vector_deinit(&xrefs);
}

static struct error *load(struct program *program)
{
    TRY(image_read_relocations(program->image, &program->relocations));
    TRY(find_code(program));
    TRY(read_eh_frame(program->image, &program->relocations, &program->eh_frame));
    program->got = image_section_bytes(program->image, image_section(program->image, ".got"));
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
