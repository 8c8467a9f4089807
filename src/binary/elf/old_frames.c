/* Finds the old frames of a file, and keeps track of whether anything refers to them. */
#include "binary/elf/old_frames.h"

#include "base/numbers.h"
#include "binary/cfi/record.h"

enum {
    SMALLEST_CUT = 64 << 10, /* cutting adds a segment, which costs each start a system call */
    FOLDED_OFFSETS = 256,
    LARGEST_PADDING = 8, /* between the two sections */
};

static bool overlaps(const struct old_frames *frames, uint64_t address, uint64_t size)
{
    return size && address < frames->address + frames->size && frames->address < address + size;
}

/* Takes in the index if only padding lies between it and the table. */
static void add_index(const Elf64_Shdr *index, struct old_frames *frames)
{
    uint64_t end = frames->address + frames->size;
    if (in_range(frames->address, index->sh_addr + index->sh_size, LARGEST_PADDING))
        frames->address = index->sh_addr;
    else if (in_range(index->sh_addr, end, LARGEST_PADDING))
        end = index->sh_addr + index->sh_size;
    frames->size = end - frames->address;
}

/* Whether the frames lie in a plain read-only segment, and share their bytes with no other section or segment. */
static bool lie_apart(const struct image *image, const struct old_frames *frames, const struct section *table,
                      const struct section *index)
{
    const Elf64_Phdr *own = frames->segment;
    bool is_apart = own && own->p_flags == PF_R && own->p_filesz == own->p_memsz && frames->size < own->p_filesz &&
                    image_bytes(image, frames->address, frames->size).size;
    vector_for_each (section, &image->sections)
        is_apart &= section == table || section == index || !section_has_loaded_bytes(section) ||
                    !overlaps(frames, section->header.sh_addr, section->header.sh_size);
    vector_for_each (segment, &image->segments)
        is_apart &= segment == own || segment->p_type == PT_GNU_EH_FRAME ||
                    !overlaps(frames, segment->p_vaddr, segment->p_filesz);
    return is_apart;
}

static void find_records(struct span table, struct old_frames *frames)
{
    struct cursor cursor = cursor_over(table);
    do
        vector_push(&frames->records, cursor_address(&cursor));
    while (cfi_next_record(&cursor).kind != CFI_RECORD_DAMAGED && cursor_remaining(&cursor));
}

void old_frames_init(const struct image *image, struct old_frames *frames)
{
    const struct section *table = image_section(image, ".eh_frame");
    const struct section *index = image_section(image, ".eh_frame_hdr");
    *frames = (struct old_frames){0};
    /* A file that stands alone brings its own unwinder, and may find its frames in its own way. */
    if (!table || !index || !section_has_loaded_bytes(table) || table->header.sh_size < SMALLEST_CUT ||
        !image_segment(image, PT_GNU_EH_FRAME) || !image_dynamic_value(image, DT_NEEDED))
        return;
    frames->address = table->header.sh_addr;
    frames->size = table->header.sh_size;
    frames->index_address = index->header.sh_addr;
    add_index(&index->header, frames);
    frames->segment = image_segment_at(image, frames->address);
    if (lie_apart(image, frames, table, index))
        find_records(image_section_bytes(image, table), frames);
    else
        frames->size = 0;
}

void old_frames_deinit(struct old_frames *frames)
{
    vector_deinit(&frames->records);
}

void old_frames_note_address(struct old_frames *frames, uint64_t source, uint64_t address)
{
    if (old_frames_hold(frames, address) && !old_frames_hold(frames, source))
        frames->is_pinned = true;
}

/* Whether the address is a section's start, plus a small offset such as a compiler folds into a symbol's address. */
static bool is_near_start(const struct old_frames *frames, uint64_t address)
{
    return in_range(address, frames->index_address, FOLDED_OFFSETS) ||
           in_range(address, frames->records.items[0], FOLDED_OFFSETS);
}

void old_frames_note_constant(struct old_frames *frames, uint64_t source, uint64_t constant)
{
    if (!old_frames_hold(frames, constant))
        return;
    const uint64_t *record = vector_floor(&frames->records, constant);
    if (is_near_start(frames, constant) || (record && *record == constant))
        old_frames_note_address(frames, source, constant);
}

void old_frames_note_word(struct old_frames *frames, uint64_t source, uint64_t word)
{
    if (old_frames_hold(frames, word) && is_near_start(frames, word))
        old_frames_note_address(frames, source, word);
}

void old_frames_note_offset(struct old_frames *frames, uint64_t source, uint64_t target)
{
    if (frames->size && target == frames->records.items[0])
        old_frames_note_address(frames, source, target);
}
