/* Finds the code addresses that data holds. A position-independent file lists them in its relocations. In any
 * other, each word that looks like one has to count. */
#include "rewrite/program/survey.h"

#include <string.h>

uint64_t pointer_target(const struct program *program, uint64_t pointer)
{
    const struct relocation *relocation = relocation_at(&program->relocations, pointer);
    if (relocation || program->is_position_independent)
        return relocation ? relocation->target : 0;
    struct cursor cursor = image_cursor(program->image, pointer);
    return cursor_u64(&cursor);
}

static void note_pointer(struct program *program, uint64_t pointer, uint64_t target, address_vector *pointers)
{
    if (!in_range(target, program->code_start, program->code_size + 1))
        return;
    program_mark(program, target, MARK_POINTER);
    vector_push(pointers, pointer);
}

/* Scans a file at a fixed address, at every multiple of four. An aligned 64-bit word outside all fragments that
 * leads into the code is a pointer. Any other 32 bits that lead to an instruction only make that suspect. */
static void scan_words(struct program *program, struct span bytes, address_vector *pointers)
{
    for (uint64_t offset = align_up(bytes.address, 4) - bytes.address; offset + 4 <= bytes.size; offset += 4) {
        uint64_t word = 0;
        uint64_t pointer = bytes.address + offset;
        memcpy(&word, bytes.bytes + offset, offset + 8 <= bytes.size ? 8 : 4);
        bool is_whole = in_range(word, program->code_start, program->code_size) && pointer % 8 == 0;
        if (!is_whole && !in_range((uint32_t)word, program->code_start, program->code_size))
            continue;
        if (is_whole && !program_fragment_at(program, pointer))
            note_pointer(program, pointer, word, pointers);
        else if (program_marks(program, (uint32_t)word) & MARK_INSTRUCTION)
            program_mark(program, (uint32_t)word, MARK_SUSPECT);
    }
}

/* A packed structure may hold a label at any offset. */
static void scan_unaligned_words(struct program *program, struct span bytes, address_vector *pointers)
{
    for (uint64_t offset = 0, word; offset + sizeof word <= bytes.size; offset++) {
        memcpy(&word, bytes.bytes + offset, sizeof word);
        if ((bytes.address + offset) % sizeof word == 0 || !in_range(word, program->code_start, program->code_size))
            continue;
        vector_push(pointers, bytes.address + offset);
        if (program_marks(program, word) & MARK_INSTRUCTION)
            program_mark(program, word, MARK_SUSPECT);
    }
}

/* Assembly often gives a symbol no type, and then it may name a table as well as a function. */
static uint8_t mark_of_symbol(const struct program *program, const struct symbol *symbol)
{
    const struct fragment *fragment = program_fragment_at(program, symbol->address);
    if (!symbol->is_exported)
        return MARK_SUSPECT;
    return symbol_is_function(symbol) || (fragment && fragment->start == symbol->address) ? MARK_CALLED : MARK_POINTER;
}

static void mark_symbols(struct program *program)
{
    vector_for_each (symbol, &program->symbols) {
        if (symbol->type != STT_OBJECT)
            program_mark(program, symbol->address, mark_of_symbol(program, symbol));
        uint64_t end = min_u64(symbol->address + symbol->size, program->code_start + program->code_size);
        for (uint64_t byte = max_u64(symbol->address, program->code_start); symbol->type == STT_OBJECT && byte < end;
             byte++)
            program_mark(program, byte, MARK_READ);
    }
    /* A tracer's breakpoint must not fall inside a patch. */
    vector_for_each (probe, &program->sdt_probes)
        program_mark(program, probe->address, MARK_SUSPECT);
}

/* Marks what the kernel, the loader and libc call: the entry point, constructors and destructors. */
static void mark_start_up_code(struct program *program)
{
    static const int64_t arrays[][2] = {
        {DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ}, {DT_INIT_ARRAY, DT_INIT_ARRAYSZ}, {DT_FINI_ARRAY, DT_FINI_ARRAYSZ}};
    const struct image *image = program->image;
    address_vector called = {0};
    vector_push(&called, image->header.e_entry);
    vector_push(&called, image_dynamic_value(image, DT_INIT));
    vector_push(&called, image_dynamic_value(image, DT_FINI));
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        struct span array =
            image_bytes(image, image_dynamic_value(image, arrays[i][0]), image_dynamic_value(image, arrays[i][1]));
        for (uint64_t offset = 0; offset < array.size; offset += 8)
            vector_push(&called, pointer_target(program, array.address + offset));
    }
    vector_for_each (address, &called)
        if (*address)
            program_mark(program, *address, MARK_CALLED);
    vector_deinit(&called);
}

void mark_pointers(struct program *program, address_vector *pointers)
{
    vector_for_each (relocation, &program->relocations) {
        for (uint64_t i = 0; i < 8; i++)
            program_mark(program, relocation->address + i, MARK_READ);
        if (relocation->target)
            note_pointer(program, relocation->address, relocation->target, pointers);
    }
    vector_for_each (segment, &program->image->segments)
        if (segment->p_type == PT_LOAD && !program->is_position_independent)
            scan_words(program, image_segment_bytes(program->image, segment), pointers);
    vector_for_each (segment, &program->image->segments)
        if (segment->p_type == PT_LOAD && !program->is_position_independent && !(segment->p_flags & PF_X))
            scan_unaligned_words(program, image_segment_bytes(program->image, segment), pointers);
    addresses_sort_unique(pointers);
    mark_symbols(program);
    mark_start_up_code(program);
}
