/* Lists a file's variables from its symbols and sections, and its allocation sites from the allocator events. */
#include "rewrite/probes/data_description.h"

#include "recording/memory/data_format.h"
#include "rewrite/probes/data_types.h"

static uint64_t end_of_variables(const data_variable_vector *variables)
{
    return variables->count ? vector_last(variables)->address + vector_last(variables)->size : 0;
}

/* Adds what the variables so far leave of the range. */
static void add_rest(data_variable_vector *variables, uint64_t start, uint64_t end, const char *name)
{
    start = max_u64(start, end_of_variables(variables));
    if (start < end)
        vector_push(variables, (struct data_variable){start, end - start, name});
}

/* Covers a section with its symbols, and the gaps between them with its own name. Of symbols that overlap, the first
 * wins. Both lists are sorted. */
static void add_section(const struct data_variable *section, const data_variable_vector *symbols,
                        data_variable_vector *variables)
{
    uint64_t end = section->address + section->size;
    for (size_t i = vector_lower_bound(symbols, section->address); i < symbols->count; i++) {
        const struct data_variable *symbol = &symbols->items[i];
        if (symbol->address >= end)
            break;
        add_rest(variables, section->address, symbol->address, section->name);
        if (symbol->address >= end_of_variables(variables))
            add_rest(variables, symbol->address, symbol->address + min_u64(symbol->size, end - symbol->address),
                     symbol->name);
    }
    add_rest(variables, section->address, end, section->name);
}

/* A file without section headers has only its segments to go by. */
static data_variable_vector list_sections(const struct image *image)
{
    data_variable_vector sections = {0};
    vector_for_each (section, &image->sections)
        if ((section->header.sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
            vector_push(&sections,
                        (struct data_variable){section->header.sh_addr, section->header.sh_size, section->name});
    bool has_sections = sections.count;
    vector_for_each (segment, &image->segments)
        if (!has_sections && segment->p_type == PT_LOAD)
            vector_push(&sections,
                        (struct data_variable){segment->p_vaddr, segment->p_memsz,
                                               segment->p_flags & PF_W ? "(writable data)" : "(read-only data)"});
    vector_sort_by_key(&sections);
    return sections;
}

static void add_variables(const struct program *program, const struct source_map *sources, struct module_data *data)
{
    data_variable_vector symbols = {0};
    data_variable_vector sections = list_sections(program->image);
    vector_for_each (symbol, sources->symbols.count ? &sources->symbols : &program->symbols)
        if (symbol->size && !symbol_is_function(symbol))
            vector_push(&symbols, (struct data_variable){symbol->address, symbol->size, symbol->name});
    vector_for_each (section, &sections)
        add_section(section, &symbols, &data->variables);
    vector_deinit(&sections);
    vector_deinit(&symbols);
}

/* Only a program's block of thread-local variables has a place that is known ahead of time. */
static void add_thread_locals(const struct image *image, const struct source_map *sources, struct module_data *data)
{
    const Elf64_Phdr *block = image_segment(image, PT_TLS);
    bool is_program = image->header.e_type == ET_EXEC || (image_dynamic_value(image, DT_FLAGS_1) & DF_1_PIE);
    if (!block || !is_program || __builtin_popcountll(block->p_align) > 1)
        return;
    struct symbol_table table = image_static_symbols(sources->debug.path ? &sources->debug : image);
    data_variable_vector symbols = {0};
    for (size_t i = 0; i < symbol_table_count(&table); i++) {
        Elf64_Sym entry = symbol_table_entry(&table, i);
        if (ELF64_ST_TYPE(entry.st_info) == STT_TLS && entry.st_shndx != SHN_UNDEF && entry.st_size)
            vector_push(&symbols,
                        (struct data_variable){entry.st_value, entry.st_size, symbol_table_name(&table, &entry)});
    }
    vector_sort_by_key(&symbols);
    data->thread_block_size = align_up(block->p_memsz, max_u64(block->p_align, 1));
    add_section(&(struct data_variable){0, block->p_memsz, ".tdata"}, &symbols, &data->thread_locals);
    vector_deinit(&symbols);
}

static void add_site(const struct program *program, struct source_map *sources, struct type_finder *finder,
                     uint64_t address, enum allocator_function function)
{
    source_frame_vector frames = {0};
    source_map_find(sources, address, &frames);
    const struct source_frame *frame = frames.items;
    while (frame < vector_last(&frames) && frame->file && is_system_header(frame->file))
        frame++;
    bool returns_block = function < ALLOCATOR_STRDUP && function != ALLOCATOR_POSIX_MEMALIGN;
    if (frame->file)
        vector_push(&finder->data->sites,
                    (struct data_site){address, frame->function ? frame->function : "", frame->file, frame->line,
                                       returns_block ? find_block_type(finder, program, address) : NO_TYPE});
    vector_deinit(&frames);
}

void describe_data(const struct program *program, struct source_map *sources, const struct traced_code *code,
                   byte_buffer *bytes)
{
    struct module_data data = {0};
    struct type_finder finder = {&data, source_map_index(sources)};
    add_variables(program, sources, &data);
    add_thread_locals(program->image, sources, &data);
    find_variable_types(&finder);
    for (const struct trace_run *run = code->runs; finder.index->units.count && run < code->runs + code->run_count;
         run++)
        if (point_of_event(run->event) <= POINT_TAIL_CALL && may_allocate(function_of_event(run->event)))
            add_site(program, sources, &finder, code->base + run->target, function_of_event(run->event));
    vector_sort_by_key(&data.sites);
    module_data_write(&data, bytes);
    type_finder_deinit(&finder);
    module_data_deinit(&data);
}
