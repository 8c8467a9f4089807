/* The "old frames" are a file's own .eh_frame, with its .eh_frame_hdr if that lies next to it.
 *
 * An extended file has a new .eh_frame that repeats every old FDE, because gdb, elfutils and valgrind read the one
 * section of that name, and not the index. Unwinders find the new table through PT_GNU_EH_FRAME. So the old frames can
 * be cut out of the file, unless the program itself refers to them, as one does that registers them at start-up. Any
 * such reference pins them. */
#pragma once

#include "binary/elf/image.h"

struct old_frames {
    uint64_t address;
    uint64_t size;             /* zero if they are too small to be worth cutting out, or lie where they cannot be */
    const Elf64_Phdr *segment; /* the read-only PT_LOAD that holds them */
    uint64_t index_address;    /* of .eh_frame_hdr */
    address_vector records;    /* sorted: where .eh_frame's records start, the first at the section's own start */
    _Atomic bool is_pinned;
};

/* The image must outlive the result. */
void old_frames_init(const struct image *image, struct old_frames *frames);
void old_frames_deinit(struct old_frames *frames);

/* These report what the bytes at `source` hold, and may be called by any thread. A large table is hit by many numbers
 * that only look like addresses. So the less sure a reference is, the fewer places count:
 *
 *     address      certain                       anywhere
 *     constant     an instruction's operand      as for a word; and a record's start, as __EH_FRAME_BEGIN__ is
 *     word         eight bytes of data           near the start of a section, which a linker script can name
 *     offset       any four bytes                the start of .eh_frame
 */
void old_frames_note_address(struct old_frames *frames, uint64_t source, uint64_t address);
void old_frames_note_constant(struct old_frames *frames, uint64_t source, uint64_t constant);
void old_frames_note_word(struct old_frames *frames, uint64_t source, uint64_t word);
void old_frames_note_offset(struct old_frames *frames, uint64_t source, uint64_t target);

static inline bool old_frames_hold(const struct old_frames *frames, uint64_t address)
{
    return address - frames->address < frames->size;
}
