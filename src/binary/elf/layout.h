/* Where everything that is loaded lies in an extended file. image_extend fills this in as it writes the contents, and
 * both header tables are then written from it. Private to this folder. */
#pragma once

#include "binary/elf/extension.h"
#include "binary/elf/room.h"

/* A section of the output, with its final address and offset. */
struct placed_section {
    const char *name;
    Elf64_Shdr header;
};

struct layout {
    const struct image *image;
    const struct extension *extension;
    struct room room;
    VECTOR(Elf64_Phdr) segments;            /* the new PT_LOAD entries */
    VECTOR(struct placed_section) sections; /* the new ones that are loaded */
    Elf64_Phdr eh_frame_header;             /* the new PT_GNU_EH_FRAME */
    Elf64_Phdr build_id;                    /* a PT_NOTE for the new ID, if the old note must stay; else zeroed */
    bool has_note_header;                   /* there is room for `note` */
    Elf64_Phdr note;                        /* a PT_NOTE for the new section of notes, if there is one; else zeroed */
    const Elf64_Phdr *filled;               /* the old segment whose .bss is now in the file, or NULL */
    uint64_t filled_offset;                 /* where that segment starts in the new file */
};

/* A program header with no size yet. */
static inline Elf64_Phdr segment_at(uint32_t type, uint32_t flags, uint64_t offset, uint64_t address,
                                    uint64_t alignment)
{
    return (Elf64_Phdr){.p_type = type,
                        .p_flags = flags,
                        .p_offset = offset,
                        .p_vaddr = address,
                        .p_paddr = address,
                        .p_align = alignment};
}

/* How many program headers the old ones turn into. A PT_NOTE that gives up a pinned build ID becomes none, one or
 * two. */
size_t count_old_headers(const struct movables *movables);

/* Writes the program header table into the room that was made for it. */
void write_program_headers(const struct layout *layout, byte_buffer *file);

/* Appends the sections that are not loaded, the symbols and the section headers, and points `header` at them. */
void write_section_table(const struct layout *layout, Elf64_Ehdr *header, byte_buffer *file);
