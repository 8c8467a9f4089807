/* Finds and computes build IDs, and reads and writes the notes of SDT probes. */
#include "binary/elf/notes.h"

#include "base/numbers.h"
#include "binary/elf/note_format.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#define SDT_OWNER "stapsdt"

enum {
    SDT_NOTE_TYPE = 3,
    SUBSTITUTE_ID_SIZE = 16,
};

struct span image_find_note(const struct image *image, const char *owner, uint32_t type)
{
    struct span contents = {0};
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_NOTE && !contents.size)
            contents = notes_find(image_segment_bytes(image, segment), segment->p_align, owner, type);
    return contents;
}

struct span image_find_build_id(const struct image *image)
{
    struct span id = image_find_note(image, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
    vector_for_each (section, &image->sections)
        if (section->header.sh_type == SHT_NOTE && !id.size)
            id = notes_find(image_section_bytes(image, section), section->header.sh_addralign, ELF_NOTE_GNU,
                            NT_GNU_BUILD_ID);
    return id;
}

void build_id_compute(struct span contents, uint8_t *id, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(contents.bytes, contents.size);
    for (size_t done = 0; done < size; done += sizeof hash) {
        memcpy(id + done, &hash, min_u64(sizeof hash, size - done));
        hash = XXH3_128bits(&hash, sizeof hash);
    }
}

/* The substitute for a missing build ID: a hash of the executable segments. */
static struct build_id hash_of_code(const struct image *image)
{
    byte_buffer hashes = {0};
    vector_for_each (segment, &image->segments) {
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        struct cursor code = cursor_over(image_segment_bytes(image, segment));
        cursor_take(&code, segment->p_offset ? 0 : sizeof(Elf64_Ehdr)); /* `strip` rewrites the header */
        build_id_compute(cursor_take(&code, cursor_remaining(&code)), buffer_extend(&hashes, SUBSTITUTE_ID_SIZE),
                         SUBSTITUTE_ID_SIZE);
    }
    struct build_id id = {.size = SUBSTITUTE_ID_SIZE};
    build_id_compute(buffer_span(&hashes, 0), id.bytes, id.size);
    vector_deinit(&hashes);
    return id;
}

struct build_id image_build_id(const struct image *image)
{
    struct span note = image_find_note(image, ELF_NOTE_GNU, NT_GNU_BUILD_ID);
    if (!note.size)
        return hash_of_code(image);
    struct build_id id = {.size = (uint8_t)min_u64(note.size, BUILD_ID_MAX_SIZE)};
    memcpy(id.bytes, note.bytes, id.size);
    return id;
}

bool build_ids_equal(const struct build_id *a, const struct build_id *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

struct build_id_text build_id_format(const struct build_id *id)
{
    struct build_id_text text = {{0}};
    for (size_t i = 0; i < id->size; i++)
        snprintf(text.digits + 2 * i, 3, "%02x", id->bytes[i]);
    return text;
}

void image_read_sdt_probes(const struct image *image, sdt_probe_vector *probes)
{
    struct cursor notes = cursor_over(image_section_bytes(image, image_section(image, SDT_SECTION_NAME)));
    for (struct span contents; notes_next(&notes, 4, SDT_OWNER, SDT_NOTE_TYPE, &contents);) {
        struct cursor fields = cursor_over(contents);
        struct sdt_probe probe = {.address = cursor_u64(&fields)};
        probe.details = cursor_take(&fields, cursor_remaining(&fields));
        vector_push(probes, probe);
    }
    vector_sort_by_key(probes);
}

void sdt_probe_write(const struct sdt_probe *probe, byte_buffer *section)
{
    Elf64_Nhdr header = {sizeof SDT_OWNER, (uint32_t)(sizeof probe->address + probe->details.size), SDT_NOTE_TYPE};
    buffer_append(section, &header, sizeof header);
    buffer_text(section, SDT_OWNER);
    buffer_append(section, &probe->address, sizeof probe->address);
    buffer_append(section, probe->details.bytes, probe->details.size);
    buffer_align(section, 4);
}
