/* Parses and validates an ELF file's headers. Every segment and section is checked against the file's size on opening,
 * so that the accessors need not check again. */
#include "binary/elf/image.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <string.h>

#define USER_ADDRESS_LIMIT (UINT64_C(1) << 47)

static struct error *truncated(const char *what)
{
    return error_create("is truncated or damaged: %s outside the file; get a whole copy", what);
}

static bool file_holds(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->file.size && size <= image->file.size - offset;
}

static struct error *read_header(struct image *image)
{
    const Elf64_Ehdr *header = &image->header;
    struct span file = image->file;
    if (file.size >= 2 && memcmp(file.bytes, "#!", 2) == 0)
        return error_create("is a script, not an ELF file; name the interpreter that runs it");
    if (file.size < SELFMAG || memcmp(file.bytes, ELFMAG, SELFMAG) != 0)
        return error_create("is not an ELF file; name a program or a shared library");
    struct cursor cursor = cursor_over(file);
    if (!cursor_read(&cursor, &image->header, sizeof image->header))
        return truncated("its header ends");
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
        header->e_machine != EM_X86_64)
        return error_create("is for another architecture; Graft reads x86-64 files only");
    if (header->e_type == ET_REL)
        return error_create("is an object file; link it into a program or a shared library first");
    if (header->e_type == ET_CORE)
        return error_create("is a core dump; name the program instead");
    if ((header->e_type != ET_EXEC && header->e_type != ET_DYN) || header->e_phentsize != sizeof(Elf64_Phdr))
        return error_create("is neither a program nor a shared library");
    if (file.size > IMAGE_MAX_FILE_SIZE)
        return error_create("is larger than Graft's limit of 4 GiB; strip its debug information first");
    return NULL;
}

static struct error *add_load_segment(struct image *image, const Elf64_Phdr *segment)
{
    if (segment->p_filesz > segment->p_memsz || segment->p_vaddr < image->end ||
        segment->p_vaddr > USER_ADDRESS_LIMIT || segment->p_memsz > USER_ADDRESS_LIMIT)
        return error_create("is damaged, or no Linux program: its segments overlap or lie out of range");
    if (!image->end)
        image->base = segment->p_vaddr / PAGE_BYTES * PAGE_BYTES;
    image->end = segment->p_vaddr + segment->p_memsz;
    return NULL;
}

static struct error *read_segments(struct image *image)
{
    struct cursor cursor = cursor_at(image->file, image->header.e_phoff);
    for (size_t i = 0; i < image->header.e_phnum; i++) {
        Elf64_Phdr segment;
        if (!cursor_read(&cursor, &segment, sizeof segment))
            return truncated("its program headers lie");
        if (segment.p_filesz && !file_holds(image, segment.p_offset, segment.p_filesz))
            return truncated("a segment lies");
        if (segment.p_type == PT_LOAD)
            TRY(add_load_segment(image, &segment));
        vector_push(&image->segments, segment);
    }
    return image->end ? NULL : error_create("has no segment to load; name a program or a shared library");
}

static struct error *read_sections(struct image *image)
{
    const Elf64_Ehdr *header = &image->header;
    if (!header->e_shoff || !header->e_shnum)
        return NULL;
    struct cursor cursor = cursor_at(image->file, header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        struct section section = {.name = ""};
        if (!cursor_read(&cursor, &section.header, sizeof section.header))
            return truncated("its section headers lie");
        if (section.header.sh_type != SHT_NOBITS &&
            !file_holds(image, section.header.sh_offset, section.header.sh_size))
            return truncated("a section lies");
        vector_push(&image->sections, section);
    }
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shstrndx >= header->e_shnum)
        return error_create("has damaged section headers; get a sound copy of the file");
    struct span names = image_section_bytes(image, &image->sections.items[header->e_shstrndx]);
    vector_for_each (section, &image->sections) {
        struct cursor name = cursor_at(names, names.address + section->header.sh_name);
        section->name = cursor_text(&name);
    }
    return NULL;
}

static void read_dynamic(struct image *image)
{
    struct cursor cursor = cursor_over(image_segment_bytes(image, image_segment(image, PT_DYNAMIC)));
    for (Elf64_Dyn entry; cursor_read(&cursor, &entry, sizeof entry) && entry.d_tag != DT_NULL;)
        vector_push(&image->dynamic, entry);
}

static struct error *read_image(struct image *image)
{
    TRY(read_header(image));
    TRY(read_segments(image));
    TRY(read_sections(image));
    read_dynamic(image);
    return NULL;
}

struct error *image_open_memory(const char *name, struct span bytes, struct image *image)
{
    *image = (struct image){.path = text_copy(name), .file = bytes};
    struct error *error = error_about(name, read_image(image));
    if (error)
        image_close(image);
    return error;
}

static struct error *open_mapped(const char *path, struct span bytes, struct image *image)
{
    struct error *error = image_open_memory(path, bytes, image);
    if (error)
        file_unmap(bytes);
    image->owns_mapping = !error;
    return error;
}

struct error *image_open(const char *path, struct image *image)
{
    *image = (struct image){0};
    struct span bytes;
    TRY(file_map_finished(path, &bytes));
    return open_mapped(path, bytes, image);
}

struct error *image_open_snapshot(const char *path, struct image *image)
{
    *image = (struct image){0};
    struct span bytes;
    TRY(file_snapshot(path, &bytes));
    return open_mapped(path, bytes, image);
}

void image_close(struct image *image)
{
    if (image->owns_mapping)
        file_unmap(image->file);
    free(image->path);
    vector_deinit(&image->segments);
    vector_deinit(&image->sections);
    vector_deinit(&image->dynamic);
    *image = (struct image){0};
}

bool image_is_position_independent(const struct image *image)
{
    return image->header.e_type == ET_DYN;
}

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type)
{
    vector_for_each (segment, &image->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

const struct section *image_section(const struct image *image, const char *name)
{
    vector_for_each (section, &image->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const struct section *image_section_of_type(const struct image *image, uint32_t type)
{
    vector_for_each (section, &image->sections)
        if (section->header.sh_type == type)
            return section;
    return NULL;
}

const Elf64_Phdr *image_last_load(const struct image *image)
{
    const Elf64_Phdr *last = vector_last(&image->segments);
    while (last->p_type != PT_LOAD)
        last--;
    return last;
}

bool section_has_loaded_bytes(const struct section *section)
{
    return (section->header.sh_flags & SHF_ALLOC) && section->header.sh_type != SHT_NOBITS && section->header.sh_size;
}

const Elf64_Phdr *image_segment_at(const struct image *image, uint64_t address)
{
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_LOAD && in_range(address, segment->p_vaddr, segment->p_memsz))
            return segment;
    return NULL;
}

uint64_t image_dynamic_value(const struct image *image, int64_t tag)
{
    vector_for_each (entry, &image->dynamic)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

const char *image_dynamic_string(const struct image *image, uint64_t offset)
{
    struct cursor cursor = image_cursor(image, image_dynamic_value(image, DT_STRTAB) + offset);
    return cursor_text(&cursor);
}

const char *image_dynamic_text(const struct image *image, int64_t tag)
{
    uint64_t offset = image_dynamic_value(image, tag);
    return offset ? image_dynamic_string(image, offset) : NULL;
}

const char *image_interpreter(const struct image *image)
{
    struct cursor cursor = cursor_over(image_segment_bytes(image, image_segment(image, PT_INTERP)));
    const char *path = cursor_text(&cursor);
    return *path ? path : NULL;
}

struct span image_segment_bytes(const struct image *image, const Elf64_Phdr *segment)
{
    if (!segment || !segment->p_filesz)
        return (struct span){0};
    return (struct span){image->file.bytes + segment->p_offset, segment->p_filesz, segment->p_vaddr};
}

struct span image_section_bytes(const struct image *image, const struct section *section)
{
    if (!section || section->header.sh_type == SHT_NOBITS)
        return (struct span){0};
    const Elf64_Shdr *header = &section->header;
    return (struct span){image->file.bytes + header->sh_offset, header->sh_size, header->sh_addr};
}

struct cursor image_cursor(const struct image *image, uint64_t address)
{
    const Elf64_Phdr *segment = image_segment_at(image, address);
    struct cursor cursor = cursor_at(image_segment_bytes(image, segment), address);
    cursor.failed |= !segment;
    return cursor;
}

struct span image_bytes(const struct image *image, uint64_t address, uint64_t size)
{
    struct cursor cursor = image_cursor(image, address);
    return cursor_take(&cursor, size);
}

bool image_is_constant(const struct image *image, uint64_t address, uint64_t size)
{
    const Elf64_Phdr *segment = image_segment_at(image, address);
    if (!segment || !image_bytes(image, address, size).size)
        return false;
    if (!(segment->p_flags & PF_W))
        return true;
    const Elf64_Phdr *relro = image_segment(image, PT_GNU_RELRO);
    return relro && in_range(address, relro->p_vaddr, relro->p_memsz) &&
           in_range(address + size - 1, relro->p_vaddr, relro->p_memsz);
}
