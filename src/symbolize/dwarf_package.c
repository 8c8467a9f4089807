/* Reads a package's index, and writes the .dwo files. All units share one file in memory, so that the package's strings
 * are copied only once:
 *
 *   ELF header | section names | strings | the first unit's slices and section headers | the second unit's | ...
 *
 * The ELF header points to the newest section headers. libdw has read the earlier ones by then. */
#include "symbolize/dwarf_package.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PATH_SIZE = sizeof "/proc/self/fd/2147483647"
};

enum dwo_section {
    SECTION_NONE,
    SECTION_NAMES,
    SECTION_STRINGS,
    SECTION_INFO, /* from here on, each unit has a slice */
    SECTION_ABBREVIATIONS,
    SECTION_LINES,
    SECTION_STRING_OFFSETS,
    SECTION_RANGES,
    SECTIONS,
};

static const char section_names[SECTIONS][24] = {"",
                                                 ".shstrtab",
                                                 ".debug_str.dwo",
                                                 ".debug_info.dwo",
                                                 ".debug_abbrev.dwo",
                                                 ".debug_line.dwo",
                                                 ".debug_str_offsets.dwo",
                                                 ".debug_rnglists.dwo"};

/* The section that a column of the index stands for. Its header is one of DWARF's DW_SECT constants. */
static enum dwo_section section_of_column(const struct dwarf_package *package, uint32_t column)
{
    static const enum dwo_section sections[] = {[1] = SECTION_INFO,
                                                [3] = SECTION_ABBREVIATIONS,
                                                [4] = SECTION_LINES,
                                                [6] = SECTION_STRING_OFFSETS,
                                                [8] = SECTION_RANGES};
    enum dwo_section section = column < COUNT_OF(sections) ? sections[column] : SECTION_NONE;
    return section == SECTION_RANGES && !package->is_standard ? SECTION_NONE : section;
}

static struct span contents_of(const struct dwarf_package *package, const char *name)
{
    const Elf_Data *data = dwarf_file_section(&package->file, name);
    return data ? (struct span){data->d_buf, data->d_size, 0} : (struct span){0};
}

static void read_index(struct dwarf_package *package)
{
    struct cursor index = cursor_over(contents_of(package, ".debug_cu_index"));
    uint32_t version = cursor_u32(&index);
    uint64_t row_size = cursor_u32(&index) * sizeof(uint32_t);
    uint64_t unit_count = cursor_u32(&index);
    uint64_t bucket_count = cursor_u32(&index);
    struct cursor ids = cursor_over(cursor_take(&index, bucket_count * sizeof(uint64_t)));
    struct cursor rows = cursor_over(cursor_take(&index, bucket_count * sizeof(uint32_t)));
    package->is_standard = version == 5;
    package->columns = cursor_take(&index, row_size);
    package->offsets = cursor_take(&index, unit_count * row_size);
    package->sizes = cursor_take(&index, unit_count * row_size);
    for (uint64_t i = 0; !index.failed && (version == 2 || version == 5) && i < bucket_count; i++) {
        uint64_t id = cursor_u64(&ids);
        uint32_t row = cursor_u32(&rows);
        if (row && row <= unit_count && id != UINT64_MAX)
            *map_at(&package->rows, id) = row - 1;
    }
}

/* Gives the skeletons' strings a copy of their own, with room for a path to be written over the last. */
static Elf_Data *make_names_writable(struct dwarf_file *skeletons)
{
    Elf_Data *names = dwarf_file_section(skeletons, ".debug_str");
    if (!names)
        return NULL;
    names->d_buf = memcpy(allocate(names->d_size + PATH_SIZE, 1), names->d_buf, names->d_size);
    vector_push(&skeletons->inflated, names->d_buf);
    return names;
}

void dwarf_package_open(const struct image *image, struct dwarf_file *skeletons, struct dwarf_package *package)
{
    char *real_path = image->path ? realpath(image->path, NULL) : NULL;
    const char *const owners[] = {image->path, real_path};
    for (size_t i = 0; real_path && skeletons->dwarf && !package->file.elf && i < COUNT_OF(owners); i++) {
        char *path = text_format("%s.dwp", owners[i]);
        dwarf_file_open_path(path, &package->file);
        free(path);
        if (package->file.elf) {
            read_index(package);
            package->dwo_names = make_names_writable(skeletons);
        }
    }
    free(real_path);
}

void dwarf_package_close(struct dwarf_package *package)
{
    if (package->dwo_size)
        close(package->dwo);
    map_deinit(&package->rows);
    dwarf_file_close(&package->file);
    *package = (struct dwarf_package){0};
}

/* Appends to the file in memory. A failure leaves a hole, in which libdw then finds no unit. */
static uint64_t append(struct dwarf_package *package, const void *bytes, size_t size)
{
    uint64_t start = align_up(package->dwo_size, sizeof(uint64_t));
    ssize_t written = 0;
    for (size_t done = 0; done < size && written >= 0; done += (size_t)written)
        written = pwrite(package->dwo, (const uint8_t *)bytes + done, size - done, (off_t)(start + done));
    package->dwo_size = start + size;
    return start;
}

static bool create_dwo(struct dwarf_package *package)
{
    struct span strings = contents_of(package, section_names[SECTION_STRINGS]);
    package->dwo = memfd_create("graft-dwo", MFD_CLOEXEC);
    if (package->dwo < 0)
        return false;
    package->dwo_size = sizeof(Elf64_Ehdr);
    append(package, section_names, sizeof section_names);
    append(package, strings.bytes, strings.size);
    return true;
}

static Elf64_Shdr section_header(enum dwo_section section, uint64_t offset, uint64_t size)
{
    return (Elf64_Shdr){.sh_name = section * (uint32_t)sizeof *section_names,
                        .sh_type = section == SECTION_NAMES ? SHT_STRTAB : SHT_PROGBITS,
                        .sh_offset = offset,
                        .sh_size = size,
                        .sh_addralign = 1};
}

static void append_slices(struct dwarf_package *package, uint64_t row, Elf64_Shdr headers[SECTIONS])
{
    struct cursor columns = cursor_over(package->columns);
    struct cursor offsets = cursor_over(package->offsets);
    struct cursor sizes = cursor_over(package->sizes);
    cursor_take(&offsets, row * package->columns.size);
    cursor_take(&sizes, row * package->columns.size);
    while (cursor_remaining(&columns)) {
        enum dwo_section section = section_of_column(package, cursor_u32(&columns));
        struct cursor whole = cursor_over(contents_of(package, section_names[section]));
        cursor_take(&whole, cursor_u32(&offsets));
        struct span slice = cursor_take(&whole, cursor_u32(&sizes));
        if (section && slice.size)
            headers[section] = section_header(section, append(package, slice.bytes, slice.size), slice.size);
    }
}

static bool write_unit(struct dwarf_package *package, uint64_t row)
{
    if (!package->dwo_size && !create_dwo(package))
        return false;
    Elf64_Shdr headers[SECTIONS] = {
        [SECTION_NAMES] = section_header(SECTION_NAMES, sizeof(Elf64_Ehdr), sizeof section_names),
        [SECTION_STRINGS] = section_header(SECTION_STRINGS, sizeof(Elf64_Ehdr) + sizeof section_names,
                                           contents_of(package, section_names[SECTION_STRINGS]).size),
    };
    append_slices(package, row, headers);
    const Elf64_Ehdr header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                               .e_type = ET_REL,
                               .e_machine = EM_X86_64,
                               .e_version = EV_CURRENT,
                               .e_shoff = append(package, headers, sizeof headers),
                               .e_ehsize = sizeof header,
                               .e_shentsize = sizeof *headers,
                               .e_shnum = SECTIONS,
                               .e_shstrndx = SECTION_NAMES};
    return pwrite(package->dwo, &header, sizeof header, 0) == sizeof header;
}

/* Where the skeleton's name for its .dwo file lies; NULL if that is not in the writable strings. */
static char *find_dwo_name(const struct dwarf_package *package, Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(skeleton, DW_AT_dwo_name, &attribute) && !dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute))
        return NULL;
    const char *name = dwarf_formstring(&attribute);
    const Elf_Data *names = package->dwo_names;
    return in_range((uintptr_t)name, (uintptr_t)names->d_buf, names->d_size) ? (char *)name : NULL;
}

void dwarf_package_link(struct dwarf_package *package, Dwarf_Die *skeleton)
{
    uint64_t id;
    uint64_t row;
    char *name = package->dwo_names ? find_dwo_name(package, skeleton) : NULL;
    if (!name || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL) != 0 || id == UINT64_MAX ||
        !map_find(&package->rows, id, &row) || !write_unit(package, row))
        return;
    char overwritten[PATH_SIZE];
    Dwarf_Die unit;
    memcpy(overwritten, name, sizeof overwritten);
    snprintf(name, sizeof overwritten, "/proc/self/fd/%d", package->dwo);
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, &unit, NULL, NULL, NULL);
    memcpy(name, overwritten, sizeof overwritten);
}
