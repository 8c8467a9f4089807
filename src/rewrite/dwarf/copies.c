/* Reads the original's debug sections, has the new units appended to them, and hands them to the ELF writer.
 * `debug_file` is the file with the DWARF: the original itself, or its separate debug file. */
#include "base/memory.h"
#include "base/numbers.h"
#include "rewrite/dwarf/writer.h"
#include "symbolize/debug_file.h"

#include <dwarf.h>
#include <libdeflate.h>
#include <string.h>

#define SUPPLEMENT_LINK ".gnu_debugaltlink"

static const char *const section_names[DEBUG_SECTIONS] = {
    ".debug_info", ".debug_abbrev", ".debug_line", ".debug_ranges", ".debug_rnglists", ".debug_aranges", ".debug_addr"};

/* Whether the units' lengths add up to the section's. Readers step from unit to unit by those lengths, and would
 * otherwise never come to the new ones. */
static bool units_fill_section(struct span section)
{
    struct cursor cursor = cursor_over(section);
    while (cursor_remaining(&cursor)) {
        uint64_t length = cursor_u32(&cursor);
        cursor_take(&cursor, length == UINT32_MAX ? cursor_u64(&cursor) : length);
    }
    return !cursor.failed;
}

static struct error *read_sections(const struct image *debug_file, struct dwarf_writer *writer)
{
    if (!image_section(debug_file, section_names[DEBUG_INFO]))
        return error_create(
            "its DWARF is compressed in an old way; mend that with `objcopy --compress-debug-sections`");
    bool is_sound = writer->index->file.dwarf;
    for (size_t i = 0; i < DEBUG_SECTIONS; i++) {
        const struct section *section = image_section(debug_file, section_names[i]);
        struct span bytes = image_section_bytes(debug_file, section);
        if (bytes.size && (section->header.sh_flags & SHF_COMPRESSED))
            is_sound &= inflate_debug_section(bytes, &writer->sections[i]);
        else
            buffer_append(&writer->sections[i], bytes.bytes, bytes.size);
    }
    is_sound = is_sound && units_fill_section(buffer_span(&writer->sections[DEBUG_INFO], 0));
    return is_sound ? NULL : error_create("its DWARF is damaged");
}

static bool has_unreadable_lines(struct indexed_unit *unit)
{
    return dwarf_hasattr(&unit->entry, DW_AT_stmt_list) &&
           dwarf_getsrclines(&unit->entry, &(Dwarf_Lines *){NULL}, &(size_t){0}) != 0;
}

static bool has_left_out_units(const struct dwarf_index *index)
{
    vector_for_each (unit, &index->units)
        if (unit->is_read && has_unreadable_lines(unit))
            return true;
    return index->has_damage;
}

/* Groups the copies by their original's unit, and writes one new unit for each group. */
static void write_units(struct dwarf_writer *writer, const copied_function_vector *copies)
{
    struct member {
        uint64_t unit;
        const struct copied_function *function;
    };
    VECTOR(struct member) members = {0};
    vector_for_each (function, copies) {
        const struct indexed_unit *unit = dwarf_index_unit_at(writer->index, function->original);
        if (unit && function->pieces.count)
            vector_push(&members, (struct member){(uint64_t)(unit - writer->index->units.items), function});
    }
    vector_sort_by_key(&members);
    write_abbreviations(writer);
    for (size_t next = 0; next < members.count;) {
        uint64_t number = members.items[next].unit;
        struct new_unit unit = {writer, &writer->index->units.items[number]};
        for (; next < members.count && members.items[next].unit == number; next++)
            new_unit_add(&unit, members.items[next].function);
        write_unit(&unit);
        new_unit_deinit(&unit);
    }
    vector_deinit(&members);
}

static void deflate_section(struct unloaded_section *section)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    byte_buffer plain = section->contents;
    if (!compressor)
        return;
    section->contents = (byte_buffer){0};
    section->header.sh_flags = SHF_COMPRESSED;
    section->header.sh_addralign = _Alignof(Elf64_Chdr);
    buffer_append(&section->contents, &(Elf64_Chdr){ELFCOMPRESS_ZLIB, 0, plain.count, 1}, sizeof(Elf64_Chdr));
    size_t room = libdeflate_zlib_compress_bound(compressor, plain.count);
    uint8_t *packed = buffer_extend(&section->contents, room);
    section->contents.count -= room - libdeflate_zlib_compress(compressor, plain.items, plain.count, packed, room);
    libdeflate_free_compressor(compressor);
    vector_deinit(&plain);
}

static void add_changed_sections(const struct image *debug_file, struct dwarf_writer *writer,
                                 struct extension *extension)
{
    for (size_t i = 0; i < DEBUG_SECTIONS; i++) {
        struct unloaded_section section = {
            section_names[i], {.sh_type = SHT_PROGBITS, .sh_addralign = 1}, writer->sections[i]};
        if (!section.contents.count)
            continue;
        writer->sections[i] = (byte_buffer){0};
        if (image_section(debug_file, section_names[DEBUG_INFO])->header.sh_flags & SHF_COMPRESSED)
            deflate_section(&section);
        vector_push(&extension->debug_sections, section);
    }
}

/* Whether a debug section goes into the output unchanged. Indexes of names are dropped, since gdb would look at no
 * unit that an index leaves out. */
static bool is_kept(const struct section *section)
{
    bool is_kept =
        section_is_debug(section) && strcmp(section->name, ".debug_names") != 0 &&
        (strncmp(section->name, ".debug_", strlen(".debug_")) == 0 || strcmp(section->name, SUPPLEMENT_LINK) == 0);
    for (size_t i = 0; i < DEBUG_SECTIONS; i++)
        is_kept &= strcmp(section->name, section_names[i]) != 0;
    return is_kept;
}

/* Adds a section as it is, except for the link to a supplementary file. That may be relative to the file that had
 * it, so it gets the path that it led to. */
static void add_kept_section(const struct image *debug_file, const struct section *section, struct extension *extension)
{
    struct unloaded_section kept = {section->name, section->header};
    struct cursor bytes = cursor_over(image_section_bytes(debug_file, section));
    char *supplement = strcmp(section->name, SUPPLEMENT_LINK) == 0 ? debug_file_supplement(debug_file) : NULL;
    if (supplement && *cursor_text(&bytes))
        buffer_text(&kept.contents, supplement);
    struct span rest = cursor_take(&bytes, cursor_remaining(&bytes));
    buffer_append(&kept.contents, rest.bytes, rest.size);
    vector_push(&extension->debug_sections, kept);
    free(supplement);
}

/* Whether the debug file numbers its loaded sections as the image does. Only then can its symbols be taken over,
 * since they name their sections by number. */
static bool has_same_sections(const struct image *image, const struct image *debug)
{
    for (size_t i = 0; i < image->sections.count; i++) {
        const Elf64_Shdr *header = &image->sections.items[i].header;
        if ((header->sh_flags & SHF_ALLOC) &&
            (i >= debug->sections.count || debug->sections.items[i].header.sh_addr != header->sh_addr))
            return false;
    }
    return true;
}

static struct error *add_sections(const struct image *debug_file, struct dwarf_writer *writer,
                                  const copied_function_vector *copies, struct extension *extension)
{
    TRY(read_sections(debug_file, writer));
    vector_for_each (patch, &extension->patches)
        vector_push(&writer->patches, (struct address_range){patch->address, patch->address + patch->size});
    vector_sort_by_key(&writer->patches);
    keep_breakpoints_off_patches(writer);
    write_units(writer, copies);
    for (size_t i = 0; i < DEBUG_SECTIONS; i++)
        if (writer->sections[i].count > UINT32_MAX)
            return error_create("its DWARF would outgrow 4 GiB");
    add_changed_sections(debug_file, writer, extension);
    vector_for_each (section, &debug_file->sections)
        if (is_kept(section))
            add_kept_section(debug_file, section, extension);
    return NULL;
}

struct error *describe_copies(struct source_map *sources, const copied_function_vector *copies,
                              struct extension *extension)
{
    const struct image *debug_file = source_map_dwarf_image(sources);
    struct dwarf_writer writer = {source_map_index(sources)};
    struct error *error = add_sections(debug_file, &writer, copies, extension);
    if (!error && sources->debug.path && has_same_sections(&sources->image, debug_file))
        extension->debug_symbols = image_static_symbols(debug_file);
    error = error_about("the copies get no debug information", error);
    if (!error && has_left_out_units(writer.index))
        error = error_create("some units of its DWARF are damaged, so their copies get no debug information");
    for (size_t i = 0; i < DEBUG_SECTIONS; i++)
        vector_deinit(&writer.sections[i]);
    vector_deinit(&writer.patches);
    return error;
}
