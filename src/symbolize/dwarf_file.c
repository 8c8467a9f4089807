/* Prepares a file's sections before libdw sees them. libdw would inflate every compressed section, and does not know
 * zstd. So this hides those that do not locate code, such as the large location lists, and inflates the others
 * itself. */
#include "symbolize/dwarf_file.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "symbolize/debug_file.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <libdeflate.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2,
    MAX_RATIO = 1100, /* a claim of better compression is damage: deflate cannot reach it */
};

/* Whether to hide a section from libdw. The link to a supplement is hidden because libdw would open that file even if
 * it is of another build. */
static bool is_needless(const char *name)
{
    static const char *const prefixes[] = {".debug_mac",   ".debug_pub",     ".debug_gnu_pub",   ".debug_frame",
                                           ".debug_names", ".debug_aranges", ".gnu_debugaltlink"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

/* Location lists are large, and seldom needed. They are kept only where that costs nothing. */
static bool is_costly_location_list(const char *name, const GElf_Shdr *header)
{
    return strncmp(name, ".debug_loc", strlen(".debug_loc")) == 0 && (header->sh_flags & SHF_COMPRESSED);
}

static bool inflate_bytes(uint32_t method, struct span packed, void *bytes, size_t size)
{
    if (method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(bytes, size, packed.bytes, packed.size) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = inflater && method == ELFCOMPRESS_ZLIB &&
                    libdeflate_zlib_decompress(inflater, packed.bytes, packed.size, bytes, size, NULL) == 0;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

bool inflate_debug_section(struct span section, byte_buffer *bytes)
{
    struct cursor cursor = cursor_over(section);
    Elf64_Chdr packing;
    if (!cursor_read(&cursor, &packing, sizeof packing) || packing.ch_size / MAX_RATIO > section.size)
        return false;
    vector_reserve(bytes, packing.ch_size + 1);
    bytes->count = packing.ch_size;
    return inflate_bytes(packing.ch_type, cursor_take(&cursor, cursor_remaining(&cursor)), bytes->items, bytes->count);
}

static bool inflate_section(struct dwarf_file *file, Elf_Scn *section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    byte_buffer bytes = {0};
    bool is_whole = data && inflate_debug_section((struct span){data->d_buf, data->d_size, 0}, &bytes);
    vector_push(&file->inflated, bytes.items);
    if (!is_whole)
        return false;
    data->d_buf = bytes.items;
    data->d_size = bytes.count;
    data->d_type = ELF_T_BYTE;
    return true;
}

static void prepare_sections(struct dwarf_file *file)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        const char *name = section_name(file->elf, section);
        if (strcmp(name, ".debug_line") == 0 || strcmp(name, ".zdebug_line") == 0)
            file->lines = section;
        if (!gelf_getshdr(section, &header) || (strncmp(name, ".debug_", strlen(".debug_")) != 0 && !is_needless(name)))
            continue;
        if (is_needless(name) || (!file->has_locations && is_costly_location_list(name, &header)) ||
            ((header.sh_flags & SHF_COMPRESSED) && !inflate_section(file, section)))
            header.sh_type = SHT_NOBITS;
        header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
        gelf_update_shdr(section, &header);
    }
}

static void open_path(const char *path, bool has_locations, struct dwarf_file *file)
{
    elf_version(EV_CURRENT);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would wait for a writer */
    *file = (struct dwarf_file){.elf = descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL),
                                .descriptor = descriptor,
                                .has_locations = has_locations};
    if (!file->elf) {
        if (descriptor >= 0)
            close(descriptor);
        return;
    }
    prepare_sections(file);
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static void open_image(const struct image *image, bool has_locations, struct dwarf_file *file)
{
    open_path(image->path, has_locations, file);
    char *supplement = file->dwarf ? debug_file_supplement(image) : NULL;
    if (supplement) {
        file->supplement = allocate(1, sizeof *file->supplement);
        open_path(supplement, false, file->supplement);
        if (file->supplement->dwarf)
            dwarf_setalt(file->dwarf, file->supplement->dwarf);
    }
    free(supplement);
}

void dwarf_file_open(const struct image *image, struct dwarf_file *file)
{
    open_image(image, false, file);
}

void dwarf_file_open_with_locations(const struct image *image, struct dwarf_file *file)
{
    open_image(image, true, file);
}

void dwarf_file_open_path(const char *path, struct dwarf_file *file)
{
    open_path(path, false, file);
}

Elf_Data *dwarf_file_section(const struct dwarf_file *file, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        Elf_Data *data = strcmp(section_name(file->elf, section), name) == 0 ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf)
            return data;
    }
    return NULL;
}

void dwarf_file_hide_dropped_lines(struct dwarf_file *file, uint64_t offset)
{
    static const uint8_t start_at_zero[3 + sizeof(uint64_t)] = {0, 1 + sizeof(uint64_t), DW_LNE_set_address};
    const Elf_Data *data = elf_getdata(file->lines, NULL);
    if (!data || !data->d_buf)
        return;
    struct cursor cursor = cursor_at((struct span){data->d_buf, data->d_size, 0}, offset);
    uint64_t size = cursor_u32(&cursor);
    struct span table = cursor_take(&cursor, size == UINT32_MAX ? cursor_u64(&cursor) : size);
    if (!table.bytes)
        return;
    const uint8_t *end = table.bytes + table.size;
    for (uint8_t *next = (uint8_t *)table.bytes;
         (next = memmem(next, (size_t)(end - next), start_at_zero, sizeof start_at_zero));)
        next[sizeof start_at_zero - 1] = DROPPED_ADDRESSES >> 56;
}

void dwarf_file_close(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    if (file->elf) {
        elf_end(file->elf);
        close(file->descriptor);
    }
    if (file->supplement)
        dwarf_file_close(file->supplement);
    free(file->supplement);
    vector_for_each (bytes, &file->inflated)
        free(*bytes);
    vector_deinit(&file->inflated);
    *file = (struct dwarf_file){0};
}
