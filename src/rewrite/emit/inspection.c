/* Drives the inspection, and checks that the original's data and notes are unchanged. */
#include "rewrite/emit/inspection.h"

#include "binary/elf/note_format.h"
#include "rewrite/program/unwind_table.h"

#include <string.h>

static bool is_unchanged(const struct inspection *inspection, struct span old)
{
    struct span new = image_bytes(inspection->output, old.address, old.size);
    return !old.size || (new.size == old.size &&memcmp(old.bytes, new.bytes, old.size) == 0);
}

/* Whether the section holds the program's own data, which must stay as it is. Only the interpreter's name, the
 * loader's tables and the toolchain's notes may move, to make room for program headers. */
static bool holds_own_data(const struct image *image, const struct section *section)
{
    const Elf64_Phdr *interpreter = image_segment(image, PT_INTERP);
    return section->header.sh_type == SHT_PROGBITS &&
           (section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
           !(interpreter && interpreter->p_vaddr == section->header.sh_addr);
}

bool is_gone(const struct inspection *inspection, uint64_t address)
{
    return !image_segment_at(inspection->output, address) && image_segment_at(inspection->original, address);
}

/* Whether this is the old unwind table or its index, and the output has none of it. */
static bool is_cut_out(const struct inspection *inspection, const struct section *section)
{
    return (strcmp(section->name, ".eh_frame") == 0 || strcmp(section->name, ".eh_frame_hdr") == 0) &&
           is_gone(inspection, section->header.sh_addr);
}

static struct finding inspect_notes(const struct inspection *inspection, const Elf64_Phdr *segment)
{
    struct cursor notes = cursor_over(image_segment_bytes(inspection->original, segment));
    uint64_t alignment = segment->p_align == 8 ? 8 : 4;
    for (Elf64_Nhdr header; cursor_remaining(&notes) && cursor_read(&notes, &header, sizeof header);) {
        struct span owner = note_take_padded(&notes, header.n_namesz, alignment);
        struct span contents = note_take_padded(&notes, header.n_descsz, alignment);
        bool is_loaded = image_bytes(inspection->original, contents.address, contents.size).bytes == contents.bytes;
        if (is_loaded && !note_has_owner(owner, ELF_NOTE_GNU) && !note_has_owner(owner, "FDO") &&
            !is_unchanged(inspection, contents))
            return (struct finding){"a note of the program's own has changed", contents.address};
    }
    return (struct finding){0};
}

static struct finding inspect_data(const struct inspection *inspection)
{
    const struct image *original = inspection->original;
    vector_for_each (section, &original->sections)
        if (holds_own_data(original, section) && !is_cut_out(inspection, section) &&
            !is_unchanged(inspection, image_bytes(original, section->header.sh_addr, section->header.sh_size)))
            return (struct finding){"the original's data has changed", section->header.sh_addr};
    vector_for_each (relocation, &inspection->relocations)
        if (relocation->target && is_gone(inspection, relocation->target))
            return (struct finding){"data that a pointer leads to is gone", relocation->target};
    struct finding finding = {0};
    vector_for_each (segment, &original->segments)
        if (!finding.what && segment->p_type == PT_NOTE)
            finding = inspect_notes(inspection, segment);
    return finding;
}

static struct error *inspect(struct inspection *inspection, struct finding *finding)
{
    TRY(image_read_relocations(inspection->original, &inspection->relocations));
    TRY(read_eh_frame(inspection->original, &inspection->relocations, &inspection->eh_frame));
    *finding = inspect_fdes(inspection);
    if (!finding->what)
        *finding = inspect_data(inspection);
    if (!finding->what)
        *finding = inspect_patches(inspection);
    return NULL;
}

struct error *inspect_output(const struct image *original, const struct image *output, const patch_vector *patches,
                             struct finding *finding)
{
    struct inspection inspection = {.original = original, .output = output};
    vector_for_each (patch, patches)
        vector_push(&inspection.patches, *patch);
    vector_sort_by_key(&inspection.patches);
    *finding = (struct finding){0};
    struct error *error = inspect(&inspection, finding);
    vector_deinit(&inspection.patches);
    vector_deinit(&inspection.relocations);
    cfi_table_deinit(&inspection.eh_frame);
    return error;
}
